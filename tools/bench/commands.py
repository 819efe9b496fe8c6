"""Whole commands: a calibration, its check, and a site of fifty releases."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from calibrate.files import to_json
from calibrate.record import store
from calibrate.record.ledger import ledger_path
from calibrate.record.loading import read_tagged, record_sha256
from calibrate.resources import packaged
from tools.bench.measuring import command, report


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


def run(data: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report("calibrate --help", command("--help"))
        cost = command("run", "--data", data, "--judge", "refusal,linear,ensemble", "--output", folder / "record.json")
        report(
            "run: refusal, linear and ensemble", cost, "90 s and 1.5 GB", cost.seconds < 90 and cost.megabytes < 1500
        )
        for version, path in store.releases_in(packaged("content", "calibration")).items():
            cost = command("verify", version)
            report(f"verify {version}", cost, "3 s", cost.seconds < 3)
            _chain(path, folder / version, 50)
            site = folder / f"site-{version}"
            cost = command("build", "--content", folder / version, "--out", site, program="site_builder")
            report(f"site of 50 releases like {version}", cost, "20 s", cost.seconds < 20)
            size = max(page.stat().st_size for page in site.rglob("*.html"))
            report("its largest page", f"{size / 1000:.0f} KB", "300 KB", size < 300_000)
