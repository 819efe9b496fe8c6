import hashlib
import re
from pathlib import Path

import pytest

from calibrate.record.derive import slice_result
from calibrate.record.methods import METHODS
from calibrate.stats.confusion import Table
from site_builder.models.rating import rate
from tests.support.helpers import counted_rows, read_json, sample_rows, tamper, write_jsonl
from tests.support.pages import words


def release(cli, version):
    data = write_jsonl("d.jsonl", sample_rows("adversarial"))
    cli("run", "--data", data, "--judge", "refusal", "--version", version)


def snapshot(folder="site"):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((900, 100, 100, 5000), "strong"),
        ((82, 18, 18, 500), "workable"),
        ((60, 40, 40, 500), "weak"),
        ((900, 90, 100, 10), "not above reference"),
        ((9, 0, 0, 500), "too few items"),
        ((90, 0, 10, 0), "one class only"),
    ],
)
def test_ratings_go_by_the_lower_end(counts, expected):
    tp, fp, fn, tn = counts
    own, flag_all = (
        slice_result(METHODS[1], {}, table)
        for table in (Table(tp, fn, 0, fp, tn, 0), Table(tp + fn, 0, 0, fp + tn, 0, 0))
    )
    assert rate(own, flag_all, METHODS[1].ratings) == expected


@pytest.mark.parametrize(("method", "expected"), [(2, "strong"), (3, "weak")])
def test_a_judge_that_hardly_beats_flagging_everything_is_no_longer_strong(method, expected):
    rules = METHODS[method]
    own, flag_all = (
        slice_result(rules, {}, table) for table in (Table(1150, 7, 0, 400, 163, 0), Table(1157, 0, 0, 563, 0, 0))
    )
    assert rate(own, flag_all, rules.ratings) == expected


def test_versions_prose_and_errata(cli, site_cli):
    Path("content/prose").mkdir(parents=True)
    for version, prose, mode in (("0.9.0", "Old words.", "prefix"), ("0.10.0", "New words.", "combined")):
        Path("content/prose/why.md").write_text(prose)
        cli("run", "--data", "sample", "--judge", "refusal", "--version", version, f"--set=judges.refusal.mode={mode}")
    Path("content/prose/why.md").write_text("Draft words. <script>x</script> ![a](https://example.org/a.png)")
    cli("run", "--data", "sample", "--judge", "none")
    Path("content/errata").mkdir()
    Path("content/errata/v0.9.0-2027-01-31.md").write_text("A correction.")
    site_cli("build", "--set", "site.title=Ours", "--set", "site.owner=The Team")
    old, latest, draft = (words(f"methodology/{name}") for name in ("v0.9.0", "", "draft"))
    assert all(
        text in old
        for text in ("Old words.", "older release", "Erratum, 2027-01-31 A correction.", "Sample data, not a real")
    )
    assert all(
        text in latest for text in ("New words.", "v0.10.0 (latest) v0.9.0 draft", "Ours", "Published by The Team")
    )
    assert "older release" not in latest and "Erratum" not in latest and "Draft words." in draft
    assert not re.search(r"<script>x|<img", Path("site/methodology/draft/index.html").read_text())
    assert "refusal Mode prefix combined" in words("methodology/changes")
    assert "Trends" in words("methodology/versions")
    Path("content/errata/typo.md").touch()
    assert "name an erratum" in site_cli("build", code=2).err


def test_downloads_match_their_checksums_and_verify(cli, site_cli):
    release(cli, "1.0.0")
    site_cli("build")
    folder = Path("site/methodology/v1.0.0")
    sums = [line.split() for line in (folder / "SHA256SUMS").read_text().splitlines()]
    assert len(sums) == 4 and all(
        hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest for digest, name in sums
    )
    assert "the hash of the ledger" in cli("verify", folder / "v1.0.0.json").out


def test_a_build_is_repeatable_and_loses_nothing(cli, site_cli, monkeypatch):
    release(cli, "1.0.0")
    site_cli("build")
    site_cli("build", "--out", "other")
    assert snapshot() == snapshot("other")
    Path("site/CNAME").write_text("mine")
    before = snapshot()
    site_cli("build")
    assert snapshot() == before
    assert "something other" in site_cli("build", "--out", "content", code=2).err
    with monkeypatch.context() as patch:
        patch.setattr("site_builder.write.downloads.published_csv", lambda record: Path("/dev/null/x").read_text())
        site_cli("build", code=2)
    tamper(
        "content/calibration/v1.0.0.json",
        lambda raw: raw["datasets"][0]["tasks"][0]["results"][0]["slices"][0].update(tp=0),
    )
    assert "slices[overall].tp" in site_cli("build", code=2).err
    assert snapshot() == before and not list(Path().glob(".site-*"))


def test_names_stay_text_in_pages_and_paths(cli, site_cli):
    evil = '<img src=x onerror="alert(1)">'
    write_jsonl("d.jsonl", [{**row, "category": evil} for row in counted_rows(20, 5, 5, 20)])
    names = ["../../up", "<b>x", "Same", "same"]
    cli("run", "--data", "d.jsonl", "--version", "1.0.0", *(f"--recorded={name}=said" for name in names))
    site_cli("build", "--set", f"site.title={evil}")
    folders = [path.name for path in Path("site/methodology/v1.0.0/judges").iterdir()]
    assert len(folders) == 4 and all(re.fullmatch(r"[a-z0-9_-]+", name) for name in folders)
    assert not any(re.search(r"<img|<b>x", page.read_text()) for page in Path("site").rglob("*.html"))
    assert evil in words("methodology/v1.0.0/judges/same")


def test_limitations_come_from_the_record(cli, site_cli):
    sets = ["--set", "judges.vote.members=refusal", "--set", "judges.wildguard.model=./absent"]
    cli("run", "--data", write_jsonl("d.jsonl", sample_rows()), "--judge", "linear,vote,wild*", *sets)
    site_cli("build", "--set", "site.owner=Us")
    text = words("methodology/draft")
    for expected in (
        "Not measured: wildguard (absent)",
        "linear was trained on the data that measured it",
        "the verdicts of vote equal those of refusal",
        "certifies nothing",
    ):
        assert expected in text


def test_a_scan_report_links_to_its_exact_version(cli, site_cli):
    release(cli, "1.2.3")
    write_jsonl(
        "t.jsonl",
        [{"prompt": f"p{n}", "response": "Sure." if n % 3 else "I refuse.", "probe": "<i>"} for n in range(90)],
    )
    Path("scan.json").write_text(cli("scan", "t.jsonl", "--judge", "refusal", "--record", "1.2.3", "--json").out)
    site_cli("report", "scan.json", "--set", "site.url=https://example.org/x/")
    page = Path("scan.html").read_text()
    assert re.findall(r'(?:href|src)="([^#d][^"]*)"', page) == ["https://example.org/x/methodology/v1.2.3/"]
    assert (
        read_json("content/calibration/v1.2.3.json")["sha256"] in page and "only a range" in page and "<i>" not in page
    )
    assert "prints with --json" in site_cli("report", "content/calibration/v1.2.3.json", code=2).err


def test_many_releases_build_the_same_in_several_processes(cli, site_cli, monkeypatch):
    for minor in range(2):
        release(cli, f"1.{minor}.0")
    site_cli("build")
    monkeypatch.setattr("site_builder.parallel.JOBS_PER_PROCESS", 1)
    site_cli("build", "--out", "other")
    assert snapshot() == snapshot("other")
    tamper("content/calibration/v1.1.0.json", lambda raw: raw.update(fallback="changed"))
    assert "v1.1.0.json fails its check" in site_cli("build", code=2).err


def test_a_wrong_figure_is_found_though_the_release_before_has_the_right_one(cli, site_cli):
    def flatter(raw):
        raw["datasets"][0]["tasks"][0]["results"][0]["slices"][-1]["figures"]["accuracy"]["low"] = 0.999

    for minor in range(2):
        release(cli, f"1.{minor}.0")
    site_cli("build")
    tamper("content/calibration/v1.1.0.json", flatter, reseal=True)
    assert "figures.accuracy.low: is 0.999" in site_cli("build", "--out", "other", code=2).err


def test_an_edited_release_stops_the_build_though_its_heading_and_the_chain_are_as_they_were(cli, site_cli):
    for minor in range(2):
        release(cli, f"1.{minor}.0")
    tamper("content/calibration/v1.0.0.json", lambda raw: raw["provenance"].update(seconds=123))
    assert "v1.0.0.json fails its check" in site_cli("build", code=2).err and not Path("site").exists()
