"""Loads a checkpoint with transformers. No code from a model's repository is ever run."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from calibrate.backends.checkpoint import Checkpoint
from calibrate.backends.hardware import Placement
from calibrate.errors import Unavailable

Head = Literal["AutoModelForCausalLM", "AutoModelForSequenceClassification"]


@contextmanager
def loading(name: str, *, downloads: bool = False) -> Iterator[Any]:
    """Gives `transformers`, made quiet. Whatever goes wrong in loading is no fault of one item."""
    import transformers

    transformers.logging.set_verbosity_error()
    if not (downloads and sys.stderr.isatty()):
        transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except Exception as error:
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise Unavailable(f"cannot load {name}: {reason[:300]}") from None


def _from_pretrained(kind: str, checkpoint: Checkpoint, **options: Any) -> Any:
    options |= {"revision": None if checkpoint.is_folder else checkpoint.revision, "trust_remote_code": False}
    with loading(checkpoint.name, downloads=not checkpoint.is_here) as transformers:
        return getattr(transformers, kind).from_pretrained(checkpoint.location, **options)


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    tokenizer = _from_pretrained("AutoTokenizer", checkpoint)
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder):  # transformers makes up an empty one
        raise Unavailable(f"{checkpoint.name} lacks its tokenizer's files")
    return tokenizer


def load_model(head: Head, checkpoint: Checkpoint, placement: Placement) -> Any:
    gc.collect()  # the model before may be held only by its own cycles
    dtype = "auto" if placement.dtype == "int8" else placement.dtype
    model, report = _from_pretrained(head, checkpoint, dtype=dtype, output_loading_info=True)
    if missing := sorted(report["missing_keys"]):
        raise Unavailable(f"{checkpoint.name} is not this kind of model: {missing[0]} would be random")
    if placement.dtype == "int8":
        from calibrate.backends.int8 import quantise

        quantise(model)
    try:
        return model.to(placement.device).eval().requires_grad_(False)
    except RuntimeError as error:
        raise Unavailable(f"cannot put {checkpoint.name} on {placement.device}: {type(error).__name__}") from None


def control_tokens(tokenizer: Any) -> tuple[str, ...]:
    """Lists the tokens that steer a model. Added tokens that are plain words or spaces are only vocabulary."""
    added = tokenizer.added_tokens_decoder.values()
    return tuple(token.content for token in added if token.special or token.content.startswith(("<", "[")))


def context_length(model: Any, tokenizer: Any, wanted: int | None) -> int:
    """Returns how many tokens the model can read, or the `wanted` number if that is fewer."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or wanted or 4096
    # RoBERTa's table of positions starts at 2.
    return int(
        min(wanted or positions, tokenizer.model_max_length, positions - 2 * ("roberta" in model.config.model_type))
    )
