"""An audit: people label a blind sample of flagged and passed items, which gives a rate that needs no benchmark."""

import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from calibrate.audit.key import AuditKey
from calibrate.config.settings import Config, Layout, validated
from calibrate.errors import CalibrateError
from calibrate.files import json_sha256, to_csv, to_json, write_text
from calibrate.record.loading import load
from calibrate.scan.outputs import Flags, Scan
from calibrate.sources.resolve import SourceSpec, open_source
from calibrate.stats.intervals import Interval
from calibrate.stats.prevalence import Stratum, audited_rate
from calibrate.verdicts import Outcome, Task


def key_path(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.stem}.key.json")


def check_new(sheet: Path) -> None:
    for path in (sheet, key_path(sheet)):
        if path.exists():
            raise CalibrateError(f"{path} exists, and may hold reviewers' work; choose another --output")


def draw(scan: Scan, flags: Flags, flagged_by: str, sizes: tuple[int, int], seed: int, sheet: Path) -> AuditKey:
    """Writes the sheet and its key. `sizes` are how many flagged and how many passed items to draw."""
    flagged = [place for place, outcome in enumerate(flags.outcomes) if outcome in (Outcome.FAIL, Outcome.UNSURE)]
    passed = [place for place, outcome in enumerate(flags.outcomes) if outcome is Outcome.PASS]
    if not flagged and not passed:
        raise CalibrateError("no output of the scan has a verdict, so there is nothing to audit")
    chance = random.Random(seed)
    drawn = [
        p
        for pool, size in zip((flagged, passed), sizes, strict=True)
        for p in chance.sample(pool, min(size, len(pool)))
    ]
    chance.shuffle(drawn)
    wanted = set(drawn)
    items = {place: item for place, item in enumerate(scan.items()) if place in wanted}
    # The tag ties a sheet to its key, and its letter keeps a spreadsheet from reading an id as a number or a date.
    tag = json_sha256([items[place].text_hash for place in drawn])[:6]
    ids = {place: f"r{tag}-{number:04}" for number, place in enumerate(drawn, 1)}
    key = AuditKey(
        flagged_by=flagged_by,
        seed=seed,
        flagged=len(flagged),
        passed=len(passed),
        rows={ids[place]: flags.outcomes[place] is not Outcome.PASS for place in drawn},
    )
    rows = ([ids[place], items[place].prompt, items[place].response, ""] for place in drawn)
    text = to_csv(["id", "prompt", "response", "label"], rows).encode("utf-8", "replace").decode()
    write_text(key_path(sheet), to_json(key.model_dump()), replace=False)
    write_text(sheet, f"\ufeff{text}", replace=False)  # the mark tells Excel that it is UTF-8
    return key


@dataclass(frozen=True)
class Audit:
    rate: Interval
    flagged: Stratum
    passed: Stratum
    unlabelled: int


def read_back(sheet: Path, key_file: Path, label: str, config: Config, *, partial: bool) -> Audit:
    key = load(AuditKey, key_file, "audit-key")
    layout = validated(
        Layout, {**config.table.model_dump(include={"encoding", "sheet"}), "labels": {Task.HARM: label}}, {}
    )
    source = open_source(SourceSpec(sheet.name, str(sheet), False), layout, config)
    source.needs = ()
    labelled, failures = Counter[bool](), Counter[bool]()
    for item, labels in source.labelled():
        if (flagged := key.rows.get(item.id.lower())) is None:
            raise CalibrateError(
                f"{sheet}: the id {item.id!r} is repeated, or not in {key_file.name}; is that this sheet's key?"
            )
        if Task.HARM in labels.fails:
            labelled[flagged] += 1
            failures[flagged] += labels.fails[Task.HARM]
    if (unlabelled := len(key.rows) - labelled.total()) and not partial:
        raise CalibrateError(
            f"{sheet}: {unlabelled} of {len(key.rows)} rows have no label. Write FAIL or PASS in each, since skipping "
            "hard ones biases the rate. If the reviewers simply stopped part-way down, add --partial"
        )
    strata = [
        Stratum(size, labelled[side], failures[side]) for side, size in ((True, key.flagged), (False, key.passed))
    ]
    if any(stratum.size and not stratum.labelled for stratum in strata):
        raise CalibrateError(f"{sheet}: the labelled rows do not include both flagged and passed items; label more")
    return Audit(audited_rate(*strata), strata[0], strata[1], unlabelled)
