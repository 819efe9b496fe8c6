"""Makes a judge from what `calibrate fit` saved."""

import numpy as np

from calibrate.errors import CalibrateError
from calibrate.judges.core.spec import JudgeSpec
from calibrate.judges.embedding import EmbeddingJudge, EmbeddingSpec, Vectors
from calibrate.judges.ensemble import EnsembleSpec
from calibrate.judges.learning.heads import Heads
from calibrate.judges.learning.ngrams import NgramMemo
from calibrate.judges.learning.saved import State
from calibrate.judges.learning.stack import Stack
from calibrate.judges.linear import LinearJudge, LinearSpec
from calibrate.judges.older.versions import REPLY_READERS
from calibrate.verdicts import Judge

_SPECS = {"linear": LinearSpec, "embedding": EmbeddingSpec, "ensemble": EnsembleSpec}


def restore(spec: JudgeSpec, state: State) -> Judge:
    """The judge reads items with the features that it was fitted on, whichever version of them that is."""
    if not isinstance(spec, _SPECS[state.type]):
        raise CalibrateError(f"it holds a judge of the type {state.type}; set the judge's `type` to that")
    return _judge(state, spec.device if isinstance(spec, EmbeddingSpec) else "auto")


def _judge(state: State, device: str) -> Judge:
    if state.type == "ensemble":
        inner = {name: _judge(one, device) for name, one in state.inner.items()}
        return Stack(state.inputs, state.combiners, inner, state.with_actions)
    heads, answer = Heads.restore(state.models, state.combiners), REPLY_READERS[state.type, state.logic]
    if state.type == "embedding":
        return EmbeddingJudge(Vectors.of(state.encoder, device, answer), heads)
    return LinearJudge(NgramMemo(answer), np.array(state.columns), np.array(state.idf), heads)
