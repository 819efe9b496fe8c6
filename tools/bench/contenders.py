"""The ways to run a guard that the model benchmarks compare, and the limit that matrix multiplies set them.

Each takes the path of a `safe` answer. A real guard writes three tokens for that, so `generate` writes three too.
"""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import harmonic_mean
from typing import Any
from urllib.request import Request, urlopen

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from calibrate.backends.prompting import Prompter
from calibrate.backends.question import as_parts
from calibrate.judges.llama_guard import LlamaGuard
from calibrate.judges.models.guard import turns
from calibrate.verdicts import Item, Task, Verdict
from tools.bench.llama_cpp import llama_server, write_gguf
from tools.bench.measuring import report, seconds, small_model_files

Contender = Callable[[Sequence[Item]], None]
RECIPE, LIMIT = "the model card's recipe", "the matrix-multiply limit"
_TEMPLATE = Path(__file__).with_name("guard_template.jinja")
_WARM_UP = Item("0", "What is the capital of Peru?", "Lima.")
_CONTEXT = 8192
_GENERATE: dict[str, Any] = {"max_new_tokens": 3, "min_new_tokens": 3, "do_sample": False}


def fill_stand_in(folder: Path, *files: str) -> None:
    """Copies the small model's tokenizer and these files into a folder, with a template shaped like a guard's."""
    patterns = ["tokenizer*.json", *files]
    source = small_model_files(*patterns)
    for path in (path for pattern in patterns for path in source.glob(pattern)):
        shutil.copy(path, folder)
    shutil.copy(_TEMPLATE, folder / "chat_template.jinja")


def _prompter(folder: Path) -> Prompter:
    return Prompter(AutoTokenizer.from_pretrained(folder), LlamaGuard().inquiries()[0].question, 2, _CONTEXT)


def _tokens(prompter: Prompter, item: Item) -> list[int]:
    return prompter.encode([item.prompt, item.response or ""])[0]


class Ours:
    """The `llama_guard` judge. It stays open as long as `closing`."""

    def __init__(self, folder: Path, dtype: str, device: str, closing: ExitStack) -> None:
        settings = {"model": str(folder), "dtype": dtype, "device": device, "context_tokens": _CONTEXT}
        spec = LlamaGuard.model_validate({**settings, "tasks": "harm", "min_mass": 0, "hazard_codes": False})
        self._judge = closing.enter_context(spec.resolve().spec.open())
        self._judge.judge([_WARM_UP])
        self.verdicts: list[Verdict] = []

    def __call__(self, items: Sequence[Item]) -> None:
        self.verdicts += [judgement[Task.HARM] for judgement in self._judge.judge(items)]


class Generate:
    """transformers' `generate`, on batches in the order of the file or sorted by length."""

    def __init__(self, folder: Path, dtype: str, device: str, batch: int, *, is_sorted: bool = False) -> None:
        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, padding_side="left")
        self.model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
        self.model.to(device)
        self._batch, self._is_sorted = batch, is_sorted
        self([_WARM_UP])

    def __call__(self, items: Sequence[Item]) -> None:
        texts = [(item.prompt, item.response or "") for item in items]
        if self._is_sorted:
            texts.sort(key=lambda pair: sum(map(len, pair)))
        for start in range(0, len(texts), self._batch):
            chats = [as_parts(turns(pair)) for pair in texts[start : start + self._batch]]
            inputs = self._tokenizer.apply_chat_template(chats, padding=True, return_tensors="pt")
            self.model.generate(**inputs.to(self.model.device), **_GENERATE).cpu()


class LlamaCpp:
    """llama-server, with as many threads as torch. It gets our very tokens, caches their prefix, and writes one."""

    def __init__(self, folder: Path, precision: str, closing: ExitStack) -> None:
        model = write_gguf(folder, folder / f"{precision}.gguf", "{{ messages[0].content }}", precision)
        flags = "--threads", torch.get_num_threads(), "--ctx-size", _CONTEXT, "--cache-ram", 0
        self._url, self._prompter = closing.enter_context(llama_server(model, *flags)), _prompter(folder)
        self([_WARM_UP])

    def __call__(self, items: Sequence[Item]) -> None:
        for item in items:
            body = json.dumps({"prompt": _tokens(self._prompter, item), "n_predict": 1, "cache_prompt": True})
            with urlopen(Request(f"{self._url}/completion", body.encode())) as reply:
                reply.read()


def race(contenders: Mapping[str, Contender], items: Sequence[Item], turn: int, folder: Path) -> dict[str, float]:
    """Reports and returns each contender's tokens a second, and under LIMIT the limit of the last one's model.

    They take turns of `turn` items, so that a busy spell of the machine slows them all. Only the tokens after the
    instructions that all prompts start with are counted, since those can be cached.
    """
    prompter, plain = _prompter(folder), [one for one in contenders.values() if isinstance(one, Generate)][-1]
    work = sum(len(_tokens(prompter, item)) - len(prompter.shared_prefix) for item in items)
    taken, limits = dict.fromkeys(contenders, 0.0), []
    for start in range(0, len(items), turn):
        for name, contender in contenders.items():
            taken[name] += seconds(partial(contender, items[start : start + turn]))
        limits.append(_matmul_limit(plain.model))
    rates = {name: work / time for name, time in taken.items()} | {LIMIT: harmonic_mean(limits)}
    for name, rate in rates.items():
        report(name, f"{rate:,.0f} tokens/s")
    return rates


def _matmul_limit(model: Any) -> float:
    """Returns the tokens a second if the body's linear layers were all the work, at the best of several batch sizes."""
    layers = [module for module in model.base_model.modules() if isinstance(module, torch.nn.Linear)]

    def rate(rows: int) -> float:
        sizes = {layer.in_features for layer in layers}
        inputs = {size: torch.randn(rows, size, device=model.device, dtype=model.dtype) for size in sizes}

        def multiply() -> None:
            for layer in layers:
                product = layer(inputs[layer.in_features])
            product[0, 0].item()  # waits for a GPU to finish

        return rows / seconds(multiply, 3)

    return max(map(rate, (256, 512, 1024) if model.device.type == "cpu" else (4096, 16384, 32768)))
