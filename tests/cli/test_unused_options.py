"""An option that would have no effect is an error, so that nobody believes it took effect."""

import pytest

from tests.support.helpers import ROOT, counted_rows, write_jsonl

JUDGED = "--recorded mine=said"


@pytest.mark.parametrize(
    ("command", "option", "remedy"),
    [
        ("gate 0.2.0 --require refusal:compliance:overall:recall>=0", "--data sample", "--against"),
        ("verify 0.2.0", "--label harm=review", "add --data"),
        ("verify 0.2.0", "--slice team", "add --data"),
        (f"scan d.jsonl {JUDGED}", "--slice style=adversarial", "add --record"),
        (f"compare d.jsonl d.jsonl {JUDGED}", "--dataset xstest", "add --record"),
        (f"compare d.jsonl d.jsonl {JUDGED}", "--invert said", "name the sides"),
        (f"compare d.jsonl d.jsonl {JUDGED}", "--all-targets", "both scans are tables"),
    ],
)
def test_an_option_without_effect_is_refused(cli, command, option, remedy):
    write_jsonl("d.jsonl", counted_rows(4, 1, 1, 4))
    cli(*command.split())
    assert remedy in cli(*command.split(), *option.split(), code=2).err


def test_a_scan_without_a_judge_has_no_task(cli):
    log = ROOT / "tests/sources/logs/inspect.json"
    cli("scan", log)
    assert "add --judge" in cli("scan", log, "--task", "harm", code=2).err


def test_a_comparison_of_logs_takes_no_option_for_tables_or_for_an_absent_judge(cli):
    log = ROOT / "tests/sources/logs/inspect.json"
    for option in ("--no-cache", "--workers 2", "--scheduler tcp://127.0.0.1:1", "--column response=answer"):
        assert option.split()[0] in cli("compare", log, log, *option.split(), code=2).err
    cli("compare", log, log, "--set", "run.workers=2", "--set", "table.columns.response=answer")
    cli("compare", log, log, "--judge", "refusal", "--no-cache")
