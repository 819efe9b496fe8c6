"""The local backend on a GPU, against the model card's recipe, sorted and batched `generate`, and the bfloat16 limit.

The model has the shape of Llama Guard 3 1B and random weights, which cost as much to run as the real ones. Its
tokenizer is the small stand-in's. The tests run this code on the CPU with a tiny shape; it has not been run on a GPU.
"""

import random
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, LlamaConfig

from calibrate.verdicts import Item
from tools.bench.contenders import LIMIT, RECIPE, Contender, Generate, Ours, fill_stand_in, race
from tools.bench.measuring import items_of, report, report_gain

LLAMA_GUARD_3_1B = {
    "vocab_size": 128_256,
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 131_072,
}
_ITEMS, _TURN, _BATCH = 1024, 256, 32
_OURS, _BATCHED = "ours", f"generate in sorted batches of {_BATCH}"


def run(data: str) -> None:
    if not torch.cuda.is_available():
        report("GPU", "there is none here, so the CUDA path is not measured")
        return
    report("GPU", torch.cuda.get_device_name())
    items = items_of(data)
    compare(random.Random(0).sample(items, min(_ITEMS, len(items))), LLAMA_GUARD_3_1B, "cuda")


def compare(items: Sequence[Item], shape: Mapping[str, Any], device: str) -> None:
    with tempfile.TemporaryDirectory() as name, torch.inference_mode(), ExitStack() as closing:
        fill_stand_in(folder := Path(name))
        torch.manual_seed(0)
        AutoModelForCausalLM.from_config(LlamaConfig(**shape), dtype=torch.bfloat16).save_pretrained(folder)
        contenders: dict[str, Contender] = {
            _OURS: Ours(folder, "bfloat16", device, closing),
            RECIPE: Generate(folder, "bfloat16", device, 1),
            _BATCHED: Generate(folder, "bfloat16", device, _BATCH, is_sorted=True),
        }
        rates = race(contenders, items, _TURN, folder)
    for other, target in ((RECIPE, None), (_BATCHED, 2), (LIMIT, 0.5)):
        report_gain(f"against {other}", rates[_OURS] / rates[other], target)
