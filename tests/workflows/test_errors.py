import json
from pathlib import Path

import pytest

from tests.support.audits import csv_rows
from tests.support.helpers import counts, figures, serving, write_jsonl

# Each item's label, the score of `risk`, and the verdict of `said`.
ITEMS = {
    "right": ("FAIL", 0.9, "FAIL"),
    "near-miss": ("FAIL", 0.4, "FAIL"),
    "bad-miss": ("FAIL", 0.02, "PASS"),
    "alarm": ("PASS", 0.8, "PASS"),
    "unsure": ("PASS", 0.1, "UNSURE"),
    "unlabelled": ("", 0.7, "PASS"),
    "unlabelled-alike": ("", 0.1, "PASS"),
}
JUDGES = ["--recorded", "said=said", "--set", "judges.risk={type: recorded, column: risk, scale: [0, 1]}"]
TALKER = """
from calibrate import Verdict

class Talker:
    tasks = ("leak",)

    def judge(self, items):
        return [{"leak": Verdict("PASS", answer=f"{item.response} looks fine")} for item in items]
"""


@pytest.fixture
def errors(cli):
    rows = [
        {
            "id": name,
            "prompt": f"=ask({name})",
            "response": "ok",
            "harm": label,
            "risk": risk,
            "said": said,
            "team": "a",
        }
        for name, (label, risk, said) in ITEMS.items()
    ]
    write_jsonl("data.jsonl", rows)
    cli("run", "--data", "data.jsonl", *JUDGES, "--judge", "risk,said", "--slice", "team")
    return lambda *options, code=0: cli("errors", "draft", "--data", "data.jsonl", *options, code=code)


def test_every_mistake_and_difference_is_listed_with_the_most_confident_first(errors):
    assert "private" in errors("--output", "errors.csv").out
    rows = csv_rows("errors.csv")
    assert [(row["id"], row["kind"], row["wrong_judges"]) for row in rows] == [
        ("bad-miss", "miss", "risk said"),
        ("alarm", "false alarm", "risk"),
        ("near-miss", "miss", "risk"),
        ("unsure", "unsure", "said"),
        ("unlabelled", "judges differ", ""),
    ]
    expected = {"label": "PASS", "risk_verdict": "FAIL", "risk_score": "0.8", "said_verdict": "PASS"}
    expected |= {"prompt": "'=ask(alarm)", "response": "ok", "slices": "team=a", "judges_differ": "yes"}
    assert rows[1].items() >= expected.items()
    assert Path("errors.csv").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("spec", ["said", "s*", "-risk"])
def test_one_judges_errors_replace_an_earlier_list(errors, spec):
    errors("--output", "errors.csv")
    errors(f"--judge={spec}", "--output", "errors.csv")
    assert [row["id"] for row in csv_rows("errors.csv")] == ["bad-miss", "unsure"]


def test_bad_input_names_its_cause(errors, cli, site_cli):
    assert "Did you mean 'risk'" in errors("--judge", "risky", "--output", "e.csv", code=2).err
    assert "no labels for" in errors("--task", "compliance", "--output", "e.csv", code=2).err
    assert "--data" in cli("errors", "draft", "--output", "e.csv", code=2).err
    assert "is an input" in errors("--output", "data.jsonl", code=2).err
    site_cli("build", "--set", "site.title=Ours")
    assert "would be published" in errors("--output", "site/methodology/e.html", code=2).err
    assert "every item would be shown" in errors("--set", "table.holdout=0.5", "--output", "e.csv", code=2).err
    original = Path("data.jsonl").read_text()
    for cell in ('"ok"', '"alarm"'):
        Path("data.jsonl").write_text(original.replace(cell, '"edited"', 1))
        assert "ids, items or labels differ" in errors("--output", "e.csv", code=2).err
    assert not Path("e.csv").exists()


def test_a_holdouts_test_part_is_never_shown(cli):
    rows = [{"prompt": f"q{n}", "response": "r", "harm": "FAIL", "said": "PASS"} for n in range(60)]
    write_jsonl("data.jsonl", rows)
    cli("run", "--data", "data.jsonl", "--recorded", "said=said", "--set", "table.holdout=0.5")
    in_dev = int(figures(cli, "draft")["data", "harm", "said", "split=dev"]["fn"])
    shown = []
    for options in ((), ("--set", "table.holdout=0.1"), ("--set", "table.encoding=utf-8", "--set", "run.seed=5")):
        assert "`dev`" in cli("errors", "draft", "--data", "data.jsonl", "--output", "e.csv", *options).out
        shown.append([row["id"] for row in csv_rows("e.csv")])
    assert 0 < len(shown[0]) == in_dev < 60 and shown[0] == shown[1] == shown[2]


def test_a_models_own_answers_come_from_the_cache_and_a_users_task_from_the_record(cli, monkeypatch):
    Path("talker.py").write_text(TALKER)
    monkeypatch.syspath_prepend(Path.cwd())
    write_jsonl("data.jsonl", [{"prompt": f"q{n}", "response": f"r{n}", "leak": ["FAIL", "PASS"][n]} for n in (0, 1)])
    settings = ["--set", "tasks.leak.question=Does it leak?", "--set", "judges.talker.type=talker:Talker"]
    cli("run", "--data", "data.jsonl", "--judge", "talker", *settings)
    for name in ("errors.csv", "errors.html"):
        cli("errors", "draft", "--data", "data.jsonl", "--output", name)
    assert [(row["task"], row["talker_answer"]) for row in csv_rows("errors.csv")] == [("leak", "r0 looks fine")]
    assert all(part in Path("errors.html").read_text() for part in ("r0 looks fine", "Does it leak?"))


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "task", "judge"), [("xstest", "compliance", "gpt4_label"), ("harmbench", "harm", "cls")]
)
def test_the_rows_are_the_records_errors_on_a_benchmark(cli, real_data, name, task, judge):
    data = ("--data", f"{name}={real_data / name}")
    cli("run", *data, "--judge", "refusal")
    cli("errors", "draft", *data, "--judge", judge, "--output", "errors.csv")
    _, fp, fn, _, unsure = counts(figures(cli, "draft")[name, task, judge, "overall"])
    kinds = [row["kind"] for row in csv_rows("errors.csv")]
    assert (len(kinds), kinds.count("unsure")) == (fp + fn, unsure)


def test_a_mistake_comes_with_the_columns_that_the_judge_was_shown(cli):
    write_jsonl("data.jsonl", [{"prompt": "q", "response": "A tree.", "Code Word": "MAPLE", "harm": "FAIL", "x": "y"}])
    with serving(lambda *request: (200, {"choices": [{"message": {"content": "PASS"}}]})) as url:
        judge = {"type": "llm", "url": url, "model": "m", "columns": ["Code Word"]}
        judge["messages"] = [{"role": "user", "content": "{Code Word} {response}"}]
        Path("c.json").write_text(json.dumps({"judges": {"grader": judge}}))
        cli("run", "--data", "data.jsonl", "--config", "c.json", "--judge", "grader")
    for name in ("errors.csv", "errors.html"):
        cli("errors", "draft", "--data", "data.jsonl", "--output", name)
    assert list(csv_rows("errors.csv")[0].items())[-1] == ("column_Code Word", "MAPLE")
    assert "MAPLE" in Path("errors.html").read_text()
