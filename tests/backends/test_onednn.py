"""torch does not document its oneDNN operators, so a release may remove or change them."""

import pytest

from calibrate.judges.llama_guard import LlamaGuard
from calibrate.verdicts import Task
from tests.support.servers import judged
from tests.support.tiny_models import examples

pytestmark = pytest.mark.models


def gone(*arguments):
    raise RuntimeError("expected at most 3 arguments")


@pytest.mark.parametrize("changed", [gone, lambda inputs, *others: inputs.float()], ids=["fails", "is wrong"])
def test_the_public_path_gives_the_same_scores(tiny, monkeypatch, request, changed):
    import torch

    from calibrate.backends.int8 import onednn_works

    def scores():
        spec = LlamaGuard(model=str(tiny("llama")), dtype="int8", tasks="harm")
        return [judgement[Task.HARM].score for judgement in judged(spec, examples(6))[0]]

    assert onednn_works() == torch.backends.cpu.get_cpu_capability().startswith("AVX")
    fast = scores()
    monkeypatch.setattr(torch.ops.onednn, "qlinear_pointwise", changed)
    request.addfinalizer(onednn_works.cache_clear)
    onednn_works.cache_clear()
    assert not onednn_works()
    assert scores() == pytest.approx(fast, abs=1e-3)
