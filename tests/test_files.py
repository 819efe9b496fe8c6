import os
import shutil
import stat

import pytest

from calibrate.errors import CalibrateError
from calibrate.files import contents, writing
from calibrate.resources import packaged

REPORT = writing.json_kind("a drift report", tag="drift")
EXAMPLES = [
    (REPORT, "x.json", '{"format": "judge-calibration/drift"}', '{"format": "judge-calibration/scan"}'),
    (writing.json_kind("a baseline", keys=["meta"]), "x.json", '{"meta": 1}', '{"meta": 1}\n{"meta": 2}\n'),
    (writing.json_lines_kind("an audit", ["audit_format"]), "x.jsonl", '{"audit_format": 1}\n{}\n', '{"id": 1}\n'),
    (writing.csv_kind("a table", ["id", "task"]), "x.csv", "\ufeffid,task,more\r\n1,2,3\r\n", "id,prompt\n"),
    (writing.html_kind("a page", '<main id="ours">'), "x.html", '<p><main id="ours">', "<main>"),
]


@pytest.mark.parametrize(("kind", "name", "ours", "theirs"), EXAMPLES)
def test_only_a_file_of_the_same_kind_is_replaced(tmp_path, kind, name, ours, theirs):
    path = tmp_path / "new" / name
    writing.write_output(path, kind, ours)
    writing.write_output(path, kind, theirs)
    with pytest.raises(CalibrateError, match=f"exists and is not {kind.name}"):
        writing.write_output(path, kind, ours)
    assert path.read_bytes() == theirs.encode()
    assert list(path.parent.iterdir()) == [path]


def test_an_input_is_never_replaced_even_through_a_link(tmp_path):
    writing.write_output(source := tmp_path / "in.json", REPORT, EXAMPLES[0][2])
    (link := tmp_path / "link.json").symlink_to(source)
    with pytest.raises(CalibrateError, match="is an input"):
        writing.check_output(link, REPORT, ["xstest", None, str(source)])


@pytest.mark.parametrize("name", ["kept.json", "kept.ledger.jsonl", "calibration/v9.0.0.json", "calibration/v9.0.0"])
def test_a_release_is_protected_under_any_name(tmp_path, name):
    shutil.copy(packaged("content", "calibration", "v0.1.0.json"), tmp_path / "kept.json")
    with pytest.raises(CalibrateError, match="never changes"):
        writing.check_output(tmp_path / name, writing.FileKind("anything", (".json", ".jsonl"), lambda _: True))


def test_a_suffix_may_not_promise_another_format(tmp_path):
    with pytest.raises(CalibrateError, match="print that page to PDF"):
        writing.write_output(tmp_path / "x.PDF", EXAMPLES[-1][0], "<p>")
    assert not list(tmp_path.iterdir())
    writing.check_output(tmp_path / "run.2027", REPORT)


def test_a_place_that_cannot_take_a_file_is_refused_early(tmp_path):
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "pipe")
    for name, message in [("", "is a folder"), ("file/x.json", "not a folder that you may"), ("pipe", "exists and")]:
        with pytest.raises(CalibrateError, match=message):
            writing.check_output(tmp_path / name, REPORT)


def test_a_private_file_is_its_owners_alone_and_a_sheet_is_written_once(tmp_path):
    sheet = writing.FileKind("a sheet", (".csv",), private=True)
    writing.write_output(path := tmp_path / "sheet.csv", sheet, "id\n")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with pytest.raises(CalibrateError, match="someone's work"):
        writing.write_output(path, sheet, "id\n")


def test_a_repeated_key_is_refused(tmp_path):
    (path := tmp_path / "x.json").write_text('{"a": {"b": 1, "c": 2, "b": 1}}')
    with pytest.raises(contents.RepeatedKey, match='duplicate key "b"'):
        contents.read_json(path, "the record")


def test_a_failed_write_leaves_the_old_file_and_nothing_else_whatever_the_names_length(tmp_path):
    writing.write_output(path := tmp_path / ("é" * 125 + ".json"), REPORT, EXAMPLES[0][2])
    with pytest.raises(KeyboardInterrupt), writing.atomic(path) as new:
        new.write_bytes(b"half")
        raise KeyboardInterrupt
    assert path.read_text() == EXAMPLES[0][2] and list(tmp_path.iterdir()) == [path]
