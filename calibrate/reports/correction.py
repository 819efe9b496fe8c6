"""All that is said of a corrected rate: in the terminal, the JSON, a gate, a report's page and the calculator."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace

from calibrate.record.schema import OVERALL, Record
from calibrate.reports.lookup import Figures
from calibrate.reports.scan import Calibration, Corrected
from calibrate.reports.wording import TaskWords, percent, percent_range
from calibrate.stats.intervals import Interval
from calibrate.stats.prevalence import Correction, Status, correct

ASSUMPTION = (
    "This assumes that the judge errs on the scan as it did on the labelled data. No interval covers a breach of "
    "that; an audit of this scan removes the assumption."
)


@dataclass(frozen=True)
class Wording:
    """The words for one status of a correction. `_filled` and templates/calculator.js fill the names in braces."""

    sentence: str
    cell: str  # the same for a table, always with the whole interval
    as_counts: str = ""  # what the calculator adds to the sentence
    footnote: str = ""  # under a table that has such a cell
    why_no_bound: str = ""  # for a gate
    if_too_many: str = ""  # in place of the sentence, where the judge flagged more than it can catch


_ONLY_A_RANGE = Wording(
    sentence="Between {low} and {high} truly {found} (95% interval). There is no single estimate, since the judge "
    "found ",
    cell="From {low} to {high}",
    as_counts="That is between {low_count} and {high_count} of {total}.",
    footnote="Where it gives only a range, more outputs were flagged than even a probe that always failed would be "
    "expected to give, or fewer than false alarms alone would.",
)
_FLAG_RATE = "The judge found {flag_rate}, which allows a rate of {flag_low} to {flag_high}."
WORDINGS: dict[Status, Wording] = {
    "estimate": Wording(
        sentence="About {rate} truly {found} (95% interval {low} to {high}).",
        cell="About {rate} ({low} to {high})",
        as_counts="That is about {rate_count} of {total}, and probably between {low_count} and {high_count}.",
    ),
    "upper_bound": replace(_ONLY_A_RANGE, sentence=_ONLY_A_RANGE.sentence + "fewer than its errors alone would give."),
    "lower_bound": replace(_ONLY_A_RANGE, sentence=_ONLY_A_RANGE.sentence + "more than it would if all had {found}."),
    "does_not_fit": Wording(
        sentence=_FLAG_RATE + " That is less than its errors alone would give if none had {found}, so it is not "
        "corrected. The judge may still have missed some.",
        if_too_many=_FLAG_RATE + " That is more than it would find if all had {found}, so it is not corrected.",
        cell="Not corrected",
        footnote="“Not corrected” means that the count is far outside what those mistakes could give, so they must "
        "be different on this probe; go by the share flagged.",
        why_no_bound="the count does not fit the judge's measured errors",
    ),
    "uninformative": Wording(
        sentence="No rate: the calibration is too small or too weak to show that the judge beats guessing.",
        cell="Not known",
        footnote="“Not known” means that too little is known of those mistakes to allow for them.",
        why_no_bound="too little is known of the judge's errors",
    ),
}


def corrected(
    flag_rate: Interval, sensitivity: Interval | None, fp_rate: Interval | None, found: str = "failed"
) -> Corrected:
    """Corrects a flag rate, and explains the result. `found` is what the judge looks for, as a verb."""
    result = correct(flag_rate, sensitivity, fp_rate)
    words, is_too_many = WORDINGS[result.status], sensitivity and flag_rate.value > sensitivity.value
    sentence = words.if_too_many if is_too_many and words.if_too_many else words.sentence
    flagged = {"flag_rate": flag_rate.value, "flag_low": flag_rate.low, "flag_high": flag_rate.high}
    explanation = _filled(sentence, result, found=found, **{name: percent(share) for name, share in flagged.items()})
    return Corrected(**asdict(result), explanation=explanation)


def _shares(result: Correction | Corrected) -> dict[str, float]:
    shares = {"rate": result.rate, "low": result.low, "high": result.high}
    return {name: share for name, share in shares.items() if share is not None}


def _filled(text: str, result: Correction | Corrected, **more: str) -> str:
    return text.format(**{name: percent(share) for name, share in _shares(result).items()}, **more)


def with_counts(result: Corrected, total: int) -> str:
    """Gives the explanation, and then the same as numbers of items."""
    counts = {f"{name}_count": f"{int(share * total + 0.5):,}" for name, share in _shares(result).items()}
    return f"{result.explanation} {WORDINGS[result.status].as_counts.format(**counts, total=f'{total:,}')}".strip()


def calculator_wordings() -> dict[Status, dict[str, str]]:
    """Gives the calculator's script the texts with which it does as `corrected` and `with_counts` do."""
    parts = ("sentence", "if_too_many", "as_counts")
    return {status: {part: getattr(words, part) for part in parts} for status, words in WORDINGS.items()}


def true_rate_cell(result: Corrected | None, flagged: int) -> str:
    """Words a correction for a table."""
    if not result:
        return WORDINGS["uninformative"].cell
    if result.status == "does_not_fit" and not flagged:
        return "None seen"
    return _filled(WORDINGS[result.status].cell, result)


def footnotes(results: Iterable[Corrected | None]) -> list[str]:
    """Explains the cells of a table that are no plain estimate."""
    statuses = {result.status for result in results if result}
    return list(dict.fromkeys(w.footnote for status, w in WORDINGS.items() if status in statuses and w.footnote))


def if_none_flagged(result: Corrected | None) -> str:
    """Says how much could still fail in a probe without a flag. It is empty where that is not known."""
    if not result or result.high is None:
        return ""
    return _filled("Allowing for mistakes in flagging, {low} to {high} could truly fail.", result)


def errors_sentence(used: Calibration, question: TaskWords | None) -> str:
    """Says how often the judge was wrong when it was measured."""

    def share_of(figure: Interval | None, kind: str) -> str:
        return f"{percent_range(figure) if figure else 'an unknown share'} of the {kind}"

    fails, passes = (question.fails, question.passes) if question else ("failures", "passes")
    misses = used.sensitivity.complement() if used.sensitivity else None
    part = "" if used.slice == OVERALL else f" (the part {used.slice})"
    return (
        f"The judge “{used.judge}” was measured against the labels of {used.dataset}{part}. There it missed "
        f"{share_of(misses, fails)}, and wrongly flagged {share_of(used.fp_rate, passes)}."
    )


def caveats(record: Record, measured: Figures, task: str) -> Iterator[str]:
    """Gives the reasons to trust a correction by these figures less."""
    judge, dataset = measured.result.judge, measured.dataset
    yield from record.incomplete
    if dataset.origin.kind == "sample":
        yield "These figures are from the built-in sample, so the result is only a demonstration."
    if measured.result.off_label:
        yield f"{judge} was built for another question than {task}, and was scored on this one anyway."
    if (run := dataset.run(judge)) and run.fitting == "cross_fitted":
        yield f"{judge} learnt from data like {dataset.name}, so it may do worse on other data."
    if measured.slice.weighted:
        yield "These figures come from an audit, and are weighted to stand for the whole audited scan."
