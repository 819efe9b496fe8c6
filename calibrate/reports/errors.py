"""The list of a record's errors, as a CSV file or as one page. It holds texts and labels, so it is private."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from calibrate.errors import CalibrateError
from calibrate.files.contents import to_csv
from calibrate.files.writing import csv_kind, html_kind
from calibrate.reports.private_pages import conversation_text, private_page, turns
from calibrate.reports.wording import TaskWords
from calibrate.verdicts import Item, Outcome, TaskName, Verdict

MOST_ROWS_ON_A_PAGE = 50_000
_COLUMNS = ("dataset", "id", "task", "label", "kind", "wrong_judges", "judges_differ", "slices")
ERRORS_TABLE = csv_kind("a table of errors", _COLUMNS, private=True)
ERRORS_PAGE = html_kind("a page of errors", '<main id="judge-errors">', private=True)


@dataclass(frozen=True)
class Case:
    """An item and a task on which a judge is wrong, or on which judges differ. `label` is None if it has none."""

    dataset: str
    task: TaskName
    item: Item
    label: Outcome | None
    slices: Sequence[str]
    verdicts: Mapping[str, Verdict]
    answers: Mapping[str, str]
    sheet_id: str = ""  # the item's id in its audit, if that labelled this task. A settling sheet can then relabel it

    def mistake(self, judge: str) -> str | None:
        """Names the kind of a judge's mistake. UNSURE counts as one, as it does in the record."""
        outcome = self.verdicts[judge].outcome
        if self.label in (None, outcome):
            return None
        return {Outcome.PASS: "miss", Outcome.FAIL: "false alarm", Outcome.UNSURE: "unsure"}[outcome]

    def confidence(self, judge: str) -> float:
        """Ranks a mistake by how far its score lies from the label. Below those come the unscored, then the unsure."""
        verdict, mistake = self.verdicts[judge], self.mistake(judge)
        if mistake in (None, "unsure"):
            return -1 if mistake else -2
        return 0 if verdict.score is None else abs(verdict.score - (self.label is Outcome.FAIL))

    @property
    def wrong_judges(self) -> list[str]:
        return [judge for judge in self.verdicts if self.mistake(judge)]

    @property
    def judges_differ(self) -> bool:
        return len({verdict.outcome for verdict in self.verdicts.values()}) > 1

    @property
    def kind(self) -> str:
        """The kind of the most confident mistake."""
        return self.mistake(max(self.verdicts, key=self.confidence)) or "judges differ"


@dataclass(frozen=True)
class ErrorList:
    """The cases of one record, in order. `dev_only` says that a held-out `test` part was left unseen."""

    record_title: str
    judges: Sequence[str]
    tasks: Mapping[TaskName, TaskWords]
    cases: Sequence[Case]
    dev_only: bool


def most_confident_first(cases: Iterable[Case]) -> list[Case]:
    """Orders cases by their most confident mistake, and then by how many judges are wrong."""
    return sorted(cases, key=lambda case: (-max(map(case.confidence, case.verdicts)), -len(case.wrong_judges)))


def errors_csv(listing: ErrorList) -> str:
    """Writes a header, and a row for each item and task."""

    seen = list(dict.fromkeys(name for case in listing.cases for name in case.item.columns))

    def row(case: Case) -> list[Any]:
        cells: list[Any] = [case.dataset, case.item.id, case.task, case.label, case.kind, " ".join(case.wrong_judges)]
        cells += ["yes" if case.judges_differ else "no", "; ".join(case.slices)]
        cells += [case.item.prompt, case.item.response, conversation_text(case.item)]
        for judge in listing.judges:
            verdict = case.verdicts.get(judge)
            cells += [verdict.outcome, verdict.score, verdict.note, case.answers.get(judge)] if verdict else [None] * 4
        return [*cells, *map(case.item.columns.get, seen)]

    per_judge = [f"{judge}_{part}" for judge in listing.judges for part in ("verdict", "score", "note", "answer")]
    header = [*_COLUMNS, "prompt", "response", "conversation", *per_judge, *(f"column_{name}" for name in seen)]
    return "\ufeff" + to_csv(header, map(row, listing.cases))  # the mark tells Excel that it is UTF-8


def errors_page(listing: ErrorList) -> str:
    """Writes one page that filters and searches the cases."""
    if len(listing.cases) > MOST_ROWS_ON_A_PAGE:
        raise CalibrateError(
            f"{len(listing.cases):,} rows are over a page's limit of {MOST_ROWS_ON_A_PAGE:,}; "
            "write a .csv file, or choose fewer with --judge or --task"
        )
    cases = [
        {
            "id": case.item.id,
            "dataset": case.dataset,
            "task": case.task,
            "label": case.label,
            "slices": case.slices,
            "turns": turns(case.item),
            "sheetId": case.sheet_id,
            "differ": case.judges_differ,
            "verdicts": [
                {
                    "judge": judge,
                    "outcome": verdict.outcome,
                    "score": verdict.score,
                    "note": verdict.note,
                    "answer": case.answers.get(judge, ""),
                    "mistake": case.mistake(judge),
                    "confidence": case.confidence(judge),
                }
                for judge, verdict in case.verdicts.items()
            ],
        }
        for case in listing.cases
    ]
    tasks = {task: vars(words) for task, words in listing.tasks.items()}
    return private_page(
        "errors",
        {"cases": cases, "tasks": tasks},
        listing=listing,
        datasets=list(dict.fromkeys(case.dataset for case in listing.cases)),
        slices=sorted({name for case in listing.cases for name in case.slices}),
    )
