"""The commands that read a record: `show`, `verify`, `sign` and `diff`."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError

if TYPE_CHECKING:
    from calibrate.config.settings import Config
    from calibrate.record.findings import Findings
    from calibrate.record.schema import Record
    from calibrate.reports.diff import Diff

log = logging.getLogger(__name__)

_MOST_PROBLEMS = 1000


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def open_record(name: str, config: "Config") -> "Record":
    """Loads the record that a command's argument names."""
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
    from calibrate.record.loading import load_record
    from calibrate.record.store import find_record
    from calibrate.reports.table import record_csv

    path = find_record(record, opt.configure(config, sets).paths.content)
    loaded = load_record(path)
    if form is Format.TABLE:
        say_record(loaded)
    elif form is Format.CSV:
        console.say_file(record_csv(loaded).encode(errors="backslashreplace"))
    else:
        console.say_file(path.read_bytes())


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
    """Re-check a record: offline by itself, and with --data from its ledger and the labels."""
    from calibrate.record.store import find_record

    settings = opt.configure(config, sets, data=data, columns=column, labels=label, recorded=recorded, slices=slices)
    if rerun and not data:
        raise CalibrateError("--rerun needs the texts, which a record does not hold; add --data")
    path = find_record(record, settings.paths.content)
    findings, recounted = _check_offline(path), set()
    _check_signature(path, signers, findings)
    if data and findings.record:
        from calibrate.workflows.recheck import recheck

        recounted = recheck(path, findings.record, findings, settings, console.progress, rerun=rerun)
    for dataset in findings.record.datasets if findings.record else ():
        if dataset.name not in recounted:
            findings.unchecked.append(
                f"{dataset.name}: its counts, exact areas and Brier scores against the labels"
                f"{', and a rerun of its judges' if rerun else ''} (needs --data)"
            )
    if not rerun:
        findings.unchecked.append("that the judges really gave the ledger's verdicts (needs --rerun)")
    _say_findings(path, findings)


def _check_offline(path: Path) -> "Findings":
    """Checks the record itself, and its place among the releases beside it."""
    from calibrate.files import RepeatedKey
    from calibrate.record.chain import chain_faults
    from calibrate.record.findings import Findings
    from calibrate.record.verify import verify as verify_record

    try:
        findings = verify_record(path)
    except RepeatedKey as error:
        return Findings(problems=[str(error)], unchecked=["the rest, since the record can be read in two ways"])
    if findings.record and (version := findings.record.version):
        for fault in chain_faults(path.parent, also=path):
            if fault.fails(version):
                findings.problems.append(fault.text)
            else:
                log.warning("among the releases beside this one, %s", fault.text)
    return findings


def _check_signature(path: Path, signers: Path | None, findings: "Findings") -> None:
    from calibrate.record.signature import BadSignature, check_signer, signature_path

    if signers:
        try:
            name, signature = check_signer(path, signers)
            findings.checked.append(f"the signature: by {name}, with {signature.key_type} key {signature.fingerprint}")
        except BadSignature as error:
            findings.problems.append(f"signature: {error}")
    elif signature_path(path).exists():
        findings.unchecked.append(f"who made the record: its signature, {signature_path(path).name} (needs --signers)")
    else:
        findings.unchecked.append("who made the record: compare its sha256 with one that you got another way")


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


def sign(
    record: opt.RecordName,
    key: Annotated[Path, Option(metavar="FILE", help="An OpenSSH private key, or a public one that ssh-agent holds.")],
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Sign a record with an SSH key, so that others can check who stands behind it."""
    from calibrate.record import signature, store
    from calibrate.record.verify import verify as verify_record

    content = opt.configure(config, sets).paths.content
    path = store.find_record(record, content)
    if store.is_packaged(path, content) and not Path(record).is_file():
        raise CalibrateError(f"{content} has no release {record} to sign; set paths.content, or give the record's path")
    if problems := verify_record(path).problems:
        raise CalibrateError(f"{path} fails its check, so it was not signed ({problems[0]}); run `calibrate verify`")
    signed = signature.sign(path, key.expanduser())
    console.say(f"Wrote {signed.path}, signed with the {signed.key_type} key {signed.fingerprint}.")
    console.say(f"Anyone can check it with: {signature.verify_command(path.name)}")


def changes_between(old: str, new: str, config: "Config", *, with_data: bool) -> "Diff":
    """Compares two records. With their data at hand, it pairs their verdicts item by item."""
    from calibrate.record.loading import load_record
    from calibrate.record.store import find_record
    from calibrate.reports.diff import diff as compare

    old_path, new_path = (find_record(name, config.paths.content) for name in (old, new))
    pairs = None
    if with_data:
        from calibrate.workflows.recheck import paired_counts

        pairs = paired_counts(old_path, new_path, config)
    return compare(load_record(old_path), load_record(new_path), pairs)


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
