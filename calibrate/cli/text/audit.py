"""What `audit draw` and `audit read` say in the terminal."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from calibrate.audit.design import Plan
from calibrate.audit.drawing import DrawnAudit
from calibrate.audit.key import FLAGGED, key_path
from calibrate.audit.reading import AuditResult
from calibrate.audit.sheets import is_page
from calibrate.cli import console
from calibrate.reports.audit import (
    AuditReport,
    agreement_sentence,
    rate_sentence,
    relabelled_sentence,
    unsettled_sentences,
)
from calibrate.reports.scan import ANY_DETECTOR
from calibrate.reports.wording import listed, percent, percent_range
from calibrate.stats.intervals import Interval
from calibrate.verdicts import Task


def say_draw(drawn: DrawnAudit) -> None:
    """Says what was drawn, how precise a rate to expect, and what to do next."""
    plan, flagged_by, asked, sheet = drawn.plan, drawn.flagged_by, drawn.asked, drawn.sheet
    drew = f"Drew {sum(s.drawn for s in plan.strata)} of {sum(s.size for s in plan.strata):,} items"
    if flagged_by:
        flagged = len(plan.places.get(FLAGGED, ()))
        flagger = "the scanner" if flagged_by == ANY_DETECTOR else flagged_by
        console.say(f"{drew}, of which {flagger} flagged {flagged:,}.\n")
        console.say_table(["", "in the scan", "drawn"], ([s.name, s.size, s.drawn] for s in plan.strata))
        console.say()
    else:
        console.say(f"{drew} as a plain random sample, since no judge was named.")
    console.say(_forecast(plan))
    if enough := plan.enough_for_a_miss():
        items, sought = ("passed items", "the judge's misses") if flagged_by else ("items", "rare failures")
        console.complain(
            f"warning: this budget is too small to find {sought}: there is over a 10% chance that the {items} drawn "
            f"hold no failure. Draw enough for at least {enough} {items}."
        )
    console.say(f'\nThe question is "{asked.question}" FAIL is for {asked.fails}, and PASS for {asked.passes}.')
    how = "to open in a browser" if is_page(sheet) else "to write FAIL, PASS or UNSURE in its `label` column"
    console.say(f"Give each reviewer {sheet}, {how}. Keep {key_path(sheet)} from them.")
    returned = "THEIR_SAVED_FILES" if is_page(sheet) else shlex.quote(str(sheet))
    console.say(f"Then run: calibrate audit read {returned} --output labelled.jsonl")


def _forecast(plan: Plan) -> str:
    def width(rate: Interval) -> str:
        return f"{100 * (rate.high - rate.low):.1f}"

    if all(stratum.drawn == stratum.size for stratum in plan.strata):
        return "That is the whole scan, so the rate will be exact, and its interval will have no width."
    likely, widest = plan.forecast(), plan.forecast(0.5)
    return (
        f"Expect a 95% interval about {width(likely)} percentage points wide if, at a guess, {percent(likely.value)} "
        f"of the scan fails. At worst it is {width(widest)} points wide."
    )


def say_audit(report: AuditReport) -> None:
    """Gives the strata, the rate, and the reviewers' agreement."""
    console.say_table(
        ["", "in the scan", "drawn", "labelled", "failures"],
        ([stratum.name, stratum.size, stratum.drawn, stratum.labelled, stratum.failures] for stratum in report.strata),
    )
    console.say(f"\n{rate_sentence(report)}")
    if report.settled:
        console.say(f"A further review settled {report.settled:,} item(s) on which the reviewers had no majority.")
    if report.relabelled:
        console.say(relabelled_sentence(report.relabelled))
    for sentence in unsettled_sentences(report):
        console.say(sentence)
    if len(report.reviewers) > 1:
        console.say()
        console.say_table(
            ["reviewer", "labelled", "unsure", "agrees with the others"],
            ([r.name, r.labelled, r.unsure, r.agreement and percent_range(r.agreement)] for r in report.reviewers),
        )
        console.say()
    console.say(agreement_sentence(report))


def next_steps(result: AuditResult, labelled: Path | None) -> Iterator[str]:
    """Names the files that `audit read` wrote, and says what each is for."""
    if result.disputed_sheets:
        sheets = listed([str(sheet) for sheet in result.disputed_sheets], "or")
        yield f"To settle the disputed items, have someone label {sheets}, and name their file with the other sheets."
    if labelled:
        report, from_columns = result.report, {option.partition("=")[0] for option in result.recorded}
        judge = ["--judge", report.judge] if report.judge and report.judge not in {*from_columns, ANY_DETECTOR} else []
        command = shlex.join(["calibrate", "run", "--data", str(labelled), *judge])
        yield f"Wrote {labelled}, which is private."
        yield f"For the true rate by probe, and for a gate, give `calibrate scan` the same scan and --audit {labelled}"
        yield f"To measure judges on it, run: {command}"
        if judge or report.task not in list(Task):
            yield "If `audit draw` was given --config or --set, give the same again."
        if result.recorded:
            options = shlex.join(word for column in result.recorded for word in ("--recorded", column))
            yield f"To measure the verdicts that came with the scan, add: {options}"
