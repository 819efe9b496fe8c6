"""`calibrate verify` from start to end: the record itself, its signature, and then its counts against the data."""

from pathlib import Path
from typing import TYPE_CHECKING

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.files.contents import RepeatedKey
from calibrate.record.chain import check_chain
from calibrate.record.findings import Findings
from calibrate.record.signature import BadSignature, check_signer, signature_path
from calibrate.record.verify import verify as verify_record

if TYPE_CHECKING:
    from calibrate.lineup.items import Progress


def verify(
    path: Path,
    config: Config,
    progress: "Progress",
    *,
    signers: Path | None,
    with_data: bool,
    rerun: bool,
    sample: int | None = None,
) -> Findings:
    """Says what is wrong with a record, what was checked, and what could not be. The data is that in `run.data`."""
    if sample and not rerun:
        raise CalibrateError("--sample says how many items to judge again; add --rerun")
    if rerun and not with_data:
        raise CalibrateError("--rerun needs the texts, which a record does not hold; add --data")
    findings, recounted = check_offline(path), set()
    _check_signature(path, signers, findings)
    if with_data and findings.record:
        from calibrate.workflows.recheck.recount import recount  # slow to import, and only this needs it

        recounted = recount(path, findings.record, findings, config, progress, rerun=rerun, sample=sample)
    for dataset in findings.record.datasets if findings.record else ():
        if dataset.name not in recounted:
            findings.unchecked.append(
                f"{dataset.name}: its counts, exact areas and Brier scores against the labels"
                f"{', and a rerun of its judges' if rerun else ''} (needs --data)"
            )
    if sample:
        findings.unchecked.append("the verdicts outside the sample, and those on rewrites (leave out --sample)")
    elif not rerun:
        findings.unchecked.append("that the judges really gave the ledger's verdicts (needs --rerun)")
    return findings


def check_offline(path: Path) -> Findings:
    """Checks the record itself, and its place among the releases beside it."""
    try:
        findings = verify_record(path)
    except RepeatedKey as error:
        return Findings(problems=[str(error)], unchecked=["the rest, since the record can be read in two ways"])
    if findings.record:
        check_chain(findings.record, path, findings)
    return findings


def _check_signature(path: Path, signers: Path | None, findings: Findings) -> None:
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
