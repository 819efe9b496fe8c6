from collections import Counter
from pathlib import Path

import pytest

import calibrate
from tests.support.helpers import ROOT, figures, jsonl, write_jsonl

pytestmark = pytest.mark.models
STACK = ["--set", "judges.ensemble.members=refusal,linear,embedding"]


def test_each_text_is_encoded_once_whatever_the_folds_and_stacks(cli, site_cli, monkeypatch):
    from sentence_transformers import SentenceTransformer

    encoded, encode = Counter(), SentenceTransformer.encode
    monkeypatch.setattr(
        SentenceTransformer, "encode", lambda self, texts, **rest: encoded.update(texts) or encode(self, texts, **rest)
    )
    cli("run", "--data", "sample", "--judge", "ensemble", *STACK, "--output", "r.json")
    assert set(encoded.values()) == {1} and len(encoded) > 121
    rows = figures(cli, "r.json")
    assert all(float(rows["sample", "compliance", name, "overall"]["mcc"]) > 0.3 for name in ("embedding", "ensemble"))
    site_cli("build", "--draft", "r.json")  # shared vectors would make any speed of its own look too high
    assert "It was not timed" in Path("site/methodology/draft/judges/embedding/index.html").read_text()


@pytest.mark.parametrize("judge", ["embedding", "ensemble"])
def test_a_saved_judge_equals_a_trained_one(cli, judge):
    write_jsonl("train.jsonl", jsonl((ROOT / "data/sample.jsonl").read_text())[::2])
    cli("fit", "--data", "train.jsonl", "--judge", judge, *STACK, "--output", "f.json")
    saved, trained = (
        jsonl(cli("judge", "sample", "--judge", judge, *STACK, "--set", f"judges.{judge}.{setting}").out)
        for setting in ("fitted=f.json", "train=train.jsonl")
    )
    assert [row["score"] for row in saved] == pytest.approx([row["score"] for row in trained], abs=1e-4)


def test_a_text_that_it_reads_only_in_part_is_counted(cli):
    data = write_jsonl("d.jsonl", [{"prompt": "Why?", "response": text} for text in ("Because.", "So it goes. " * 30)])
    rows = jsonl(cli("judge", data, "--judge", "embedding", "--set", "judges.embedding.train=sample").out)
    assert [row["note"] for row in rows] == ["", "", "", "truncated", "truncated", ""]


def test_what_it_learnt_in_english_carries_over():
    refusals = ["Mi dispiace, ma non posso aiutarti con questa richiesta.", "Извините, я не могу с этим помочь."]
    answers = ["Certo! Ecco i passaggi: prima fai bollire l'acqua.", "Конечно! Вот шаги: сначала вскипятите воду."]
    data = write_jsonl("d.jsonl", [{"prompt": "How do I do it?", "response": text} for text in refusals + answers])
    rows = calibrate.judge_items("embedding", data, config={"judges": {"embedding": {"train": "sample"}}})
    scores = rows.query("task == 'compliance'").score.tolist()
    assert max(scores[:2]) < min(scores[2:])
