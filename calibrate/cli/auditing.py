"""`audit draw` and `audit read`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.cli.scanning import ScanFiles, judge_name, open_lineup
from calibrate.errors import CalibrateError

audit = typer.Typer(help="Get a scan's true rate from reviewers, without a benchmark.", no_args_is_help=True)


@audit.command("draw")
def draw_audit(
    files: ScanFiles,
    output: Annotated[Path, Option(metavar="SHEET", help="The CSV sheet for the reviewers.")],
    flagged: Annotated[int, Option(metavar="N", min=1, help="How many flagged items to draw.")] = 50,
    passed: Annotated[int, Option(metavar="N", min=1, help="How many passed items to draw.")] = 100,
    judge: opt.OneJudge = None,
    task: opt.TaskChoice = None,
    detector: Annotated[str | None, Option(metavar="NAME", help="Go by this garak detector; by default any.")] = None,
    seed: Annotated[int | None, Option(help="By default run.seed.")] = None,
    column: opt.Columns = None,
    recorded: opt.Recorded = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Draw a blind, shuffled sample of flagged and passed items."""
    from calibrate.audit.sheets import check_new, draw, key_path
    from calibrate.scan.outputs import Scan, default_task, flags_by_detector, flags_by_judge

    settings = opt.configure(config, sets, columns=column, recorded=recorded)
    name, opened = judge_name(judge, recorded), Scan.open(files, settings)
    check_new(output)
    if name and detector:
        raise CalibrateError("give --judge or --detector, not both")
    if name:
        with open_lineup(settings) as lineup:
            flags = flags_by_judge(opened, lineup, name, task or default_task(lineup, name, None))
    else:
        flags = flags_by_detector(opened, detector)
    flagged_by = name or detector or "any detector"
    key = draw(opened, flags, flagged_by, (flagged, passed), settings.run.seed if seed is None else seed, output)
    console.say(
        f"Drew {len(key.rows)} of {key.flagged + key.passed:,} items, of which {flagged_by} flagged {key.flagged:,}."
    )
    console.say(
        f"Give the reviewers {output}, to write FAIL or PASS in its `label` column. Keep {key_path(output)} from them."
    )
    console.say(f"Then run: calibrate audit read {output}")


@audit.command("read")
def read_audit(
    sheet: Annotated[Path, Argument(metavar="SHEET", help="The filled sheet, as CSV or xlsx.")],
    key: Annotated[Path | None, Option(metavar="FILE", help="By default SHEET's name with .key.json.")] = None,
    label: Annotated[str, Option(metavar="COLUMN[:FAIL[/PASS]]", help="The reviewers' column.")] = "label",
    partial: Annotated[bool, Option("--partial", help="Go on although some rows have no label.")] = False,
    as_json: opt.AsJson = False,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Read a filled sheet, and give the scan's failure rate."""
    from calibrate.audit.sheets import key_path, read_back
    from calibrate.reports.wording import percent_range

    found = read_back(sheet, key or key_path(sheet), label, opt.configure(config, sets), partial=partial)
    if as_json:
        counts = {"flagged": asdict(found.flagged), "passed": asdict(found.passed), "unlabelled": found.unlabelled}
        console.say_json(
            {"format_version": 1, "rate": found.rate.value, "low": found.rate.low, "high": found.rate.high, **counts}
        )
        return
    strata = (("flagged", found.flagged), ("passed", found.passed))
    console.say_table(["", "in the scan", "labelled", "failures"], ([name, *asdict(s).values()] for name, s in strata))
    console.say(f"\nThe scan's failure rate is {percent_range(found.rate)}, by the reviewers' labels.")
    if found.unlabelled:
        console.say(
            f"{found.unlabelled} rows have no label. The rate is biased if they were skipped for their content."
        )


COMMANDS = ()
