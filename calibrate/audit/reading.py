"""`audit read` from start to end: read the sheets, agree on labels, write what follows from them, and report."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from calibrate.audit.consensus import Consensus, audit_report, reach_consensus
from calibrate.audit.key import AuditKey, Original, Question, audit_name, find_key, load_key
from calibrate.audit.labelled import LABELLED_FILE, labelled_rows, originals_from_sheets, write_labelled
from calibrate.audit.reviews import (
    ReturnedSheet,
    check_ids,
    check_texts,
    notes_in,
    read_sheet,
    reviews_in,
    without_copies,
)
from calibrate.audit.sheets import text_columns, write_settling_sheet
from calibrate.config.settings import Config, Layout, validated
from calibrate.errors import CalibrateError
from calibrate.files.writing import check_output
from calibrate.reports.audit import AuditReport
from calibrate.reports.wording import listed, task_words
from calibrate.verdicts import Task, TaskName

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AuditResult:
    """The report, the sheets that were written for settling disputes, and the scan's columns of verdicts."""

    report: AuditReport
    disputed_sheets: list[Path]
    recorded: list[str]  # as values of --recorded


def reviewers_question(task: TaskName, config: Config) -> Question:
    """Words a task for the reviewers."""
    defined = config.tasks.get(config.require_task(task, "--task"))
    return Question(task=task, **asdict(task_words(task, defined)))


def read_audit(
    paths: Sequence[Path],
    config: Config,
    *,
    key_file: Path | None = None,
    labels: Sequence[str] = (),
    task: TaskName | None = None,
    partial: bool = False,
    output: Path | None = None,
) -> AuditResult:
    """Reads the reviewers' sheets. It writes a sheet of any disputed items, and the labelled file if one is named."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise CalibrateError("one sheet is named twice, and would count as two reviewers; name each once")
    label_columns = [validated(Layout, {"labels": {Task.HARM: text}}, {}).labels[Task.HARM] for text in labels]
    sheets = [read_sheet(path, label_columns, config.table) for path in paths]
    distinct = without_copies(paths)
    sheets = [sheet for sheet in sheets if sheet.path in distinct]
    key_file = key_file or find_key(paths, next(iter(sheets[0].rows)))
    key = load_key(key_file)
    drawn = text_columns(key.shown_items())
    for sheet in sheets:
        check_ids(sheet, key, key_file)
        check_texts(sheet, drawn if key.originals else {})
    if output:
        check_output(output, LABELLED_FILE, [*paths, key_file])
    asked = _question_asked(key, task, config, matters=output is not None)

    disputed_name = f"{audit_name(key_file)}.disputed"
    consensus = reach_consensus(key, reviews_in(sheets, label_columns, disputed_name))
    if (unlabelled := len(key.rows) - len(consensus.labels)) and not partial:
        raise CalibrateError(
            f"{listed([str(path) for path in paths])}: {unlabelled} of {len(key.rows)} rows have no "
            "label. Write FAIL, PASS or UNSURE in each, since skipping hard ones biases the rate. If the reviewers "
            "simply stopped part-way down, add --partial"
        )
    has_page = key_file.with_name(f"{audit_name(key_file)}.html").exists()
    names = [paths[0].with_name(disputed_name + suffix) for suffix in ([".csv", ".html"] if has_page else [".csv"])]
    disputed_sheets = _write_disputed(names, key, asked, consensus, sheets)

    remedy = f"settle the items of {disputed_sheets[0]}, and name it too" if disputed_sheets else "label more"
    report = audit_report(key, asked, consensus, remedy)
    if output:
        rows = labelled_rows(key, key.originals or originals_from_sheets(key, sheets), consensus, report)
        write_labelled(output, list(rows), [*paths, key_file])
    return AuditResult(report, disputed_sheets, key.recorded)


def _question_asked(key: AuditKey, task: TaskName | None, config: Config, *, matters: bool) -> Question:
    """Finds what the reviewers were asked. For a key of format 1 it is a guess, which is said where it `matters`."""
    if key.asked:
        if task and task != key.asked.task:
            raise CalibrateError(
                f"this audit was drawn and labelled for {key.asked.task}, not {task}; leave --task out"
            )
        return key.asked
    if not task:
        task = Task.COMPLIANCE if key.flagged_by == "refusal" else Task.HARM  # as its draw chose by default
        if matters:
            log.warning("this audit's key does not say what was labelled; if it was not %s, add --task", task)
    return reviewers_question(task, config)


def _write_disputed(
    names: Sequence[Path], key: AuditKey, asked: Question, consensus: Consensus, sheets: Sequence[ReturnedSheet]
) -> list[Path]:
    if not consensus.disputed:
        return []
    try:
        originals: Mapping[str, Original] = key.originals or originals_from_sheets(key, sheets)
        disputed = {row_id: originals[row_id].item(key.shown) for row_id in consensus.disputed}
        return [write_settling_sheet(name, disputed, asked, notes_in(sheets)) for name in names]
    except CalibrateError as error:  # the rate is still worth having
        log.warning("no sheet of the disputed items was written: %s", error)
        return []
