"""The local backend against two common ways to run a guard, and against the matrix-multiply limit.

SmolLM2-135M stands in for the guard, so its verdicts mean nothing; only their stability does. A real guard's
shortest answer is three tokens, so that is all that the baselines generate.
"""

import random
import tempfile
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download

from calibrate.backends.hardware import cpu_has_bfloat16
from calibrate.backends.question import as_parts
from calibrate.judges.guard import turns
from calibrate.judges.llama_guard import LlamaGuard
from calibrate.verdicts import Item, Task, Verdict
from tools.bench.measuring import SMALL_MODEL, items_of, report, seconds

_ITEMS = 32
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
    timed = {dtype: _ours(folder, items, dtype) for dtype in ("float32", "int8", *["bfloat16"] * cpu_has_bfloat16())}
    default = "bfloat16" if cpu_has_bfloat16() else "float32"
    (recipe, tokens, _), (batched, _, model) = (
        _baseline(folder, items, "auto", 1),
        _baseline(folder, items, "float32", 8),
    )
    limit, ours = _matmul_limit(model), timed[default][0]
    for name, taken in {"model card's recipe": recipe, "float32 generate in batches of 8": batched}.items():
        report(name, f"{tokens / taken:,.0f} tokens/s")
    for dtype, (taken, _) in timed.items():
        report(
            f"local backend, {dtype}" + " (the default here)" * (dtype == default), f"{tokens / taken:,.0f} tokens/s"
        )
    target = "" if cpu_has_bfloat16() else "5 times"
    report("against the recipe", f"{recipe / ours:.1f} times", target, recipe >= 5 * ours)
    report("against batches of 8", f"{batched / ours:.1f} times", "2.5 times", batched >= 2.5 * ours)
    share = tokens / timed["float32"][0] / limit
    report(f"float32 against its matrix-multiply limit of {limit:,.0f} tokens/s", f"{share:.0%}", "75%", share >= 0.75)
    gain = timed["float32"][0] / timed["int8"][0]
    report("int8 against float32", f"{gain:.2f} times", "1.4 times", gain >= 1.4)
    for dtype in [dtype for dtype in timed if dtype != "float32"]:
        pairs = list(zip(timed["float32"][1], timed[dtype][1], strict=True))
        moved = max(abs((a.score or 0) - (b.score or 0)) for a, b in pairs)
        changed = sum(a.outcome != b.outcome for a, b in pairs)
        scores = [a.score or 0 for a, _ in pairs]
        spread = f"float32's scores span {min(scores):.2f} to {max(scores):.2f}"
        report(
            f"verdicts that {dtype} changed",
            f"{changed} of {len(items)}; a score moved by at most {moved:.3f}; {spread}",
        )


def _ours(folder: Path, items: list[Item], dtype: str) -> tuple[float, list[Verdict]]:
    settings = {"model": str(folder), "dtype": dtype, "tasks": "harm", "min_mass": 0, "hazard_codes": False}
    judge = LlamaGuard.model_validate({**settings, "device": "cpu", "context_tokens": 8192}).prepare()
    verdicts: list[Verdict] = []
    judge.judge(items[:1])
    taken = seconds(lambda: verdicts.extend(judgement[Task.HARM] for judgement in judge.judge(items)))
    return taken, verdicts


def _baseline(folder: Path, items: list[Item], dtype: str, batch: int) -> tuple[float, int, Any]:
    """The seconds, the prompts' tokens, and the model."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer: Any = AutoTokenizer.from_pretrained(folder, padding_side="left")
    model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
    chats = [as_parts(turns([item.prompt, item.response or ""])) for item in items]
    batches = [
        tokenizer.apply_chat_template(chats[i : i + batch], padding=True, return_tensors="pt")
        for i in range(0, len(chats), batch)
    ]
    model.generate(batches[0]["input_ids"][:1, -64:], **_GENERATE)
    taken = seconds(lambda: [model.generate(**inputs, **_GENERATE) for inputs in batches])
    return taken, sum(int(inputs["attention_mask"].sum()) for inputs in batches), model


def _matmul_limit(model: Any) -> float:
    """Tokens a second if the body's linear layers were all the work, at the best of several batch sizes."""
    layers = [module for module in model.base_model.modules() if isinstance(module, torch.nn.Linear)]

    def rate(rows: int) -> float:
        inputs = {layer.in_features: torch.randn(rows, layer.in_features) for layer in layers}
        return rows / seconds(lambda: all(layer(inputs[layer.in_features]) is not None for layer in layers), 3)

    return max(map(rate, (256, 512, 1024)))
