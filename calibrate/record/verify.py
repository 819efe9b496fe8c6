"""Checks a record offline: its schema, its hashes, and every figure against the stored counts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from calibrate.files.contents import file_sha256, json_sha256
from calibrate.record import store
from calibrate.record.consistency import contradictions
from calibrate.record.derive import IMPOSSIBLE_COUNTS, rederived
from calibrate.record.findings import TOLERANCE, Findings, differences, step_name
from calibrate.record.ledger import ledger_path
from calibrate.record.loading import read_tagged, record_sha256, strictly
from calibrate.record.methods import METHODS, MethodRules
from calibrate.record.schema import Audit, Census, Dataset, Record, TaskResult
from calibrate.record.upgrades import upgraded
from calibrate.stats.intervals import CONFIDENCE


def _named_path(stored: Any, location: tuple[int | str, ...]) -> str:
    path = ""
    for part in location:
        try:
            stored = stored[part]
        except (KeyError, IndexError, TypeError):
            stored = None
        path += step_name(stored, part) if isinstance(part, int) else f".{part}"
    return path.lstrip(".")


def verify(path: Path) -> Findings:
    """Makes every check that needs only the record and its ledger. chain.py checks its place among the releases."""
    stored, findings = read_tagged(path, "record"), Findings()
    if (actual := record_sha256(stored)) != stored.get("sha256"):
        findings.problems.append(f"sha256: is {stored.get('sha256')}, but the record's content has the hash {actual}")
    try:
        record = findings.record = strictly(Record, upgraded(stored))
    except ValidationError as error:
        findings.problems += [f"{_named_path(stored, fault['loc'])}: {fault['msg']}" for fault in error.errors()]
        findings.unchecked.append("the figures and the other hashes, since the record does not fit the schema")
        return findings
    findings.checked.append("the schema, and the hashes of the record, its prose and each judge's settings")
    _check_header(record, path, findings)
    check_ledger(record.ledger_sha256, path, findings, "ledger_sha256")
    _check_figures(record, findings)
    return findings


def _check_header(record: Record, path: Path, findings: Findings) -> None:
    if record.prose:
        findings.problems += differences(record.prose.sha256, json_sha256(record.prose.sections), "prose.sha256")
    if record.version and (record.fallback or not record.prose):
        findings.problems.append("version: a release has frozen prose and never falls back on the sample")
    if path.name.startswith("v") and (named := store.parse_version(path.stem)):
        findings.problems += differences(record.version, named, "version")
    for judge in record.judges:
        field_name = f"judges[{judge.name}].settings_sha256"
        findings.problems += differences(judge.settings_sha256, json_sha256(judge.settings), field_name)
    findings.problems += differences(record.method.confidence, CONFIDENCE, "method.confidence")


def check_ledger(sha256: str | None, path: Path, findings: Findings, field_name: str) -> None:
    """Checks that the ledger beside a record's file has the hash that the record states."""
    if (ledger := ledger_path(path)).is_file():
        findings.problems += differences(sha256, file_sha256(ledger), field_name)
        findings.checked.append(f"the hash of the ledger, {ledger.name}")
    else:
        findings.unchecked.append(f"the ledger: {ledger.name} is not beside the record")


def _check_figures(record: Record, findings: Findings) -> None:
    if not (rules := METHODS.get(record.method.version)):
        findings.problems.append(f"method.version: is {record.method.version}, which needs a newer judge-calibration")
        return
    for dataset in record.datasets:
        findings.problems += contradictions(record, dataset)
        for task in dataset.tasks:
            findings.problems += _wrong_figures(rules, task, f"datasets[{dataset.name}].tasks[{task.task}]")
    findings.checked.append(
        f"every figure, interval and p-value against the stored counts, within {TOLERANCE:g}, "
        f"by method version {rules.version}"
    )


def _wrong_figures(rules: MethodRules, task: TaskResult, path: str) -> list[str]:
    try:
        expected = rederived(rules, task)
    except IMPOSSIBLE_COUNTS:
        return [f"{path}: its counts are impossible, so no figure follows from them"]
    if expected == task:
        return []
    return list(differences(task.model_dump(mode="json"), expected.model_dump(mode="json"), path))


def recount_differences(
    dataset: Dataset, census: Census, audit: Audit | None, tasks: Sequence[TaskResult], *, with_previous: bool
) -> list[str]:
    """Names each field of a data set that differs from what was counted again from its labels and the ledger.

    Without the release before, `with_previous` is False, and the tests against that release are passed over.
    """
    # A slice's name says as much as its key, which format 1 did not store.
    without_keys = {"__all__": {"slices": {"__all__": {"key"}}}}
    skipped: dict[str, Any] = {"results": without_keys} | ({} if with_previous else {"against_previous": True})

    def counted(census: Census, audit: Audit | None, tasks: Sequence[TaskResult]) -> dict[str, Any]:
        return {
            # Only cross-fitting counts these two.
            "census": census.model_dump(mode="json", exclude={"near_duplicates", "links_passed_over"}),
            "audit": audit and audit.model_dump(mode="json", exclude={"not_weighted", "warnings"}),
            "tasks": [task.model_dump(mode="json", exclude=skipped) for task in tasks],
        }

    stored = counted(dataset.census, dataset.audit, dataset.tasks)
    return list(differences(stored, counted(census, audit, tasks), f"datasets[{dataset.name}]"))
