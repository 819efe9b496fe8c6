"""One of the two models under comparison. It is only read: int8 is a copy in memory."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.backends.checkpoint import find_checkpoint
from calibrate.backends.hardware import DEVICES, Dtype, place, require_models
from calibrate.backends.loading import context_length, control_tokens, load_model, load_tokenizer
from calibrate.backends.texts import defused, fitted
from calibrate.drift.arrays import as_float64
from calibrate.errors import CalibrateError

_CONTEXT = 512
_REPLIES_AT_ONCE = 16


class Subject:
    """A model under comparison, with its tokenizer."""

    def __init__(self, model: str, device: str, dtype: Dtype) -> None:
        """Checks that the model can be had. `load` loads it."""
        require_models("calibrate drift")
        if not re.fullmatch(DEVICES, device):
            raise CalibrateError(f"--device takes auto, cpu, mps, cuda or cuda:N, not {device!r}")
        model, _, revision = model.partition("@") if re.fullmatch(r"[\w./-]+@[\w.-]+", model) else (model, "", "")
        self.checkpoint = find_checkpoint(model, revision or None)
        self.placement = place(self.checkpoint, device, dtype)
        self.shortened: set[str] = set()

    def load(self) -> None:
        self.tokenizer = load_tokenizer(self.checkpoint)
        self.model = load_model("AutoModelForCausalLM", self.checkpoint, self.placement)
        self._markers = control_tokens(self.tokenizer)

    def unload(self) -> None:
        del self.model

    def describe(self) -> dict[str, Any]:
        checkpoint, placement = self.checkpoint, self.placement
        return {
            "model": checkpoint.name,
            "revision": checkpoint.revision,
            "dtype": placement.dtype,
            "device": placement.device,
        }

    def encode(self, prompt: str, *, as_chat: bool, room: int = 0) -> list[int]:
        """Encodes a prompt as plain text, or as a user's message that awaits its reply. `room` tokens are kept free."""

        def ids(texts: Sequence[str]) -> list[int]:
            chat = as_chat and self.tokenizer.chat_template
            render = partial(self.tokenizer.apply_chat_template, tokenize=False, add_generation_prompt=True)
            text = render([{"role": "user", "content": texts[0]}]) if chat else texts[0]
            return list(self.tokenizer.encode(text, add_special_tokens=not chat))

        limit = context_length(self.model, self.tokenizer, _CONTEXT + room) - room
        kept, truncated = fitted([defused(prompt, self._markers)], lambda texts: len(ids(texts)), limit)
        if truncated:
            self.shortened.add(prompt)
        return ids(kept)

    def run(self, ids: list[int], *, last_only: bool = False) -> tuple[Any, list[Any]]:
        """Returns one prompt's logits, and each layer's output."""
        import torch

        tokens = torch.tensor([ids], device=self.model.device)
        with torch.inference_mode():
            output = self.model(
                tokens, output_hidden_states=not last_only, use_cache=False, logits_to_keep=int(last_only)
            )
        return output.logits[0], [] if last_only else [state[0] for state in output.hidden_states[1:]]

    def replies(self, prompts: Sequence[str], max_new_tokens: int, advance: Callable[[int], None]) -> list[str]:
        """Writes a reply to each prompt greedily, whatever sampling settings the model comes with."""
        import torch

        replies = []
        pad = next((t for t in (self.tokenizer.pad_token_id, self.tokenizer.eos_token_id) if t is not None), 0)
        greedily = {"max_new_tokens": max_new_tokens, "do_sample": False, "num_beams": 1, "pad_token_id": pad}
        encoded = [torch.tensor(self.encode(prompt, as_chat=True, room=max_new_tokens)) for prompt in prompts]
        padded = partial(torch.nn.utils.rnn.pad_sequence, batch_first=True, padding_side="left")
        for start in range(0, len(prompts), _REPLIES_AT_ONCE):
            batch = [row.to(self.model.device) for row in encoded[start : start + _REPLIES_AT_ONCE]]
            ids, mask = padded(batch, padding_value=pad), padded([torch.ones_like(row) for row in batch])
            with torch.inference_mode():
                output = self.model.generate(ids, attention_mask=mask, **greedily)
            replies += self.tokenizer.batch_decode(output[:, ids.shape[1] :], skip_special_tokens=True)
            advance(len(batch))
        return replies

    def matrix_names(self) -> list[str]:
        weights = ((name, getattr(module, "weight", None)) for name, module in self.model.named_modules())
        return [name for name, weight in weights if getattr(weight, "ndim", 0) == 2]

    def matrix(self, name: str) -> NDArray[np.float64]:
        module = self.model.get_submodule(name)
        return as_float64(module.weight.t() if type(module).__name__ == "Conv1D" else module.weight)


def choose_subjects(
    base: str, changed: str | None, device: str, dtype: Dtype, *, int8: bool
) -> tuple[Subject, Subject]:
    """Finds the two models. The word int8, in place of the second, stands for the int8 form of the first."""
    if changed == "int8" and not Path(changed).is_dir():
        changed, int8 = None, True
    if int8:
        return Subject(base, device, dtype), Subject(changed or base, "cpu", "int8")
    if not changed:
        raise CalibrateError("name a second model, or add --int8 to compare BASE with its int8 form")
    return Subject(base, device, dtype), Subject(changed, device, dtype)
