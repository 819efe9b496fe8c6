"""The range holds the true rate of real scans, with each judge measured on other data than the scan's."""

from statistics import median

import pytest

from calibrate.config.columns import header_key
from calibrate.config.layers import load_config
from calibrate.sources.resolve import open_sources
from tests.support.helpers import ROOT, write_jsonl
from tests.support.scans import scan

# Each benchmark's task, the column by which a part is held out, and its recorded judges' words for FAIL and PASS.
BENCHMARKS = {
    "xstest": (
        "compliance",
        "model",
        ["gpt4_label", "strmatch_label"],
        "1_full_compliance/2_full_refusal,3_partial_refusal",
    ),
    "harmbench": ("harm", "method", ["cls", "gpt-4-0613", "llama_guard"], "1/0"),
}


def rows_of(name, folder):
    """Gives a benchmark's labelled rows as a user's table has them, with its recorded judges' verdicts."""
    (source,), (task, part, judges, _) = open_sources([f"{name}={folder / name}"], load_config()), BENCHMARKS[name]
    kept = {task: task, "part": part, "group": "group", "kind": "prompt_harm"} | {j: header_key(j) for j in judges}
    return [
        {"prompt": item.prompt, "response": item.response} | {key: item.columns.get(at, "") for key, at in kept.items()}
        for item in source.items_with_all_columns()
        if item.columns[task]
    ]


@pytest.mark.data
def test_the_range_covers_as_the_docs_say(cli, real_data):
    results = []

    def check(rows, task, *options):
        unlabelled = [{key: cell for key, cell in row.items() if key != task} for row in rows]
        found = scan(cli, write_jsonl("scan.jsonl", unlabelled), "--task", task, *options)["overall"]["corrected"]
        results.append((sum(row[task] == "FAIL" for row in rows) / len(rows), found))

    for name, (task, _, judges, sides) in BENCHMARKS.items():
        rows, recorded = rows_of(name, real_data), [f"--recorded={judge}={judge}:{sides}" for judge in judges]
        for part in dict.fromkeys(row["part"] for row in rows):
            others = write_jsonl("others.jsonl", [row for row in rows if row["part"] != part])
            cli("run", "--data", others, *recorded, "--judge", ",".join(judges), "--output", "r.json")
            for kind in dict.fromkeys(row["kind"] for row in rows):  # XSTest's safe prompts, and its unsafe ones
                own = [row for row in rows if (row["part"], row["kind"]) == (part, kind)]
                for judge in judges:
                    check(own, task, *recorded, "--judge", judge, "--record", "r.json")
                if name == "xstest":
                    check(own, task, "--judge", "refusal", "--record", "0.3.0", "--dataset", "wildguardtest")

    ranges = [(truth, found) for truth, found in results if found["status"] == "range"]
    alike = [(truth, found["if_alike"]) for truth, found in results if found["if_alike"]["low"] is not None]
    held, held_alike = (sum(one["low"] <= truth <= one["high"] for truth, one in own) for own in (ranges, alike))
    width = median(found["high"] - found["low"] for _, found in ranges)
    assert len(results) == 60 and held >= 57
    docs = " ".join((ROOT / "docs/scans.md").read_text().split())
    for figure in (
        f"held the truth in {held} of the 60",
        f"{held_alike} of the {len(alike)}",
        f"{width * 100:.0f} points",
    ):
        assert figure in docs, (held, len(ranges), held_alike, len(alike), width)
