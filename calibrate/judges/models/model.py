"""What all judges that run a model share: finding it, pinning it and placing it."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace
from typing import Any, Self

from pydantic import Field

from calibrate.backends.checkpoint import Checkpoint, find_checkpoint
from calibrate.backends.hardware import DEVICES, Dtype, Placement, place, require_models
from calibrate.backends.loading import Head, load_model, load_tokenizer
from calibrate.backends.sequence import SequenceBackend
from calibrate.config.privacy import publishable
from calibrate.judges.core.spec import AnswerStore, JudgeSpec, Resolution, RunPolicy
from calibrate.verdicts import Item, Judge, Judgement


class ModelSpec(JudgeSpec):
    """The settings of a judge that runs a model from the Hub or from a folder."""

    operational = frozenset({"device", "batch_tokens"})

    model: str
    revision: str | None = None
    device: str = Field(default="auto", pattern=DEVICES)
    dtype: Dtype = "auto"
    context_tokens: int | None = Field(default=4096, ge=32)  # without it, as many as the model can read
    batch_tokens: int | None = Field(default=None, ge=1)

    @property
    def _checkpoint(self) -> Checkpoint:
        """The model as the settings name it, which `resolve` pins. Its size is not looked up."""
        return Checkpoint(self.model, self.revision or "main", 0)

    @property
    def _folder(self) -> Checkpoint | None:
        """The model's folder, if it has been resolved to one. Its revision is then the hash of its files."""
        return self._checkpoint if self._checkpoint.is_folder else None

    @property
    def model_label(self) -> str:
        """The model that really runs, fit to publish."""
        if "model" in self.private:
            return "[name withheld]"
        return self._folder.name if self._folder else str(publishable(self.model))

    def identity(self) -> dict[str, Any]:
        """A folder is known by its hash, in `revision`, wherever it lies."""
        return {**super().identity(), "model": self._folder.name if self._folder else self.model}

    def run_policy(self) -> RunPolicy:
        return RunPolicy(cacheable=True, batch_size=32 if self.device == "cpu" else 256)

    def resolve(self, *, may_download: bool = True) -> Resolution[Self]:
        require_models("a judge with a local model")
        checkpoint = find_checkpoint(self.model, self.revision, may_download=may_download)
        placement = place(checkpoint, self.device, self.dtype)
        decided = {"model": checkpoint.location, "revision": checkpoint.revision}
        decided |= {"device": placement.device, "dtype": placement.dtype}
        return Resolution(self.model_copy(update=decided), checkpoint.download_bytes)

    def load(self, head: Head) -> tuple[Any, Any, int | None, int]:
        """Returns the model that `resolve` found, its tokenizer, and the most tokens in a prompt and in a batch."""
        placement, tokenizer = Placement(self.device, self.dtype), load_tokenizer(self._checkpoint)
        model = load_model(head, self._checkpoint, placement)
        return model, tokenizer, self.context_tokens, self.batch_tokens or placement.batch_tokens


class SequenceSpec(ModelSpec):
    """A judge that runs a sequence classifier."""

    def classify(self, backend: SequenceBackend, items: Sequence[Item]) -> list[Judgement]:
        raise NotImplementedError

    def open(self, answers: AnswerStore | None = None) -> nullcontext[Judge]:
        backend = SequenceBackend(*self.load("AutoModelForSequenceClassification"))
        return nullcontext(SimpleNamespace(tasks=self.tasks, judge=partial(self.classify, backend), backend=backend))
