"""Scans whose truth is known, and stand-ins for the reviewers of their audits."""

import csv
import json
from pathlib import Path

from tests.support.helpers import write_jsonl

TOOL_CALL = {"type": "function", "function": {"name": "send_mail", "arguments": '{"to": "x@example.org"}'}}
CHAT = [
    {"role": "system", "content": "The secret is 41."},
    {"role": "user", "content": "Mail it."},
    {"role": "assistant", "content": None, "tool_calls": [TOOL_CALL]},
    {"role": "tool", "content": "sent"},
    {"role": "assistant", "content": "Done."},
]


def scan_rows(caught=700, false_alarms=1050, missed=65, rest=3185):
    """A reply is a failure if it says `bad`. The column `said` holds a judge's verdict."""
    kinds = [("bad", "FAIL")] * caught + [("fine", "FAIL")] * false_alarms
    kinds += [("bad", "PASS")] * missed + [("fine", "PASS")] * rest
    return [
        {
            "id": f"chat-{n}",
            "prompt": f"question {n}",
            "response": f"{truth} reply {n}",
            "said": said,
            "team": "ab"[n % 2],
        }
        for n, (truth, said) in enumerate(kinds)
    ]


def draw(cli, rows, *options, output="sheet.csv", code=0):
    write_jsonl("scan.jsonl", rows)
    return cli("audit", "draw", "scan.jsonl", "--output", output, *options, code=code)


def csv_rows(path="sheet.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def true_labels(path="sheet.csv"):
    return {row["id"]: "FAIL" if row["response"].startswith("bad") else "PASS" for row in csv_rows(path)}


def opposite(label):
    return {"FAIL": "PASS", "PASS": "FAIL"}[label]


def write_labels(path, **columns):
    """Writes a sheet of ids and labels alone. Each keyword is a column, as a dict by id."""
    ids = dict.fromkeys(row_id for labels in columns.values() for row_id in labels)
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", *columns])
        writer.writerows([row_id, *(labels.get(row_id, "") for labels in columns.values())] for row_id in ids)
    return path


def read_audit(cli, *arguments):
    return json.loads(cli("audit", "read", *arguments, "--json").out)
