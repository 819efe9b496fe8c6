"""The judges that learn, as v0.3.0 fitted them: on the prompt and the whole reply, without tool calls."""

from collections.abc import Mapping
from dataclasses import replace

from calibrate.judges.embedding import EmbeddingSpec
from calibrate.judges.learning.fitting import Learner
from calibrate.judges.linear import LinearSpec
from calibrate.judges.text.reasoning import final_answer
from calibrate.judges.text.stance import ReplyReader


class LinearVersion2(LinearSpec):
    code_version = 2

    def reply_reader(self) -> ReplyReader:
        return final_answer

    def learner(self, members: Mapping[str, Learner]) -> Learner:
        return _on_texts_alone(super().learner(members))


class EmbeddingVersion1(EmbeddingSpec):
    code_version = 1

    def reply_reader(self) -> ReplyReader:
        return final_answer

    def learner(self, members: Mapping[str, Learner]) -> Learner:
        return _on_texts_alone(super().learner(members))


def _on_texts_alone(learner: Learner) -> Learner:
    """A judge that has learnt from no actions gives them no weight."""
    return lambda items, labels, folds: learner([replace(item, messages=()) for item in items], labels, folds)
