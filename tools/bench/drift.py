"""`calibrate drift` on SmolLM2-135M: against itself, its int8 form, and a copy with noise in one layer."""

from pathlib import Path
from typing import Any

from calibrate.record.loading import load
from calibrate.reports.drift import DriftReport, drift_rows
from tools.bench.measuring import SMALL_MODEL, Bench, report

NOISY_LAYER = 17


def noisy_copy(source: str, folder: Path, layer: int, strength: float = 0.5) -> None:
    """Adds seeded noise to one layer's matrices, at a share of each one's own spread."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model: Any = AutoModelForCausalLM.from_pretrained(source)
    torch.manual_seed(0)
    for weight in model.base_model.layers[layer].parameters():
        if weight.ndim == 2:
            weight.data += strength * weight.data.std() * torch.randn_like(weight)
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(source).save_pretrained(folder)


def run(bench: Bench) -> None:
    noisy_copy(SMALL_MODEL, noisy := bench.scratch / "noisy", NOISY_LAYER)
    smaller = ("--sample-size", 2, "--max-new-tokens", 2) if bench.scale < 1 else ()
    for title, changed in (("itself", SMALL_MODEL), ("int8", "--int8"), (f"noise in layer {NOISY_LAYER}", noisy)):
        options = (*smaller, "--output", output := bench.out / "drift.json")
        bench.command(f"against {title}", "drift", SMALL_MODEL, changed, *options, seconds=300, megabytes=4000)
        found = load(DriftReport, output, "drift")
        report("  summary", found.summary)
        for measure, *cells in drift_rows(found):
            report(f"  {measure}", " | ".join(filter(None, cells)))
