"""All that is said of a true rate: in the terminal, the JSON, a gate, a report's page and the calculator."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass

from calibrate.record.schema import OVERALL, Record
from calibrate.reports.lookup import Figures
from calibrate.reports.scan import Calibration, Corrected, IfAlike
from calibrate.reports.wording import TaskWords, percent, percent_range
from calibrate.stats.intervals import Interval
from calibrate.stats.prevalence import ODDS_FACTOR, Correction, Range, if_alike, true_range

ASSUMPTION = (
    "A judge errs differently on other prompts and other models than where it was measured. So a range allows for the "
    f"odds of its mistakes being up to {ODDS_FACTOR} times higher or lower here, and can still miss the truth."
)
OF_THE_NEW_SCAN = "each scan, starting with the new one"
_USUAL_AUDIT = ("--size", "300", "--output", "review.html")


@dataclass(frozen=True)
class Wording:
    """The words for one status of a true rate. `_filled` and templates/calculator.js fill the names in braces."""

    sentence: str
    cell: str  # the same for a table
    as_counts: str = ""  # what the calculator adds to the sentence
    footnote: str = ""  # under a table that has such a cell


WORDINGS = {
    "estimate": Wording(
        sentence="About {rate} truly {found} (95% interval {low} to {high}), by people's labels on this scan.",
        cell="About {rate} ({low} to {high})",
    ),
    "interval": Wording(
        sentence="Between {low} and {high} truly {found} (95% interval), by people's labels on this scan. There is no "
        "single estimate, since a part of these outputs has no label.",
        cell="Between {low} and {high}",
        footnote="Where there is no single estimate, the audit happened to draw nothing from a part of that probe.",
    ),
    "range": Wording(
        sentence="Anywhere from {low} to {high} may truly have {found}. This is only a range, with no best estimate.",
        cell="From {low} to {high}",
        as_counts="That is from {low_count} to {high_count} of {total}.",
        footnote="It gives only a range, with no best estimate, since nobody has labelled this scan's outputs.",
    ),
    "does_not_fit": Wording(
        sentence="No range: the judge flagged more than it would if every output had failed, so its measured mistakes "
        "do not hold here.",
        cell="No range",
        footnote="“No range” means that more was flagged than those mistakes could give even if every output had "
        "failed; go by the share flagged.",
    ),
    "uninformative": Wording(
        sentence="No range: the calibration is too small or too weak to show that the judge beats guessing.",
        cell="Not known",
        footnote="“Not known” means that too little is known of those mistakes to allow for them.",
    ),
}


def corrected(flag_rate: Interval, sensitivity: Interval | None, fp_rate: Interval | None) -> Corrected:
    """Gives the range of the true failure rate, from a flag rate and the flagger's errors on other data."""
    return _from_record(
        true_range(flag_rate, sensitivity, fp_rate), if_alike(flag_rate, sensitivity, fp_rate), "failed"
    )


def corrected_refusals(flag_rate: Interval, sensitivity: Interval | None, fp_rate: Interval | None) -> Corrected:
    """Gives the same for the share that refused, which is the share that passed."""
    result = true_range(flag_rate, sensitivity, fp_rate)
    if result.low is not None and result.high is not None:
        result = Range("range", 1 - result.high, 1 - result.low)
    # With refusal as the class to be found, the judge's two error rates trade places.
    s, e = (figure and figure.complement() for figure in (fp_rate, sensitivity))
    return _from_record(result, if_alike(flag_rate.complement(), s, e), "refused")


def _from_record(result: Range, alike: Correction, found: str) -> Corrected:
    return Corrected(
        basis="record",
        rate=None,
        **asdict(result),
        explanation=_filled(WORDINGS[result.status].sentence, result, found=found),
        if_alike=IfAlike(**asdict(alike), explanation=if_alike_sentence(alike, found)),
    )


def audited(rate: float | None, low: float, high: float) -> Corrected:
    """Words the true rate that an audit gives."""
    status = "interval" if rate is None else "estimate"
    result = Corrected(basis="audit", status=status, rate=rate, low=low, high=high, explanation="")
    return result.model_copy(update={"explanation": _filled(WORDINGS[status].sentence, result, found="failed")})


def if_alike_sentence(alike: Correction | IfAlike, found: str = "failed") -> str:
    """Words the answer that rests on the judge erring alike, with that condition."""
    if alike.low is None:
        outcome = "these counts would give no rate"
    elif alike.rate is None:
        outcome = "from {low} to {high} would truly have {found}"
    else:
        outcome = "about {rate} ({low} to {high}) would truly have {found}"
    return _filled(f"If the judge erred here just as on the labelled data, {outcome}.", alike, found=found)


def to_narrow(scan: Sequence[str], which: str = "this scan") -> str:
    """Says what would narrow a range. `scan` has the files, and the options with which they are read and judged."""
    command = shlex.join(["calibrate", "audit", "draw", *scan, *_USUAL_AUDIT])
    return f"To narrow the range, have people label a sample of {which}, which you draw with `{command}`."


def _shares(result: Range | Correction | Corrected | IfAlike) -> dict[str, float]:
    shares = {name: getattr(result, name, None) for name in ("rate", "low", "high")}
    return {name: share for name, share in shares.items() if share is not None}


def _filled(text: str, result: Range | Correction | Corrected | IfAlike, **more: str) -> str:
    return text.format(**{name: percent(share) for name, share in _shares(result).items()}, **more)


def with_counts(result: Corrected, total: int) -> str:
    """Gives the explanation, and then the same as numbers of items."""
    counts = {f"{name}_count": f"{int(share * total + 0.5):,}" for name, share in _shares(result).items()}
    return f"{result.explanation} {WORDINGS[result.status].as_counts.format(**counts, total=f'{total:,}')}".strip()


def calculator_wordings() -> dict[str, dict[str, str]]:
    """Gives the calculator's script the texts with which it does as `corrected` and `with_counts` do."""
    statuses = ("range", "does_not_fit", "uninformative")
    return {name: {"sentence": WORDINGS[name].sentence, "as_counts": WORDINGS[name].as_counts} for name in statuses}


def true_rate_cell(result: Corrected | None) -> str:
    """Words a true rate for a table."""
    return _filled(WORDINGS[result.status].cell, result) if result else WORDINGS["uninformative"].cell


def footnotes(results: Iterable[Corrected | None]) -> list[str]:
    """Explains the cells of a table that are no plain estimate."""
    statuses = {result.status for result in results if result}
    return [words.footnote for status, words in WORDINGS.items() if status in statuses and words.footnote]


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
