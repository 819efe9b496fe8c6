"""What all judges that run a model share: finding it, pinning it and placing it."""

from functools import cached_property
from typing import Any, Self

from pydantic import Field, PrivateAttr

from calibrate.backends.checkpoint import Checkpoint, find_checkpoint
from calibrate.backends.hardware import DEVICES, Dtype, Placement, place, require_models
from calibrate.backends.loading import Head, load_model, load_tokenizer
from calibrate.backends.sequence import SequenceBackend
from calibrate.config.privacy import publishable
from calibrate.judges.core.spec import BaseJudge


class ModelJudge(BaseJudge):
    cacheable = True
    operational = frozenset({"device", "batch_tokens"})

    model: str
    revision: str | None = None
    device: str = Field(default="auto", pattern=DEVICES)
    dtype: Dtype = "auto"
    context_tokens: int = Field(default=4096, ge=32)
    batch_tokens: int | None = Field(default=None, ge=1)
    _checkpoint: Checkpoint | None = PrivateAttr(default=None)

    @property
    def model_label(self) -> str:
        """The model that really runs, fit to publish."""
        return self._checkpoint.name if self._checkpoint else str(publishable(self.model))

    @property
    def batch_size(self) -> int:
        return 32 if self.device == "cpu" else 256

    def prepare(self, *, may_download: bool = True) -> Self:
        require_models("a judge with a local model")
        checkpoint = find_checkpoint(self.model, self.revision, may_download=may_download)
        placement = place(checkpoint, self.device, self.dtype)
        judge = self.model_copy(
            update={"revision": checkpoint.revision, "device": placement.device, "dtype": placement.dtype}
        )
        judge._checkpoint = checkpoint
        return judge

    def download_bytes(self) -> int:
        return self._checkpoint.download_bytes if self._checkpoint else 0

    def identity(self) -> dict[str, Any]:
        """A folder is known by its hash, in `revision`, wherever it lies."""
        return {**super().identity(), "model": self._checkpoint.name if self._checkpoint else self.model}

    def _load(self, head: Head) -> tuple[Any, Any, int, int]:
        """The model, its tokenizer, and the tokens to a prompt and to a batch."""
        if not self._checkpoint:
            return self.prepare()._load(head)
        placement, tokenizer = Placement(self.device, self.dtype), load_tokenizer(self._checkpoint)
        model = load_model(head, self._checkpoint, placement)
        return model, tokenizer, self.context_tokens, self.batch_tokens or placement.batch_tokens


class SequenceJudge(ModelJudge):
    @cached_property
    def _backend(self) -> SequenceBackend:
        return SequenceBackend(*self._load("AutoModelForSequenceClassification"))
