"""The command `verify`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError

if TYPE_CHECKING:
    from calibrate.record.findings import Findings


log = logging.getLogger(__name__)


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
