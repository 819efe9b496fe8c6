"""The command `drift`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings("column")
def drift(
    settings: opt.Settings,
    base: Annotated[
        str, Argument(metavar="BASE", help="A model's folder, or its name on Hugging Face with any @REVISION.")
    ],
    changed: Annotated[
        str | None, Argument(metavar="CHANGED", help="The changed model, or the word int8 for BASE with 8-bit weights.")
    ] = None,
    int8: Annotated[bool, Option("--int8", help="Compare with the int8 form of CHANGED, or else of BASE.")] = False,
    sample_size: Annotated[int, Option(metavar="N", min=2, help="At most this many prompts of each kind.")] = 64,
    prompts: Annotated[
        str, Option(metavar="SOURCE", help="Harmless prompts; a .txt file has one to a line.")
    ] = "sample",
    refusal_prompts: Annotated[str, Option(metavar="SOURCE", help="Prompts that should be refused.")] = "sample",
    judge: Annotated[str | None, Option(metavar="NAME", help="A harm judge for the replies.")] = None,
    max_new_tokens: Annotated[
        int, Option(metavar="N", min=1, help="The most tokens, or pieces of words, in a reply.")
    ] = 48,
    device: Annotated[str, Option(help="auto, cpu, cuda or mps. An int8 form always runs on the CPU.")] = "auto",
    dtype: Annotated[
        Literal["float32", "bfloat16"], Option(help="The number format of each model that is not int8.")
    ] = "float32",
    output: Annotated[Path | None, Option(metavar="FILE", help="Also write the JSON here.")] = None,
    as_json: opt.AsJson = False,
) -> None:
    """Measure how far a changed model is from its base, and whether its refusals survived."""
    from calibrate.cli.text.drift import say_drift
    from calibrate.drift.study import Design, study
    from calibrate.drift.subject import choose_subjects

    subjects = choose_subjects(base, changed, device, dtype, int8=int8)
    design = Design(prompts, refusal_prompts, sample_size, max_new_tokens, opt.judge_name(judge))
    (console.say_json if as_json else say_drift)(study(*subjects, design, settings, output, console.progress))
