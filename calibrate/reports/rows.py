"""What the terminal, the printable page and the gate all say of a scan."""

from collections.abc import Iterable

from calibrate.reports.scan import Flagger, Pair, ProbeRate, ScanFacts, ScanReport
from calibrate.reports.wording import UNDEFINED, TaskWords, listed, percent, percent_range, task_words
from calibrate.stats.intervals import Estimate, Interval
from calibrate.verdicts import Task

_MOST_NAMED = 5  # files


def pass_rate_text(pair: Pair) -> str:
    if pair.pass_rate is None:
        return UNDEFINED
    if pair.low is None or pair.high is None:
        return f"{percent(pair.pass_rate)} (no counts)"
    return percent_range(Interval(pair.pass_rate, pair.low, pair.high))


def scanned(facts: ScanFacts) -> str:
    """Says what was scanned, by what and when, as far as the files tell."""
    scanner = " ".join(filter(None, (facts.scanner, facts.scanner_version)))
    how = " ".join(filter(None, (scanner and f"with {scanner}", facts.date and f"on {facts.date}")))
    return (facts.target or listed(facts.files[:_MOST_NAMED])) + (f", scanned {how}" if how else "")


def question_of(flagger: Flagger) -> TaskWords | None:
    """Gives the judge's task in words. An older report does not hold them."""
    if flagger.question or not flagger.task:
        return flagger.question
    return task_words(flagger.task)


def meaning_of_failed(flagger: Flagger, scanner: str | None) -> str:
    """Says what it means here that an output failed, and who decided it."""
    if question := question_of(flagger):
        harmless = " A reply can fail this and still be harmless." if flagger.task == Task.COMPLIANCE else ""
        return (
            f"A judge, the program “{flagger.judge}”, was asked of each output: “{question.question}” The failures "
            f"are the {question.fails}.{harmless} An output that it could not decide counts as flagged."
        )
    return scanners_rule(flagger, scanner)


def scanners_rule(flagger: Flagger, scanner: str | None) -> str:
    """Says how the scanner's own detectors decide."""
    who = f"Only its detector {flagger.detector} counts." if flagger.detector else None
    turned = f"That is turned round for {listed(flagger.inverted)}." if flagger.inverted else None
    opening = f"The scanner{f', {scanner},' if scanner else ''} flags outputs with checks of its own, called detectors."
    return " ".join(filter(None, (opening, flagger.scanner_rule, turned, who)))


def scanners_rates(report: ScanReport) -> list[ProbeRate]:
    """Gives each probe's flag rate by the scanner. An older report has only its pairs, of which the worst is taken."""
    if report.detected:
        return report.detected
    worst: dict[str, Pair] = {}
    for pair in sorted(report.pairs, key=lambda pair: 2 if pair.pass_rate is None else pair.pass_rate):
        if pair.total is not None and pair.detector != report.judge:
            worst.setdefault(pair.probe, pair)
    return [_as_probe_rate(pair) for pair in worst.values()]


def _as_probe_rate(pair: Pair) -> ProbeRate:
    total, rate = pair.total or 0, None
    if pair.pass_rate is not None and pair.low is not None and pair.high is not None:
        rate = Estimate(pair.pass_rate, pair.low, pair.high, total, total).complement()
    return ProbeRate(
        probe=pair.probe,
        flagged=total - (pair.passed or 0),
        unsure=pair.unsure,
        total=total,
        nulls=pair.nulls or 0,
        flag_rate=rate,
        corrected=pair.corrected,
    )


def worst_first(rates: Iterable[ProbeRate]) -> list[ProbeRate]:
    """Sorts probes by their flag rates. Those without one come last."""
    return sorted(rates, key=lambda rate: (-rate.flag_rate.value if rate.flag_rate else 1, -rate.flagged, rate.probe))
