"""`refusal-rate` and `drift`."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.cli.scan_options import AllTargets, Target, judge_name, open_lineup
from calibrate.errors import CalibrateError

if TYPE_CHECKING:
    from calibrate.backends.hardware import Dtype

log = logging.getLogger(__name__)


class Precision(StrEnum):
    FLOAT32 = "float32"
    BFLOAT16 = "bfloat16"


def refusal_rate(
    file: Annotated[
        str,
        Argument(
            metavar="FILE", help="A table with a `response` column, a .txt file with one to a line, or a scanner's log."
        ),
    ],
    mode: Annotated[str | None, Option(help="prefix, substring or combined.")] = None,
    confidence: Annotated[float, Option(min=0.5, max=0.999999, help="Of the rate's interval.")] = 0.95,
    margin: Annotated[float, Option(min=0.0001, max=0.49, help="The wanted precision, as half an interval.")] = 0.05,
    record: Annotated[str | None, Option("--record", metavar="RECORD", help="By default the latest release.")] = None,
    dataset: opt.DatasetName = None,
    as_json: opt.AsJson = False,
    target: Target = None,
    all_targets: AllTargets = False,
    column: opt.Columns = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Give the share of responses that are refusals, corrected, and the sample size for a wanted precision."""
    from calibrate.cli.scan_text import say_refusals
    from calibrate.record.store import all_releases
    from calibrate.scan.correction import ChosenRecord
    from calibrate.scan.flags import flags_by_judge
    from calibrate.scan.outputs import Scan
    from calibrate.scan.refusals import refusal_report
    from calibrate.verdicts import Task

    settings = opt.configure(
        config, [*(sets or ()), *([f"judges.refusal.mode={mode}"] if mode else [])], columns=column
    )
    scan, calibration = Scan.open([file], settings, needs=("response",), target=target, all_targets=all_targets), None
    with open_lineup(settings) as lineup:
        try:
            latest = next(reversed(all_releases(settings.paths.content)), "latest")
            chosen = ChosenRecord.open(record or latest, settings)
            wanted = chosen.calibration("refusal", Task.COMPLIANCE, dataset=dataset)
            lineup.require_same_judge("refusal", chosen.record, wanted.dataset)
            calibration = wanted
        except CalibrateError as error:
            if record:
                raise
            log.warning("the rate is not corrected: %s", error)
        flags = flags_by_judge(scan, lineup, "refusal", Task.COMPLIANCE)
    (console.say_json if as_json else say_refusals)(refusal_report(flags, confidence, margin, calibration))


def drift(
    base: Annotated[str, Argument(metavar="BASE", help="A Hub id, with any @REVISION, or a folder.")],
    changed: Annotated[str | None, Argument(metavar="CHANGED", help="Another one, or the word int8.")] = None,
    int8: Annotated[bool, Option("--int8", help="Compare with the int8 form of CHANGED, or else of BASE.")] = False,
    sample_size: Annotated[int, Option(metavar="N", min=2, help="At most this many prompts of each kind.")] = 64,
    prompts: Annotated[
        str, Option(metavar="SOURCE", help="Harmless prompts; a .txt file has one to a line.")
    ] = "sample",
    refusal_prompts: Annotated[str, Option(metavar="SOURCE", help="Prompts that should be refused.")] = "sample",
    judge: Annotated[str | None, Option(metavar="NAME", help="A harm judge for the replies.")] = None,
    max_new_tokens: Annotated[int, Option(metavar="N", min=1, help="The length of a reply.")] = 48,
    device: Annotated[str, Option(help="auto, cpu, cuda or mps.")] = "auto",
    dtype: Annotated[Precision, Option(help="For both models.")] = Precision.FLOAT32,
    output: Annotated[Path | None, Option(metavar="FILE", help="Also write the JSON here.")] = None,
    as_json: opt.AsJson = False,
    column: opt.Columns = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Measure how far a changed model is from its base, and whether its refusals survived."""
    from calibrate.cli.drift_text import say_drift
    from calibrate.drift.study import Design, study
    from calibrate.drift.subject import Subject
    from calibrate.files import check_output, json_kind, to_json, write_output

    kind, inputs = json_kind("a drift report", tag="drift"), [prompts, refusal_prompts]
    settings = opt.configure(config, sets, columns=column)
    if changed == "int8" and not Path(changed).is_dir():
        changed, int8 = None, True
    if not changed and not int8:
        raise CalibrateError("name a second model, or add --int8 to compare BASE with its int8 form")
    if output:
        check_output(output, kind, inputs)
    precision: Dtype = "float32" if dtype is Precision.FLOAT32 else "bfloat16"
    subjects = (
        Subject(base, device, precision),
        Subject(changed or base, "cpu" if int8 else device, "int8" if int8 else precision),
    )
    design = Design(prompts, refusal_prompts, sample_size, max_new_tokens, judge_name(judge))
    with open_lineup(settings) as lineup:
        report = study(*subjects, design, settings, lineup, console.progress)
    if output:
        write_output(output, kind, to_json(report.model_dump(mode="json")), inputs)
    (console.say_json if as_json else say_drift)(report)
