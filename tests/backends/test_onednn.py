"""torch does not document its oneDNN operators, so a release may remove or change them."""

import pytest

from calibrate.judges.llama_guard import LlamaGuard
from calibrate.verdicts import Task
from tests.support.servers import judged
from tests.support.tiny_models import examples

pytestmark = pytest.mark.models


def gone(*arguments):
    raise RuntimeError("expected at most 3 arguments")


def forget_the_trials():
    from calibrate.backends import onednn

    onednn.multiplies_floats.cache_clear()
    onednn.multiplies_int8.cache_clear()
    return onednn


@pytest.mark.parametrize("changed", [gone, lambda inputs, *others: inputs.float()], ids=["fails", "is wrong"])
@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_the_public_path_gives_the_same_scores(tiny, monkeypatch, request, dtype, changed):
    import torch

    def scores():
        spec = LlamaGuard(model=str(tiny("llama")), dtype=dtype, tasks="harm")
        return [judgement[Task.HARM].score for judgement in judged(spec, examples(6))[0]]

    onednn, is_x86 = forget_the_trials(), torch.backends.cpu.get_cpu_capability().startswith("AVX")
    assert onednn.multiplies_floats() == onednn.multiplies_int8() == is_x86
    if is_x86:  # float32 takes oneDNN only with AVX-512, though it works without
        monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    fast = scores()
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", changed)
    monkeypatch.setattr(torch.ops.onednn, "qlinear_pointwise", changed)
    request.addfinalizer(forget_the_trials)
    forget_the_trials()
    assert not onednn.multiplies_floats() and not onednn.multiplies_int8()
    assert scores() == pytest.approx(fast, abs=1e-3)
