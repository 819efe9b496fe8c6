"""A corrected rate, and the figures that it rests on, as text for the terminal."""

from calibrate.cli.console import say
from calibrate.reports.scan import Calibration, Corrected, Question
from calibrate.reports.wording import percent_range


def say_calibration(used: Calibration, question: Question | None = None) -> None:
    """Says which figures a correction rests on, and what weakens them."""
    fails, passes = (question.fails, question.passes) if question else ("failures", "passes")
    say(
        f"Calibration: {used.judge} on {used.dataset}, {used.task}, {used.slice}. It flagged "
        f"{percent_range(used.sensitivity)} of {fails} and {percent_range(used.fp_rate)} of {passes}."
    )
    packaged = ", as packaged with judge-calibration" if used.packaged else ""
    say(f"Record {f'v{used.version}' if used.version else 'draft'}{packaged}, sha256 {used.sha256}")
    for erratum in used.errata:
        say(f"Erratum of {erratum.date}: {' '.join(erratum.text.split())}")
    for line in (*used.caveats, used.assumption):
        say(line)


def corrected_text(result: Corrected | None) -> str | None:
    return f"{result.status}: {result.explanation}" if result else None
