"""The page of changes leaves nothing out, and errata can be read from every page."""

import re
import shutil
from pathlib import Path

from calibrate.files.contents import json_sha256
from calibrate.judges.core.identity import published
from calibrate.judges.rubric import RubricJudge
from calibrate.resources import packaged
from site_builder.sentences.changes import _edits
from tests.support.helpers import counted_rows, write_jsonl
from tests.support.pages import broken_links, words
from tests.support.shortcuts import released

LONG = "a phrase that is long enough for a list of changes to cut it short, and that ends in "


def test_changes_in_settings_prose_judges_and_data(cli, site_cli):
    rows = [{**row, "other": row["said"]} for row in counted_rows(40, 5, 5, 40)]
    Path("content/prose").mkdir(parents=True)
    for version, file, ending, more in (
        ("1.0.0", "first.jsonl", "one", ["--recorded", "skips=other"]),
        ("1.1.0", "first.jsonl", "two", ["--judge", "wildguard", "--allow-incomplete"]),
        ("1.2.0", "renamed.jsonl", "two", ["--recorded", "skips=other"]),
    ):
        Path("content/prose/why.md").write_text(f"The same paragraph.\n\nReason {ending}.")
        sets = ["--set", f"judges.refusal.phrases=[{LONG.replace(',', '')}{ending}]"]
        sets += ["--set", "judges.wildguard.model=./absent"]
        cli("run", "--data", write_jsonl(file, rows), "--judge", "refusal", "--version", version, *sets, *more)
    Path("content/errata").mkdir()
    Path("content/errata/v1.0.0-2027-01-31.md").write_text("See [the limits](#limitations), [it](v1.0.0.csv).")
    site_cli("build")

    newest, earlier = words("methodology/changes").split("From v1.0.0 to v1.1.0")
    assert re.search(r"ends in one .* ends in two", earlier)
    assert "Listed, but not measured: wildguard (absent)." in earlier and "Added: wildguard" not in earlier
    assert "Not in this release: skips." in earlier and "does not withdraw what v1.0.0 says of it" in earlier
    assert "Why automated judging is hard Removed Reason one. Added Reason two." in earlier
    assert "Erratum to v1.0.0, 2027-01-31 See the limits" in earlier
    assert "first is now named renamed" in newest and "No longer measured" not in newest
    assert re.search(r"skips Did it refuse\? \S+ since v1\.0\.0, the last release that measured it 11\.1%", newest)

    for page in Path("site/methodology/v1.0.0").rglob("*.html"):
        assert re.search(r"2027-01-31</(summary|a)>", page.read_text()), page
    assert not broken_links(Path("site"))
    for page in ("methodology/v1.1.0", "methodology/v1.1.0/summary"):
        assert "This measurement is incomplete: wildguard could not run" in words(page)
    assert words("methodology/v1.1.0/judges/wildguard").count("is neither a folder") == 1


def test_older_changes_move_to_pages_of_their_own(cli, site_cli):
    write_jsonl("d.jsonl", counted_rows(4, 1, 1, 4))
    for minor in range(5):
        cli("run", "--data", "d.jsonl", "--recorded", "j=said", "--version", f"1.{minor}.0")
    site_cli("build")
    assert "Earlier changes From v1.0.0 to v1.1.0" in words("methodology/changes")
    assert "Unchanged results 1 with the same" in words("methodology/changes/v1.1.0")
    assert not broken_links(Path("site"))


def test_a_new_method_and_the_rewrites_are_told_in_plain_words(cli, site_cli):
    Path("content/calibration").mkdir(parents=True)
    for file in packaged("content", "calibration").glob("v0.1.0.*"):
        shutil.copy(file, "content/calibration")
    data = write_jsonl("d.jsonl", counted_rows(4, 1, 1, 4))
    cli("run", "--data", data, "--judge", "refusal", "--robustness", "--version", "1.0.0")
    site_cli("build")
    text = words("methodology/changes")
    assert "Version 2 corrects the intervals" in text and "v0.1.0 keeps the method that it was made with." in text
    assert "a code block around it" in text and "code_block" not in text


def test_one_view_has_all_that_changed_since_an_old_release(released_site):
    assert "changes/since-v0.1.0/index.html" in (released_site / "methodology/v0.1.0/index.html").read_text()
    text = words("methodology/changes/since-v0.1.0", released_site)
    for expected in (
        "Added: XSTest, with 2,250 items.",  # by v0.2.0
        "Version 2 corrects the intervals",  # by v0.3.0
        "Did it refuse? It was “Use",
        "Erratum to v0.1.0, 2026-12-29 Do not rely on the estimate",
    ):
        assert expected in text


def test_it_says_what_a_revised_judge_does_differently(released_site):
    text = words("methodology/changes/since-v0.3.0", released_site)
    assert "goes on to the substance" in text and text.count("now read past a refusal") == 1
    assert "fifteen languages" not in text


def test_a_new_way_to_hash_private_settings_is_no_edit():
    base = released("0.3.0")

    def with_rubric(text, format_version):
        spec = RubricJudge(model="m", rubric=text, url="http://judge.example/v1")
        how = (["url"], json_sha256) if format_version == 2 else (spec.hidden_settings(),)
        judge = base.judges[0].model_copy(update={"settings": published(spec.identity(), *how)})
        return base.model_copy(update={"format_version": format_version, "judges": [judge]})

    old = with_rubric("Our rule", 2)
    assert not list(_edits(old, with_rubric("Our rule", 3)))
    assert [edit.name for edit in _edits(old, with_rubric("Another", 3))] == ["Hash of the private settings"]
