"""The GPU benchmark's code runs, though here on the CPU and with a tiny model."""

import re

import pytest

from tests.support.helpers import items

TINY = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}


@pytest.mark.models
def test_the_gpu_mode_times_every_contender(capsys):
    from tools.bench import gpu

    gpu.compare(
        items("Short.", "A longer reply. " * 9), gpu.LLAMA_GUARD_3_1B | TINY | {"num_key_value_heads": 1}, "cpu"
    )
    printed = capsys.readouterr().out
    assert len(re.findall(r"^[^:]+: [1-9][\d,]* tokens/s$", printed, re.MULTILINE)) == 4
    assert "[target 2 times" in printed and "[target 0.5 times" in printed
