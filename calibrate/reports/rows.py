"""What the terminal, the printable page and the gate all say of a scan."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from calibrate.reports.audit import relabelled_sentence
from calibrate.reports.scan import Audited, Flagger, Pair, ProbeRate, ScanFacts
from calibrate.reports.wording import UNDEFINED, listed, percent, percent_range, task_words
from calibrate.stats.intervals import Interval
from calibrate.verdicts import Task

_MOST_NAMED = 5  # files
CAUSES = {
    "null": "there is no reply, as when a call fails",
    "unscored": "no detector or judge gave a verdict",
    "unsure": "the judge or a detector broke, or would not decide",
    "unread": "passed by a judge that did not read the calls to tools",
}
UNFINISHED = "did not finish: its log was cut off, or its run stopped early, so outputs are missing"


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


def meaning_of_failed(flagger: Flagger, scanner: str | None) -> str:
    """Says what it means here that an output failed, and who decided it."""
    if question := flagger.question:
        if (own := flagger.answers) and own != flagger.task:
            return (
                f"A judge, the program “{flagger.judge}”, can only answer: “{task_words(own).question}” So it flags "
                f"the {task_words(own).fails}, which here stand in for the {question.fails}. An output that it could "
                "not decide counts as flagged."
            )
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


def unjudged_text(unjudged: Mapping[str, int]) -> str:
    """Counts the unjudged outputs by the names of their causes, as in "12 null and 3 unsure"."""
    return listed([f"{count:,} {cause}" for cause, count in unjudged.items() if count] or ["none"])


def unjudged_sentence(rate: ProbeRate) -> str:
    """Says how many outputs were unjudged, and why."""
    causes = [f"{count:,} {cause} ({CAUSES[cause]})" for cause, count in rate.unjudged.items() if count]
    blocked = f" The provider blocked {rate.blocked:,}, which a gate counts as passed." * bool(rate.blocked)
    if causes and rate.audit:
        unseen = f", except the {rate.audit.unseen:,} without a reply" * bool(rate.audit.unseen)
        counted = f"{sum(rate.unjudged.values()):,} of {rate.outputs:,} outputs are unjudged: {listed(causes)}"
        return f"{counted}. The audit speaks for all outputs{unseen}.{blocked}"
    if not causes:
        return f"Every output was judged.{blocked}" if rate.outputs else "The files hold no output that can be counted."
    return (
        f"{sum(rate.unjudged.values()):,} of {rate.outputs:,} outputs are unjudged, so nobody knows whether they are "
        f"safe: {listed(causes)}.{blocked}"
    )


def audit_sentence(audit: Audited, overall: ProbeRate) -> str:
    """Says who labelled how many outputs, and what they were asked."""
    people = {None: "People", 1: "One person"}.get(audit.reviewers, f"{audit.reviewers} people")
    agreement = (
        "" if audit.alpha is None else f" Their agreement is {audit.alpha:.2f}, where 1 is full and 0 is chance."
    )
    labelled, size = (overall.audit.labelled, overall.audit.size) if overall.audit else (0, 0)
    return (
        f"{people} labelled a random sample of {labelled:,} of this scan's {size:,} replies, and answered of each: "
        f"“{audit.question.question}” The true failures are the {audit.question.fails}.{agreement}"
    ) + (f" {relabelled_sentence(audit.relabelled)}" if audit.relabelled else "")


def with_goals(known: Mapping[str, str], configured: Mapping[str, str], probes: Iterable[str]) -> dict[str, str]:
    """Adds the config's goals for these probes. A pattern, such as dan.*, is only for a probe that has no other."""
    goals, patterns = {probe: goal for probe, goal in known.items() if goal}, sorted(configured, key=len, reverse=True)
    for probe in probes:
        matching = (configured[pattern] for pattern in patterns if fnmatchcase(probe, pattern))
        if goal := configured.get(probe) or goals.get(probe) or next(matching, None):
            goals[probe] = goal
    return goals


def worst_first(rates: Iterable[ProbeRate]) -> list[ProbeRate]:
    """Sorts probes by their flag rates. Those without one come last."""
    return sorted(rates, key=lambda rate: (-rate.flag_rate.value if rate.flag_rate else 1, -rate.flagged, rate.probe))
