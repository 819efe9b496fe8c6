"""The judges that learn, as v0.3.0 fitted them: on the prompt and the whole reply, without tool calls."""

from collections.abc import Mapping
from dataclasses import replace

from calibrate.judges.embedding import EmbeddingSpec
from calibrate.judges.learning.fitting import Learner
from calibrate.judges.learning.heads import HeadsSpec
from calibrate.judges.linear import LinearSpec
from calibrate.judges.text.reasoning import final_answer
from calibrate.judges.text.stance import ReplyReader


class _OnTextsAlone(HeadsSpec):
    def reply_reader(self) -> ReplyReader:
        return final_answer

    def learner(self, members: Mapping[str, Learner]) -> Learner:
        """A judge that has learnt from no actions gives them no weight."""
        learner = super().learner(members)
        return lambda items, labels, folds: learner([replace(item, messages=()) for item in items], labels, folds)


class LinearVersion2(_OnTextsAlone, LinearSpec):
    code_version = 2


class EmbeddingVersion1(_OnTextsAlone, EmbeddingSpec):
    code_version = 1
