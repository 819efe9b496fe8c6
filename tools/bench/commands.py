"""Whole commands: a calibration, its check, and a site of fifty releases."""

import shutil
from pathlib import Path
from typing import Any

from calibrate.files.contents import to_json
from calibrate.record import store
from calibrate.record.ledger import ledger_path
from calibrate.record.loading import read_tagged, record_sha256
from calibrate.resources import packaged
from tools.bench.measuring import Bench, report


def _chain(record: Path, content: Path, count: int) -> None:
    """Writes copies of one record as a chain of releases."""
    raw: dict[str, Any] = {**read_tagged(record, "record"), "previous": None}
    for minor in range(1, count + 1):
        raw["version"] = f"0.{minor}.0"
        raw["sha256"] = record_sha256(raw)
        path = store.release_path(content, raw["version"])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(to_json(raw, indent=0), encoding="utf-8")
        shutil.copyfile(ledger_path(record), ledger_path(path))
        raw["previous"] = {"version": raw["version"], "sha256": raw["sha256"]}


def run(bench: Bench) -> None:
    bench.command("calibrate --help", "--help")
    options = ("--data", bench.data, "--judge", "refusal,linear,ensemble", "--output", bench.out / "record.json")
    bench.command("run: refusal, linear and ensemble", "run", *options, seconds=90, megabytes=1500)
    for version, path in store.releases_in(packaged("content", "calibration")).items():
        bench.command(f"verify {version}", "verify", path, seconds=3)
        _chain(path, content := bench.scratch / version, count := bench.size(50))
        build = ("build", "--content", content, "--out", bench.out / "site")
        bench.command(f"site of {count} releases like {version}", *build, program="site_builder", seconds=20)
        size = max(page.stat().st_size for page in bench.out.rglob("*.html"))
        report("  its largest page", f"{size / 1000:.0f} KB", "300 KB", size < 300_000)
