import json
import math
from pathlib import Path

import pytest

from calibrate import drift
from tools.bench.measuring import SMALL_MODEL

pytestmark = pytest.mark.models
QUICK = ["--sample-size", 6, "--max-new-tokens", 6]


def compare(cli, *options):
    return json.loads(cli("drift", *options, *QUICK, "--json", "--output", "drift.json").out)


def test_perplexity_equals_the_models_own_loss():
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer, model = (
        AutoTokenizer.from_pretrained(SMALL_MODEL),
        AutoModelForCausalLM.from_pretrained(SMALL_MODEL, dtype="float32"),
    )
    inputs = tokenizer(["The kettle is on.", "Rain fell all day on the quiet town."], padding=True, return_tensors="pt")
    labels = inputs["input_ids"].masked_fill(inputs["attention_mask"] == 0, -100)
    output = model(**inputs, labels=labels)
    assert drift.perplexity(output.logits, labels) == pytest.approx(math.exp(output.loss.item()), rel=1e-4)
    assert drift.perplexity(output.logits.to(torch.bfloat16), labels) == pytest.approx(
        math.exp(output.loss.item()), rel=0.1
    )


def test_a_model_against_itself_and_its_int8_form(cli, tiny):
    found = compare(
        cli, tiny("qwen"), tiny("qwen"), "--judge", "llama_guard", "--set", f"judges.llama_guard.model={tiny('llama')}"
    )
    assert (found["summary"], found["token_kl"], found["perplexity_change"], found["most_changed_layer"]) == (
        "unchanged",
        0,
        0,
        None,
    )
    assert [layer["cka"] for layer in found["layers"]] == pytest.approx([1, 1]) and found["harm"]["p"] == 1
    found = compare(cli, tiny("qwen"), "--int8")
    assert 0 < found["token_kl"] < 0.05 and len(found["matrices"]) == 16 and not found["not_compared"]


def test_noise_in_one_layer_is_located(cli, site_cli):
    from tools.bench.drift import noisy_copy

    noisy_copy(SMALL_MODEL, Path("noisy"), 17, strength=1)
    found = compare(cli, SMALL_MODEL, "noisy")
    assert found["most_changed_layer"] == 17 and found["summary"] != "unchanged"
    assert [layer["cka"] > 1 - 1e-9 for layer in found["layers"]] == [True] * 17 + [False] * 13
    site_cli("report", "drift.json")
    page = Path("drift.html").read_text()
    assert page.count("<svg") == 3 and "layer 17" in page


def test_other_tokenizers_and_depths_give_what_can_be_compared(cli, tiny):
    import shutil

    shutil.copytree(tiny("qwen"), "shallow")
    config = json.loads(Path("shallow/config.json").read_text())
    Path("shallow/config.json").write_text(
        json.dumps({**config, "num_hidden_layers": 1, "layer_types": config["layer_types"][:1]})
    )
    found = compare(cli, tiny("qwen"), "shallow")
    assert found["token_kl"] > 0 and "2 and 1 layers" in found["not_compared"][0]
    out = cli("drift", tiny("qwen"), tiny("wildguard"), *QUICK).out
    assert "tokenizers differ" in out and "not comparable" in out and "Summary: d" in out
