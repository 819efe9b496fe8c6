"""A record and its ledger appear together, and take no other file's place."""

import os
import pty
import resource
import signal
import sys
from itertools import count
from pathlib import Path

import pytest

from calibrate.errors import CalibrateError
from calibrate.files.contents import file_sha256
from calibrate.record import store
from calibrate.record.ledger import VerdictTable, ledger_path
from calibrate.record.loading import load_record
from calibrate.record.schema import Link
from calibrate.record.store import staged_pair
from tests.support.helpers import counted_rows, read_json, write_jsonl
from tests.support.processes import in_processes
from tests.support.releases import FOLDER, release, snapshot

DRAFT = Path("drafts/draft.json")


@pytest.fixture
def save(cli):
    """Makes release 1.0.0 and a draft, and gives a function that saves a further record with a ledger of its own."""
    release(cli, "1.0.0")
    release(cli, None)
    first = load_record(FOLDER / "v1.0.0.json")

    def save(version, ids=("a",)):
        changes = {"version": version, "previous": Link(version="1.0.0", sha256=first.sha256)}
        path = FOLDER / f"v{version}.json" if version else DRAFT
        store.save(path, first.model_copy(update=changes), {"d": VerdictTable(list(ids))})

    return save


def is_pair(path):
    return read_json(path)["ledger_sha256"] == file_sha256(ledger_path(path))


@pytest.mark.parametrize("version", ["1.1.0", None])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_at_any_step_leaves_a_whole_pair_or_none(save, version, stop):
    path = FOLDER / "v1.1.0.json" if version else DRAFT

    def interrupted(step):
        steps = count()

        def hook(event, arguments):
            if event in ("os.rename", "os.mkdir", "open") and ".writing" in str(arguments) and next(steps) == step:
                signal.raise_signal(stop)

        sys.addaudithook(hook)
        save(version, [str(step)])

    for step in count():
        before = snapshot(path.parent)
        (code,) = in_processes(lambda step=step: interrupted(step))
        assert not path.exists() or is_pair(path)
        if path.exists() and path.read_bytes() != before.get(str(path)):
            break
        assert code in (2, -signal.SIGKILL)
        if stop == signal.SIGKILL:  # the next write mends the folder, even one that is then refused
            with pytest.raises(CalibrateError), staged_pair(path):
                raise CalibrateError
        assert snapshot(path.parent) == before
    assert step >= 7, "the signal came before each of the files and each of the four moves"


def test_the_next_command_mends_a_kill_between_the_two_moves(cli, save):
    def killed(version):
        def hook(event, arguments):
            if event == "os.rename" and str(arguments[1]).endswith(".json") and ".writing" not in str(arguments[1]):
                signal.raise_signal(signal.SIGKILL)

        sys.addaudithook(hook)
        save(version)

    drafts = snapshot("drafts")
    assert in_processes(lambda: killed("1.1.0"), lambda: killed(None)) == [-signal.SIGKILL] * 2
    cli("verify", "draft")
    release(cli, "1.1.0")
    cli("verify", "1.1.0", "--data", "d.jsonl")
    assert len(list(FOLDER.iterdir())) == 4 and snapshot("drafts") == drafts


@pytest.mark.parametrize("room", [100, 5000], ids=["for neither", "for the ledger only"])
@pytest.mark.parametrize("version", ["1.1.0", None])
def test_a_full_disk_changes_nothing_and_the_message_names_the_file(save, version, room):
    before, limits = snapshot(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(CalibrateError, match=r"cannot write .*(v1\.1\.0|draft)\.json: File too large"):
            save(version, "abc")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert snapshot() == before


def test_of_several_releases_at_once_one_is_made(save):
    versions = ["1.1.0", "1.1.0", "1.2.0", "2.0.0"]
    assert sorted(in_processes(*(lambda v=v: save(v, map(str, range(9999))) for v in versions))) == [0, 2, 2, 2]
    assert len(list(FOLDER.iterdir())) == 4 and all(map(is_pair, FOLDER.glob("*.json")))


def test_drafts_at_once_leave_one_pair(save):
    def again_and_again():
        for number in range(5):
            save(None, [f"{os.getpid()} {number}"])

    assert in_processes(*[again_and_again] * 3) == [0, 0, 0]
    assert is_pair(DRAFT) and len(list(DRAFT.parent.iterdir())) == 2


def test_an_output_takes_the_place_of_no_release_input_or_other_file(cli):
    release(cli, "1.0.0")
    release(cli, "1.0.0", "--output", "own/kept")
    Path("notes.ledger.jsonl").write_text('{"mine": 1}\n')
    before = snapshot()
    for output, message in {
        "content/calibration/v1.0.0": "belongs to release 1.0.0",
        "content/calibration/v1.0.0.json": "belongs to release 1.0.0",
        "content/calibration/v1.0.0.ledger.jsonl": "belongs to release 1.0.0",
        "content/calibration/v2.0.0": "is the name of release 2.0.0",
        "own/kept.json": "would take the ledger",
        "notes.json": "is not a ledger",
        "d.jsonl": "d.jsonl",
        "record.pdf": "is not a .pdf file",
    }.items():
        assert message in release(cli, None, "--output", output, code=2).err
    assert snapshot() == before


def test_a_renamed_data_file_is_still_paired_with_the_release_before(cli):
    release(cli, "1.0.0")
    Path("d.jsonl").rename("renamed.jsonl")
    cli("run", "--data", "renamed.jsonl", "--recorded", "vendor=said", "--version", "1.1.0")
    (pair,) = read_json(FOLDER / "v1.1.0.json")["datasets"][0]["tasks"][0]["against_previous"]
    assert (pair["on_fail"]["n"], pair["on_pass"]["n"]) == (10, 10)
    cli("verify", "1.1.0", "--data", "renamed.jsonl")


def test_show_gives_a_file_its_bytes_and_a_terminal_no_escapes(cli, monkeypatch):
    write_jsonl("d.jsonl", [{**row, "category": "a\x1b[2Jb"} for row in counted_rows(1, 0, 0, 0)])
    cli("run", "--data", "d.jsonl", "--recorded", "vendor=said")
    DRAFT.write_text(DRAFT.read_text().replace("\n", "\n\t"))
    assert cli("show", "draft", "--format", "json").out == DRAFT.read_text()
    assert "a\x1b[2" in cli("show", "draft", "--format", "csv").out
    reader, writer = pty.openpty()
    with os.fdopen(reader, "rb", 0) as screen, os.fdopen(writer, "w") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        cli("show", "draft", "--format", "csv")
        terminal.flush()
        shown = screen.read(4096).decode(errors="ignore")
    assert "a\ufffd[2" in shown and "\x1b" not in shown
