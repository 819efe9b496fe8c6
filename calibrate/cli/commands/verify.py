"""The command `verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from calibrate.cli import console
from calibrate.cli import options as opt

if TYPE_CHECKING:
    from calibrate.record.findings import Findings


_MOST_PROBLEMS = 1000


def verify(
    record: opt.RecordName,
    data: opt.DataSources = None,
    rerun: Annotated[bool, Option("--rerun", help="Judge the data again, and list changed verdicts.")] = False,
    signers: Annotated[
        Path | None, Option(metavar="FILE", help="Require a signature by a key in this allowed-signers file.")
    ] = None,
    column: opt.Columns = None,
    label: opt.LabelColumns = None,
    recorded: opt.Recorded = None,
    slices: opt.Slices = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Check that a record is unaltered and adds up. With --data, count it again from the labels."""
    from calibrate.record.store import find_record
    from calibrate.workflows.verify import verify as check

    settings = opt.configure(config, sets, data=data, columns=column, labels=label, recorded=recorded, slices=slices)
    path = find_record(record, settings.paths.content)
    _say_findings(path, check(path, settings, console.progress, signers=signers, with_data=bool(data), rerun=rerun))


def _say_findings(path: Path, findings: "Findings") -> None:
    from calibrate.files import file_sha256

    problems = list(dict.fromkeys(findings.problems))
    parts = {"checked": findings.checked, "not checked": findings.unchecked, "WRONG": problems[:_MOST_PROBLEMS]}
    for title, lines in parts.items():
        for line in dict.fromkeys(lines):
            console.say(f"{title}: {line}")
    if problems or not findings.record:
        console.say(f"FAILED: {len(problems):,} problem(s) in {path}")
        raise Exit(1)
    console.say(f"The file's hash, as sha256sum gives it, is {file_sha256(path)}. The one below is of its content.")
    console.say(f"OK: record {findings.record.title}, sha256 {findings.record.sha256}")
