"""The command `drift`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.cli.scan_options import judge_name, open_lineup
from calibrate.errors import CalibrateError

if TYPE_CHECKING:
    from calibrate.backends.hardware import Dtype


class Precision(StrEnum):
    FLOAT32 = "float32"
    BFLOAT16 = "bfloat16"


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
    from calibrate.cli.text.drift import say_drift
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
