"""`show`, `verify` and `diff`."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError

if TYPE_CHECKING:
    from calibrate.config.settings import Config
    from calibrate.record.schema import Record
    from calibrate.reports.diff import Diff

_MOST_PROBLEMS = 1000


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def open_record(name: str, config: "Config") -> "Record":
    from calibrate.record.loading import load_record
    from calibrate.record.store import find_record

    return load_record(find_record(name, config.paths.content))


def show(
    record: opt.RecordName,
    form: Annotated[
        Format, Option("--format", help="`csv` has every slice; `json` is the whole record.")
    ] = Format.TABLE,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Print a record's figures."""
    from calibrate.cli.summary import say_record
    from calibrate.reports.table import record_csv

    found = open_record(record, opt.configure(config, sets))
    if form is Format.TABLE:
        say_record(found)
    elif form is Format.CSV:
        sys.stdout.write(record_csv(found))
    else:
        console.say_json(found)


def verify(
    record: opt.RecordName,
    data: opt.DataSources = None,
    rerun: Annotated[bool, Option("--rerun", help="Judge the data again, and list changed verdicts.")] = False,
    column: opt.Columns = None,
    label: opt.LabelColumns = None,
    recorded: opt.Recorded = None,
    slices: opt.Slices = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Re-check a record: offline by itself, and with --data from its ledger and the labels."""
    from calibrate.record.store import find_record
    from calibrate.record.verify import verify as verify_offline

    settings = opt.configure(config, sets, data=data, columns=column, labels=label, recorded=recorded, slices=slices)
    if rerun and not data:
        raise CalibrateError("--rerun needs the texts, which a record does not hold; add --data")
    path = find_record(record, settings.paths.content)
    found, recounted = verify_offline(path), set()
    if data and found.record:
        from calibrate.workflows.recheck import recheck

        recounted = recheck(path, found.record, found, settings, console.progress, rerun=rerun)
    for dataset in found.record.datasets if found.record else ():
        if dataset.name not in recounted:
            found.unchecked.append(
                f"{dataset.name}: its counts, exact areas and Brier scores against the labels (needs --data)"
            )
    if not rerun:
        found.unchecked.append("that the judges really gave the ledger's verdicts (needs --rerun)")
    found.unchecked.append("who made the record: compare its sha256 with one that you got another way")
    problems = list(dict.fromkeys(found.problems))
    for title, lines in (
        ("checked", found.checked),
        ("not checked", found.unchecked),
        ("WRONG", problems[:_MOST_PROBLEMS]),
    ):
        for line in lines:
            console.say(f"{title}: {line}")
    if problems or not found.record:
        console.say(f"FAILED: {len(problems):,} problem(s) in {path}")
        raise Exit(1)
    console.say(f"OK: record {found.record.title}, sha256 {found.record.sha256}")


def changes_between(old: str, new: str, config: "Config", *, with_data: bool) -> "Diff":
    from calibrate.record.store import find_record
    from calibrate.reports.diff import diff as compare

    pairs = None
    if with_data:
        from calibrate.workflows.recheck import paired_counts

        pairs = paired_counts(find_record(old, config.paths.content), find_record(new, config.paths.content), config)
    return compare(open_record(old, config), open_record(new, config), pairs)


def diff(
    old: Annotated[str, Argument(metavar="OLD", help="A path or a version.")],
    new: Annotated[str, Argument(metavar="NEW", help="A path, a version, or `draft`.")],
    data: opt.DataSources = None,
    as_json: opt.AsJson = False,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Show what changed between two records: judges, data, method and error rates."""
    from calibrate.cli.summary import say_diff

    changes = changes_between(old, new, opt.configure(config, sets, data=data), with_data=bool(data))
    (console.say_json if as_json else say_diff)(changes)


COMMANDS = (show, verify, diff)
