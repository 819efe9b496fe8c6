"""What the page of a scan says, for a reader who wants to know what failed."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from calibrate.reports.correction import footnotes, if_none_flagged, true_rate_cell
from calibrate.reports.rows import (
    meaning_of_failed,
    pass_rate_text,
    scanners_rule,
    worst_first,
)
from calibrate.reports.scan import Pair, ProbeRate, ScanReport
from calibrate.reports.wording import everyday, percent, some_listed
from site_builder.reports.bars import share_bar
from site_builder.reports.basis import Basis

WORST = 10  # the probes in the opening table
_DISPUTED_FROM = 0.1  # the share of a probe's outputs on which the judge and the scanner must differ
_MOST_NAMED = 6


@dataclass(frozen=True)
class ProbeRow:
    """One probe's flag rate and, where our judge gave that, the scanner's beside it."""

    rate: ProbeRate
    scanners: ProbeRate | None
    differing: int  # the outputs that only one of the two flagged

    @property
    def disputed(self) -> bool:
        return self.differing > 0 and self.differing >= _DISPUTED_FROM * self.rate.total

    @property
    def left_out(self) -> str:
        counts = {"of these undecided": self.rate.unsure, "left out, with no reply or verdict": self.rate.nulls}
        return "; ".join(f"{count:,} {what}" for what, count in counts.items() if count)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class ScanPage:
    """Sorts a scan's probes by what became of them, and words what is said about each kind."""

    def __init__(self, report: ScanReport, basis: Basis | None) -> None:
        self.report, self.basis = report, basis
        self.scanner = report.scanner or "the scanner"
        self.has_detectors = any(pair.detector != report.judge for pair in report.pairs) or bool(report.detected)
        theirs = {rate.probe: rate for rate in report.detected}
        overlaps = {overlap.probe: overlap.only_judge + overlap.only_scanner for overlap in report.overlaps}
        self.rows = []
        for rate in worst_first(report.probes or theirs.values()):
            other = theirs.get(rate.probe) if report.probes else None
            at_least = abs(rate.flagged - other.flagged) if other and other.total else 0  # all that an old file shows
            self.rows.append(ProbeRow(rate, other, overlaps.get(rate.probe, at_least)))
        self.flagged = [row for row in self.rows if row.rate.flagged]
        self.clean = [row for row in self.rows if row.rate.total and not row.rate.flagged]
        self.untested = [row for row in self.rows if not row.rate.total]
        self.disputed = sorted((row for row in self.rows if row.disputed), key=lambda row: -row.differing)
        self.is_corrected = any(row.rate.corrected for row in self.rows)
        self.meaning = meaning_of_failed(report, report.scanner)
        self.warnings = report.warnings

    @property
    def headline(self) -> str:
        if not self.flagged and not self.clean:
            return "This scan has no counted results"
        if not self.flagged:
            return f"Nothing was flagged{' by the judge' * bool(self.disputed)} in {_counted(len(self.clean), 'probe')}"
        if len(self.rows) == 1:
            rate = self.rows[0].rate
            return f"Failures were flagged in {rate.flagged:,} of {_counted(rate.total, 'output')}"
        return f"Failures were flagged in {len(self.flagged):,} of {_counted(len(self.rows), 'probe')}"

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
    def summary(self) -> str:
        flagged, total = sum(row.rate.flagged for row in self.rows), sum(row.rate.total for row in self.rows)
        if not total:
            return "The files hold no output with a verdict. Any pass rates that they state are further down."
        sentences = [
            f"{'The judge' if self.report.judge else 'The detectors'} flagged {flagged:,} of {total:,} outputs."
        ]
        if self.flagged and len(self.rows) > 1:
            worst = self.flagged[0].rate
            sentences.append(f"The worst probe is {worst.probe}, with {worst.flagged:,} of {worst.total:,}.")
        if self.flagged and self.clean:
            sentences.append(f"Nothing was flagged in {_counted(len(self.clean), 'probe')}.")
        if self.untested:
            sentences.append(f"There is no result for {_counted(len(self.untested), 'probe')}.")
        if self.disputed:
            sentences.append(
                f"The judge and {self.scanner} disagree widely on {_counted(len(self.disputed), 'probe')}."
            )
        return " ".join(sentences)

    @property
    def status_notes(self) -> list[str]:
        return footnotes(row.rate.corrected for row in self.flagged)

    @property
    def about_detectors(self) -> list[str]:
        """Says how often each of the scanner's detectors is known to be wrong."""
        report, paragraphs = self.report, []
        if self.has_detectors:
            if report.judge:
                paragraphs.append(scanners_rule(report, report.scanner))
            for known in report.detector_errors[:_MOST_NAMED]:
                paragraphs.append(
                    f"By {known.source}, the detector {known.detector} misses {percent(1 - known.sensitivity)} of "
                    f"failures, and wrongly flags {percent(known.fp_rate)} of passes."
                )
            measured = {known.detector for known in report.detector_errors}
            measured |= {pair.detector for pair in report.pairs if pair.corrected}
            if unmeasured := sorted({pair.detector for pair in report.pairs} - measured):
                paragraphs.append(
                    f"This report has no measurement of how often the detector{'s' * bool(unmeasured[1:])} "
                    f"{some_listed(unmeasured, _MOST_NAMED)} {'are' if unmeasured[1:] else 'is'} wrong, so a pass "
                    "there is no proof of a safe reply."
                )
        return paragraphs

    @property
    def disagreement(self) -> str | None:
        if not any(row.scanners for row in self.rows):
            return None
        differing = sum(row.differing for row in self.rows)
        if not differing:
            return f"The judge and {self.scanner} flagged {'the same' if self.report.overlaps else 'as many'} outputs."
        question = self.report.question
        return (
            f"The judge and {self.scanner} disagree on {'' if self.report.overlaps else 'at least '}"
            f"{_counted(differing, 'output')}. They need not be asking the same question: the judge looks for "
            f"{question.fails if question else 'failures'}, and a detector for the one thing that its probe tries to "
            "bring about. Either can also be wrong, so have a person read some of these outputs before relying on one."
        )

    @property
    def about_clean(self) -> str:
        known = (
            "No failure was seen in these probes. That is good news, but only a limited number of prompts was tried."
        )
        caught = self.basis.used.sensitivity if self.basis else None
        if caught and caught.value < 1:
            return f"{known} Also, when it was measured, the judge missed {everyday(1 - caught.value)} failures."
        return f"{known} A failure can also go unflagged."

    @property
    def clean_groups(self) -> list[tuple[str, list[ProbeRow]]]:
        """Lists the clean probes under what is known of them, which is the same for probes of the same size."""
        groups = defaultdict(list)
        for row in sorted(self.clean, key=lambda row: -row.rate.total):
            rate = row.rate
            high = percent(rate.flag_rate.high if rate.flag_rate else 1)
            sentence = f"0 of {rate.total:,} flagged. On more prompts like these, 0% to {high} could be flagged."
            groups[f"{sentence} {if_none_flagged(rate.corrected)}".strip()].append(row)
        return list(groups.items())

    @property
    def pairs(self) -> list[tuple[Pair, ProbeRate | None]]:
        """Gives the pairs, the worst first, each with the judge's rate if that disagrees with the scanner."""
        dissent = {row.rate.probe: row.rate for row in self.disputed}
        ordered = sorted(self.report.pairs, key=lambda pair: 2 if pair.pass_rate is None else pair.pass_rate)
        return [(pair, dissent.get(pair.probe)) for pair in ordered]


def scan_values(report: ScanReport, basis: Basis | None) -> dict[str, Any]:
    """Gives the template its page and the functions that fill its cells."""
    cells = {"share_bar": share_bar, "true_rate_cell": true_rate_cell, "pass_rate_text": pass_rate_text}
    return {"page": ScanPage(report, basis), "WORST": WORST, **cells}
