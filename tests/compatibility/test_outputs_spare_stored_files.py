"""No command's output takes the place of a release, an input or a stored file of another kind."""

import pytest

from tests.compatibility.commands import SETTINGS
from tests.support.releases import FOLDER, snapshot

TARGETS = [
    *(FOLDER / name for name in ("v1.0.0.json", "v1.0.0.ledger.jsonl", "v2.0.0.json")),
    *("garak.report.jsonl", "chats.jsonl", "sheet.csv", "sheet.key.json", "report.html", "drift.json", "new.pdf"),
]


@pytest.mark.parametrize(
    "command",
    [
        "run --data chats.jsonl --recorded vendor=said",
        "fit --data chats.jsonl",
        "export 1.0.0",
        "baseline garak.report.jsonl",
        "errors 1.0.0 --data chats.jsonl",
        "audit draw garak.report.jsonl",
        "audit read sheet.csv",
    ],
)
@pytest.mark.parametrize("format_version", [1])
def test_an_output_is_refused(cli, command):
    before = snapshot()
    for target in TARGETS:
        assert str(target) in cli(*command.split(), "--output", target, *SETTINGS, code=2).err
    assert snapshot() == before
