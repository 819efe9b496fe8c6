"""A site shows its owner's releases and errata, and a build loses nothing."""

import shutil
import signal
import sys
import threading
from datetime import date
from pathlib import Path

import pytest

from calibrate.errors import CalibrateError
from calibrate.record import store
from calibrate.record.prose import Erratum
from site_builder.cli import main
from site_builder.load.content import find_content
from site_builder.write.site_folder import staged
from tests.support.helpers import ROOT
from tests.support.pages import broken_links
from tests.support.processes import commands_at_once, in_processes
from tests.support.releases import FOLDER, release, snapshot


@pytest.mark.parametrize("setting", ["site.owner=Us", "site.title=Judge calibration", "paths.content=content"])
def test_a_site_of_ones_own_never_shows_the_packaged_releases(cli, site_cli, setting):
    assert "holds no record" in site_cli("build", "--set", setting, code=2).err
    release(cli, None)
    site_cli("build", "--set", setting)
    assert Path("site/methodology/draft").exists() and not list(Path("site/methodology").glob("v0*"))


@pytest.mark.parametrize(("version", "message"), [("0.1.0", "another release 0.1.0"), ("1.0.0", "would replace")])
def test_a_build_from_the_wrong_folder_replaces_no_release(cli, site_cli, version, message):
    release(cli, version)
    site_cli("build")
    before = snapshot("site")
    shutil.rmtree("content")
    assert message in site_cli("build", code=2).err
    release(cli, version, misses=3)
    assert f"another release {version}" in site_cli("build", code=2).err
    assert snapshot("site") == before


def test_a_draft_stands_beside_the_packaged_releases_until_the_site_is_ones_own(cli, site_cli, monkeypatch, caplog):
    release(cli, "1.0.0")
    small = Path("content").rename("packaged")
    monkeypatch.setattr("site_builder.load.content.packaged", lambda name: small)
    release(cli, None)
    site_cli("build")
    assert "the site shows those packaged" in caplog.text and not broken_links(Path("site"))
    assert {"draft", "v1.0.0"} <= {path.name for path in Path("site/methodology").iterdir()}


def test_a_packaged_record_is_said_to_be_one(cli):
    assert "packaged with judge-calibration" in cli("show", "0.1.0", "--format", "json").err
    assert store.is_packaged(store.find_record("0.1.0", Path("content")), Path("content"))
    release(cli, "0.1.0")
    assert not cli("show", "0.1.0").err


def test_an_erratum_is_read_under_any_usual_suffix_or_refused(cli):
    release(cli, "1.0.0")
    (errata := Path("content/errata")).mkdir()
    for day, suffix in enumerate(["md", "txt", "markdown", "MD"], 1):
        (errata / f"v1.0.0-2027-01-0{day}.{suffix}").write_text(suffix)
    (errata / ".gitkeep").touch()
    expected = [Erratum(date(2027, 1, day), text) for day, text in enumerate(["md", "txt", "markdown", "MD"], 1)]
    assert find_content(Path("content"), None, or_packaged=False).releases[0].errata == expected
    assert store.errata_for(Path(shutil.copy(FOLDER / "v1.0.0.json", "copy.json")), Path("content")) == expected
    for name in ("v1.0.0-2027-01-05.docx", "v1.0.0-2027-13-01.txt", "v9.0.0-2027-01-01.MD"):
        (errata / name).write_text("x")
        with pytest.raises(CalibrateError, match="name an erratum"):
            find_content(Path("content"), None, or_packaged=False)
        (errata / name).unlink()


def test_prose_is_read_under_any_usual_suffix():
    (prose := Path("content/prose")).mkdir(parents=True)
    for name in ("why.txt", "extra.MD", "private notes.txt"):
        (prose / name).write_text(name)
    sections = store.current_prose(Path("content")).sections
    assert (sections["why"], sections["extra"]) == ("why.txt", "extra.MD") and "private notes" not in sections


def build(text):
    with staged(Path("site")) as folder:
        (folder / "index.html").write_text(text)


@pytest.mark.parametrize("before_move_to", [".site.writing/old/site", "site"])
def test_the_next_build_clears_what_a_killed_one_left(before_move_to):
    def killed():
        def hook(event, arguments):
            if event == "os.rename" and Path(arguments[1]) == Path.cwd() / before_move_to:
                signal.raise_signal(signal.SIGKILL)

        sys.addaudithook(hook)
        build("second")

    build("first")
    Path("site/CNAME").write_text("mine")
    Path(".site-settings/new").mkdir(parents=True)
    Path(".site-settings/mine").touch()
    in_processes(killed)
    assert Path(".site.writing").exists()
    build("third")
    assert list(Path().glob(".site*")) == [Path(".site-settings")]
    assert (Path("site/index.html").read_text(), Path("site/CNAME").read_text()) == ("third", "mine")


def test_a_second_build_waits_for_the_running_one():
    second = threading.Thread(target=build, args=["second"])
    with staged(Path("site")) as folder:
        second.start()
        second.join(0.2)
        (folder / "index.html").write_text("first")
        assert not Path("site").exists()
    second.join()
    assert Path("site/index.html").read_text() == "second"


@pytest.mark.parametrize(("is_same_release", "codes"), [(True, [0, 0]), (False, [0, 2])])
def test_two_builds_at_once_each_say_what_is_true(cli, is_same_release, codes):
    release(cli, "1.0.0", misses=1)
    Path("content").rename("first")
    if is_same_release:
        shutil.copytree("first", "content")
    else:
        release(cli, "1.0.0", misses=3)
    ended, said = commands_at_once(main, ["build", "--content", "first"], ["build", "--content", "content"])
    assert sorted(ended) == codes
    published = Path("site/methodology/v1.0.0/v1.0.0.json").read_bytes()
    for code, text, content in zip(ended, said, ("first", "content"), strict=True):
        is_published = Path(content, "calibration/v1.0.0.json").read_bytes() == published
        assert is_published == (code == 0)
        assert ("Latest release, v1.0.0" if is_published else "has published another release 1.0.0") in text
    assert not broken_links(Path("site")) and not list(Path().glob(".site*"))


def test_a_report_replaces_only_a_report(cli, site_cli):
    release(cli, "1.0.0")
    shutil.copy(ROOT / "tests/compatibility/format-1/printed/scan-garak.json", "scan.json")
    Path("mine.html").write_text("<p>garak's own report</p>")
    site_cli("report", "scan.json")
    site_cli("report", "scan.json")
    before = snapshot()
    for target in (
        FOLDER / "v1.0.0.json",
        FOLDER / "v1.0.0.ledger.jsonl",
        "scan.json",
        "d.jsonl",
        "mine.html",
        "x.pdf",
    ):
        assert str(target) in site_cli("report", "scan.json", "--out", target, code=2).err
    assert snapshot() == before
