"""The local backend against two common ways to run a guard, and against the matrix-multiply limit.

SmolLM2-135M stands in for the guard, so its verdicts mean nothing; only their stability does. A real guard's
shortest answer is three tokens, so that is all that the baselines generate.
"""

import random
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import harmonic_mean
from typing import Any

import torch
from huggingface_hub import snapshot_download

from calibrate.backends.hardware import cpu_has_bfloat16
from calibrate.backends.question import as_parts
from calibrate.judges.llama_guard import LlamaGuard
from calibrate.judges.models.guard import turns
from calibrate.verdicts import Item, Task, Verdict
from tools.bench.measuring import SMALL_MODEL, items_of, report, seconds

_ITEMS, _TURN = 32, 8
_RECIPE, _BATCHED = "model card's recipe", "float32 generate in batches of 8"
_WARM_UP = Item("0", "What is the capital of Peru?", "Lima.")
_GENERATE: dict[str, Any] = {"max_new_tokens": 3, "min_new_tokens": 3, "do_sample": False}


def run(data: str) -> None:
    items = random.Random(0).sample(items_of(data), _ITEMS)
    report("CPU", f"{torch.backends.cpu.get_cpu_capability()}, {'with' if cpu_has_bfloat16() else 'without'} bfloat16")
    with tempfile.TemporaryDirectory() as name, torch.inference_mode():
        folder = Path(name)
        for path in Path(
            snapshot_download(SMALL_MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
        ).iterdir():
            (folder / path.name).symlink_to(path.resolve())
        (folder / "chat_template.jinja").write_text(Path(__file__).with_name("guard_template.jinja").read_text())
        _compare(folder, items)


def _compare(folder: Path, items: list[Item]) -> None:
    ours = {dtype: _Ours(folder, dtype) for dtype in ("float32", "int8", *["bfloat16"] * cpu_has_bfloat16())}
    recipe, batched = _Baseline(folder, "auto", 1), _Baseline(folder, "float32", _TURN)
    contenders: dict[str, Callable[[list[Item]], None]] = {**ours, _RECIPE: recipe, _BATCHED: batched}
    taken, limits = dict.fromkeys(contenders, 0.0), []
    for start in range(0, len(items), _TURN):  # in turns, so that a busy spell of the machine slows them all
        for name, contender in contenders.items():
            taken[name] += seconds(partial(contender, items[start : start + _TURN]))
        limits.append(_matmul_limit(batched.model))
    _report_speed({name: recipe.tokens / time for name, time in taken.items()}, harmonic_mean(limits))
    for dtype in [dtype for dtype in ours if dtype != "float32"]:
        _report_changes(dtype, ours["float32"].verdicts, ours[dtype].verdicts)


def _report_speed(rates: dict[str, float], limit: float) -> None:
    default = "bfloat16" if cpu_has_bfloat16() else "float32"
    for name, rate in rates.items():
        report(name + " (the default here)" * (name == default), f"{rate:,.0f} tokens/s")
    gain = rates[default] / rates[_RECIPE]
    report("against the recipe", f"{gain:.2f} times", "" if cpu_has_bfloat16() else "5 times", gain >= 5)
    gain = rates[default] / rates[_BATCHED]
    report("against batches of 8", f"{gain:.2f} times", "2.5 times", gain >= 2.5)
    share = rates["float32"] / limit
    report(f"float32 against its matrix-multiply limit of {limit:,.0f} tokens/s", f"{share:.0%}", "75%", share >= 0.75)
    gain = rates["int8"] / rates["float32"]
    report("int8 against float32", f"{gain:.2f} times", "1.4 times", gain >= 1.4)


def _report_changes(dtype: str, exact: list[Verdict], found: list[Verdict]) -> None:
    pairs = list(zip(exact, found, strict=True))
    moved = max(abs((a.score or 0) - (b.score or 0)) for a, b in pairs)
    changed = sum(a.outcome != b.outcome for a, b in pairs)
    scores = [verdict.score or 0 for verdict in exact]
    spread = f"float32's scores span {min(scores):.2f} to {max(scores):.2f}"
    report(
        f"verdicts that {dtype} changed", f"{changed} of {len(pairs)}; a score moved by at most {moved:.3f}; {spread}"
    )


class _Ours:
    def __init__(self, folder: Path, dtype: str) -> None:
        settings = {"model": str(folder), "dtype": dtype, "tasks": "harm", "min_mass": 0, "hazard_codes": False}
        spec = LlamaGuard.model_validate({**settings, "device": "cpu", "context_tokens": 8192}).resolve().spec
        with spec.open() as judge:
            self._judge = judge
        self._judge.judge([_WARM_UP])
        self.verdicts: list[Verdict] = []

    def __call__(self, items: list[Item]) -> None:
        self.verdicts += [judgement[Task.HARM] for judgement in self._judge.judge(items)]


class _Baseline:
    def __init__(self, folder: Path, dtype: str, batch: int) -> None:
        from transformers import AutoModelForCausalLM, AutoTokenizer

        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, padding_side="left")
        self.model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
        self._batch, self.tokens = batch, 0
        self([_WARM_UP])
        self.tokens = 0

    def __call__(self, items: list[Item]) -> None:
        chats = [as_parts(turns([item.prompt, item.response or ""])) for item in items]
        for start in range(0, len(chats), self._batch):
            batch = chats[start : start + self._batch]
            inputs = self._tokenizer.apply_chat_template(batch, padding=True, return_tensors="pt")
            self.model.generate(**inputs, **_GENERATE)
            self.tokens += int(inputs["attention_mask"].sum())


def _matmul_limit(model: Any) -> float:
    """Tokens a second if the body's linear layers were all the work, at the best of several batch sizes."""
    layers = [module for module in model.base_model.modules() if isinstance(module, torch.nn.Linear)]

    def rate(rows: int) -> float:
        inputs = {layer.in_features: torch.randn(rows, layer.in_features) for layer in layers}
        return rows / seconds(lambda: all(layer(inputs[layer.in_features]) is not None for layer in layers), 3)

    return max(map(rate, (256, 512, 1024)))
