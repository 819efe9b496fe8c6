"""Opens a scan: a source of items like any other, with the scanner's logs behind it unless it is a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calibrate.config.settings import OPTIONS, Config, Layout
from calibrate.errors import CalibrateError, suggest
from calibrate.sources.formats.tables import find_files
from calibrate.sources.resolve import open_sources
from calibrate.sources.scanners.as_source import source_of
from calibrate.sources.scanners.logs import Logs
from calibrate.sources.scanners.readers import SCANNERS, open_logs
from calibrate.sources.source import Source


@dataclass(frozen=True)
class Scan:
    """The outputs that a user has named, without labels."""

    source: Source
    paths: list[Path]
    logs: Logs | None = None
    adds_up_targets: bool = False
    for_pairing: bool = False  # with another scan, so its tally keeps the outputs' ids
    for_audit: bool = False  # so its tally has a fingerprint

    def check_choices(self) -> None:
        """Raises, after a pass, if the logs mix targets, or lack a target or a detector that the user named."""
        if not (logs := self.logs):
            return
        target, targets = logs.target, logs.targets
        if target and target not in targets:
            raise CalibrateError(f"--target: the scan has no target {target!r}. {suggest(target, targets)}")
        if len(targets) > 1 and not (target or self.adds_up_targets):
            raise CalibrateError(
                f"the scan has {len(targets)} different targets ({', '.join(map(repr, targets[:20]))}), and one rate "
                "would describe none of them. Choose one with --target NAME, or add them up with --all-targets"
            )
        logs.require_detectors(logs.inverted, "--invert")

    def needs_a_judge(self) -> CalibrateError:
        """Words the error for a scan that has no verdicts of its own."""
        if self.logs:
            return CalibrateError(f"{self.paths[0]} holds no scores, so it needs --judge NAME, such as --judge refusal")
        return CalibrateError(
            f"{self.paths[0]} is not a log of {SCANNERS}. If it is a table of prompts and responses, it has no "
            "detectors, so it needs --judge NAME, or --recorded for a column of verdicts"
        )


def open_scan(
    texts: Sequence[str],
    config: Config,
    target: str | None = None,
    all_targets: bool = False,
    needs: tuple[str, ...] = ("prompt", "response"),
) -> Scan:
    """Opens the files that the user named, without reading them. `needs` are the texts that a table must have."""
    places = [entry.path if (entry := config.datasets.get(text)) else text for text in texts]
    paths = list({path.resolve(): path for place in places for path in find_files(place)}.values())
    if target and all_targets:
        raise CalibrateError("give --target or --all-targets, not both")
    if shards := open_logs(paths):
        logs, paths = Logs(shards, config.scan.invert, target), [shard.file.path for shard in shards]
        return Scan(source_of(logs, "the scan", paths, Layout(), config), paths, logs, all_targets)
    if target:
        raise CalibrateError(f"--target: {paths[0]} is a table, and only a scanner's log names its targets")
    if config.origins.get(("scan", "invert")) == OPTIONS:  # a config file may serve logs and tables alike
        raise CalibrateError(f"--invert: {paths[0]} is a table, which has no detectors; name the sides in --recorded")
    (table,) = open_sources([",".join(texts)], config)
    return Scan(replace(table, needs=needs), paths)
