"""A calibration from start to end: open the data, judge it, tally, and save the record."""

import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from calibrate.config.privacy import publishable
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError, Unavailable
from calibrate.record import store
from calibrate.record.schema import METHOD_VERSION, Link, Method, Record
from calibrate.sources.resolve import open_sources
from calibrate.sources.source import Source
from calibrate.stats.intervals import CONFIDENCE
from calibrate.workflows.choice import choose_judges
from calibrate.workflows.items import Progress, no_progress
from calibrate.workflows.measurement import measure_sources
from calibrate.workflows.provenance import provenance
from calibrate.workflows.release import Release

log = logging.getLogger(__name__)


def calibrate(
    config: Config,
    *,
    recorded: Sequence[str] = (),
    version: str | None = None,
    output: Path | None = None,
    progress: Progress = no_progress,
) -> tuple[Path, Record, Mapping[str, str]]:
    """Returns where the record was saved, the record, and the named judges that could not run."""
    started, content = time.perf_counter(), config.paths.content
    path = output or (store.release_path(content, version) if version else store.draft_path(content))
    store.check_writable(path, version)
    previous = _previous_release(path.parent if version else content / "calibration", version)
    prose = store.current_prose(content) if version else None
    sources, fallback = _open_data(config, is_release=version is not None)
    entries, selection = choose_judges(config, sources, recorded)
    found = measure_sources(config, sources, entries, selection, previous, progress, may_download=not fallback)
    link = previous and previous.record.version and Link(version=previous.record.version, sha256=previous.record.sha256)
    made_by = provenance(found.workers, time.perf_counter() - started)

    def make_record(ledger_sha256: str) -> Record:
        return Record(
            format="judge-calibration/record",
            format_version=1,
            version=version,
            sha256="0" * 64,
            ledger_sha256=ledger_sha256,
            previous=link or None,
            fallback=fallback,
            method=Method(version=METHOD_VERSION, confidence=CONFIDENCE, folds=config.run.folds, seed=config.run.seed),
            provenance=made_by,
            prose=prose,
            judges=found.judges,
            datasets=found.datasets,
        )

    return path, store.save(path, found.sheets, make_record), found.failures


def _previous_release(folder: Path, version: str | None) -> Release | None:
    releases = store.releases_in(folder)
    earlier = [name for name in releases if not version or store.version_key(name) < store.version_key(version)]
    return Release.load(releases[earlier[-1]]) if earlier else None


def _open_data(config: Config, *, is_release: bool) -> tuple[list[Source], str | None]:
    """The sources, and why the sample stands in for WildGuardTest if it does."""
    try:
        return open_sources(config.run.data or ["wildguardtest"], config), None
    except Unavailable as error:
        if config.run.data:
            raise
        if is_release:
            raise CalibrateError(f"{error}. A release never falls back on the sample") from None
        log.warning("%s", error)
        log.warning("Running on the built-in SAMPLE instead. Its figures say nothing of how good a judge is.")
        return open_sources(["sample"], config), f"WildGuardTest could not be loaded: {publishable(str(error))}."
