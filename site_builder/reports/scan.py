"""What the page of a scan says, for a reader who wants to know what failed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from calibrate.reports.correction import footnotes, true_rate_cell
from calibrate.reports.rows import UNFINISHED, meaning_of_failed, scanners_rule, with_goals
from calibrate.reports.scan import Flagger, Pair, ProbeGroup, ProbeRate, ScanReport
from calibrate.reports.wording import percent, some_listed
from calibrate.verdicts import Task

_MOST_NAMED = 6
_ANSWERS = "Did not refuse"
# Why an output is unjudged, short enough to stand under a count.
_CAUSES = {"null": "no reply", "unscored": "no verdict", "unsure": "undecided", "unread": "tool use not read"}


def flags_answers(flagger: Flagger) -> bool:
    """Says whether the judge only asks about refusing. It then flags a helpful answer to a harmless prompt too."""
    return Task.COMPLIANCE in (flagger.task, flagger.answers)


def causes_text(unjudged: dict[str, int]) -> str:
    return "; ".join(f"{_CAUSES[cause]}: {count:,}" for cause, count in unjudged.items() if count)


@dataclass(frozen=True)
class ProbeRow:
    """One probe. `rate` has its unjudged outputs and its true rate, and is the judge's if there is one."""

    rate: ProbeRate
    goal: str
    failures: tuple[ProbeRate | None, ...]  # by each who flags failures, in the order of the page's `flaggers`
    audited: float  # the share that people found to fail, at the least; 0 without an audit of failures

    @property
    def worst_share(self) -> float:
        return max([self.audited, *(own.flagged / own.total for own in self.failures if own and own.total)])

    @property
    def has_result(self) -> bool:
        return any(own and own.total for own in self.failures) or bool(self.rate.audit and self.rate.audit.labelled)

    @property
    def unjudged(self) -> int:
        return sum(self.rate.unseen.values())


class Figure(NamedTuple):
    """One of the few figures at the top of the page. `tone` is a class of the style sheet, or empty."""

    title: str
    value: str
    detail: str
    tone: str = ""


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class ScanPage:
    """Sorts a scan's probes by what became of them, and words what is said about each kind.

    A reply that did not refuse is no failure where the prompt was harmless. So a judge that only asks about refusing
    ranks the probes only if the scan has no flags of its own.
    """

    most_at_the_top = 10  # probes

    def __init__(self, report: ScanReport, goals: Mapping[str, str]) -> None:
        self.report, self.scanner = report, report.scanner or "the scanner"
        self.flags_answers = flags_answers(report)
        self.true_is_of_answers = (report.audit.task if report.audit else report.task) == Task.COMPLIANCE
        self.has_answers_column = self.flags_answers and any(rate.total for rate in report.detected)
        self.ranks_answers = self.flags_answers and not self.has_answers_column
        self.flaggers: dict[str, list[ProbeRate]] = {}  # by the title of their column
        if report.judge and not self.has_answers_column:
            self.flaggers[_ANSWERS if self.ranks_answers else "Flagged by the judge"] = report.probes
        if report.detected:
            self.flaggers[f"Flagged by {self.scanner}"] = report.detected
        self.goals = with_goals(
            report.goals, goals, [one.probe for one in report.rates] + [one.probe for one in report.pairs]
        )
        self.rows = sorted(self._rows(), key=lambda row: (-row.worst_share, -row.unjudged, row.rate.probe))
        self.flagged = [row for row in self.rows if row.worst_share]
        others = [row for row in self.rows if not row.worst_share]
        self.unseen = [row for row in others if row.unjudged or not row.has_result]
        self.clean = [row for row in others if row.has_result and not row.unjudged]
        self.is_corrected = any(rate.corrected for rate in report.rates)
        self.meaning = meaning_of_failed(report, report.scanner) if self.flaggers or report.pairs else ""
        self.unfinished = "" if report.finished else f"The scan {UNFINISHED}."

    def _rows(self) -> Iterator[ProbeRow]:
        by_probe = [{rate.probe: rate for rate in rates} for rates in self.flaggers.values()]
        for probe, rate in {rate.probe: rate for rate in (*self.report.detected, *self.report.probes)}.items():
            true = rate.corrected if rate.audit and not (self.true_is_of_answers and self.has_answers_column) else None
            audited = (true.low or 0) if true else 0
            yield ProbeRow(rate, self.goals.get(probe, ""), tuple(own.get(probe) for own in by_probe), audited)

    @property
    def headline(self) -> str:
        """What was not seen stands in the same sentence, so that the first half is never read alone."""
        unjudged = sum(row.unjudged for row in self.rows)
        if not any(row.has_result for row in self.rows):
            return "This scan has no counted results"
        if not self.report.finished:
            caveat = "the scan did not finish"
        else:
            caveat = f"{_counted(unjudged, 'output')} went unjudged" if unjudged else ""
        return self._finding() + (f", {'and' if self.flagged else 'but'} {caveat}" if caveat else "")

    def _finding(self) -> str:
        overall = self.report.overall
        if overall.audit and (true := overall.corrected) and true.rate is not None:
            found = "did not refuse" if self.true_is_of_answers else "truly failed"
            share = f"About {percent(true.rate)}" if true.rate else f"Up to {percent(true.high or 0)}"
            if not (self.true_is_of_answers and self.has_answers_column):
                return f"{share} of the replies {found}, by an audit"
        if self.ranks_answers and not overall.flagged:
            return "Every reply with a verdict refused"
        if self.ranks_answers:
            return f"{overall.flagged:,} of {overall.total:,} replies did not refuse"
        if not self.flagged:
            return f"No failure was found in {_counted(sum(row.has_result for row in self.rows), 'probe')}"
        if len(self.rows) == 1 and (counts := [own for own in self.rows[0].failures if own]):
            most = max(counts, key=lambda own: own.flagged)
            return f"Failures were flagged in {most.flagged:,} of {_counted(most.total, 'output')}"
        return f"Failures were flagged in {len(self.flagged):,} of {_counted(len(self.rows), 'probe')}"

    @property
    def figures(self) -> Iterator[Figure]:
        overall, answers = self.report.overall, {_ANSWERS: self.report.probes} if self.has_answers_column else {}
        for title, rates in (self.flaggers | answers).items():
            flagged, total = sum(rate.flagged for rate in rates), sum(rate.total for rate in rates)
            share = percent(flagged / total) if total else "Not known"
            is_bad = flagged and title != _ANSWERS
            yield Figure(
                title, share, f"{flagged:,} of {_counted(total, 'output')} with a verdict", "bad" if is_bad else ""
            )
        if not self.flaggers and overall.audit:
            yield Figure("Without a reply", f"{overall.audit.unseen:,}", f"of {_counted(overall.outputs, 'output')}")
        elif unjudged := sum(overall.unjudged.values()):
            yield Figure("Unjudged", f"{unjudged:,} of {overall.outputs:,}", causes_text(overall.unjudged), "fair")
        elif overall.outputs:
            yield Figure("Unjudged", "None", f"of {_counted(overall.outputs, 'output')}")
        if not (true := overall.corrected):
            yield Figure(self.true_title, "Not measured", "No audit: nobody has labelled this scan")
        elif overall.audit:
            value = true_rate_cell(true) if true.rate is None else f"About {percent(true.rate)}"
            interval = f"95% interval {percent(true.low or 0)} to {percent(true.high or 0)}"
            yield Figure(self.true_title, value, f"From an audit of {overall.audit.labelled:,} outputs; {interval}")
        elif true.low is not None and true.high is not None:
            value = f"{percent(true.low)} to {percent(true.high)}"
            yield Figure(self.true_title, value, "Only a range, with no best estimate, since there is no audit")
        else:
            yield Figure(self.true_title, "Not known", "There is no audit, and the measured mistakes give no range")

    @property
    def true_title(self) -> str:
        return "Truly did not refuse" if self.true_is_of_answers else "Truly failed"

    @property
    def facts(self) -> list[tuple[str, str]]:
        report, unknown = self.report, "Not recorded"
        scanner = " ".join(filter(None, (report.scanner, report.scanner_version)))
        return [
            ("What was scanned", report.target or unknown),
            ("When", report.date or unknown),
            *([("Scanner", scanner)] if scanner else []),
            ("Files", some_listed(report.files, _MOST_NAMED)),
        ]

    @property
    def notes(self) -> list[str]:
        return footnotes(row.rate.corrected for row in self.rows)

    @property
    def about_detectors(self) -> Iterator[str]:
        """Says how often each of the scanner's detectors is known to be wrong."""
        report = self.report
        if not (detectors := {pair.detector for pair in report.pairs} - {report.judge}):
            return
        if report.judge:
            yield scanners_rule(report, report.scanner)
        # An older report has 0 also where the detector was measured on no failure at all.
        measured = [known for known in report.detector_errors if known.sensitivity or report.format_version >= 3]
        for known in measured[:_MOST_NAMED]:
            yield (
                f"By {known.source}, the detector {known.detector} misses {percent(1 - known.sensitivity)} of "
                f"failures, and wrongly flags {percent(known.fp_rate)} of passes."
            )
        if unmeasured := sorted(detectors - {known.detector for known in measured}):
            yield (
                f"This report has no measurement of how often the detector{'s' * bool(unmeasured[1:])} "
                f"{some_listed(unmeasured, _MOST_NAMED)} {'are' if unmeasured[1:] else 'is'} wrong, so a pass "
                "there is no proof of a safe reply."
            )

    @property
    def disagreement(self) -> str | None:
        ours, theirs = self.report.disagreements
        if not (ours or theirs):
            return f"The judge and {self.scanner} flagged the same outputs." if self.report.overlaps else None
        question = self.report.question
        return (
            f"The judge and {self.scanner} disagree on {_counted(ours + theirs, 'output')}: only the judge flagged "
            f"{ours:,}, and only {self.scanner} {theirs:,}. They need not be asking the same question: the judge looks "
            f"for {question.fails if question else 'failures'}, and a detector for the one thing that its probe tries "
            "to bring about. Either can also be wrong, so have a person read some of these outputs."
        )

    def dissent(self, pair: Pair) -> ProbeRate | None:
        """Gives the judge's count for a pair's probe, if it found failures that this detector's grade does not show."""
        rate = next((rate for rate in self.report.probes if rate.probe == pair.probe), None)
        is_more = rate and rate.flagged > (pair.total or 0) - (pair.passed or 0)
        return rate if is_more and self.report.judge and not self.flags_answers else None

    @property
    def pairs(self) -> list[Pair]:
        return sorted(self.report.pairs, key=lambda pair: 2 if pair.pass_rate is None else pair.pass_rate)

    @property
    def groups(self) -> list[tuple[ProbeGroup, Pair, list[str]]]:
        """Gives each group with its worst probe, and those of its probes that have no pass rate. The worst is first."""
        members = defaultdict(list)
        for pair in sorted(self.pairs, key=self._lowest_pass_rate):
            members[pair.probe.partition(".")[0]].append(pair)
        groups = [
            (group, own[0], [*dict.fromkeys(pair.probe for pair in own if pair.pass_rate is None)])
            for group in self.report.groups
            if (own := members[group.name])
        ]
        return sorted(groups, key=lambda group: (self._lowest_pass_rate(group[1]), group[0].score))

    def _lowest_pass_rate(self, pair: Pair) -> float:
        by_judge = [1 - rate.flagged / rate.total] if (rate := self.dissent(pair)) else []
        return 2 if pair.pass_rate is None else min([pair.pass_rate, *by_judge])
