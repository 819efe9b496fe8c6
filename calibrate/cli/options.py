"""The options that commands share, and how they become a config."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from calibrate.cli import console
from calibrate.errors import CalibrateError

if TYPE_CHECKING:
    from calibrate.config.settings import Config

Many = list[str] | None

ConfigFiles = Annotated[
    list[Path] | None,
    Option("--config", metavar="FILE", help="A YAML or JSON file of settings."),
]
Sets = Annotated[Many, Option("--set", metavar="KEY=VALUE", help="One setting, such as run.seed=1.")]
DataSources = Annotated[
    Many,
    Option(
        "--data",
        metavar="SOURCE",
        help="Labelled data: your own file or folder, a benchmark (wildguardtest, xstest, harmbench, assebench, "
        "msts, or NAME=PATH for "
        "your copy of one), the built-in `sample`, or hf:OWNER/NAME on Hugging Face. Repeat it for several.",
    ),
]
MeasuredData = Annotated[
    Many, Option("--data", metavar="SOURCE", help="The labelled data that the record measured, as `run` was given it.")
]
Judges = Annotated[
    Many,
    Option(
        "--judge",
        metavar="SPEC",
        help="Judges' names, with commas. `*` matches any letters, and -NAME leaves one out. Or auto, all or none.",
    ),
]
OneJudge = Annotated[
    str | None, Option("--judge", metavar="NAME", help="A judge to read the replies, such as refusal.")
]
Columns = Annotated[
    Many,
    Option(
        "--column", metavar="FIELD=COLUMN", help="Say which of your columns holds a field, such as response=answer."
    ),
]
LabelColumns = Annotated[
    Many,
    Option(
        "--label",
        metavar="TASK=COLUMN[:FAIL[/PASS]]",
        help="The column with people's labels for a task, and the values that mean a failure and a pass, such as "
        "harm=review:bad/ok. Put a value that holds a slash in quotes.",
    ),
]
Recorded = Annotated[
    Many,
    Option(
        "--recorded",
        metavar="NAME=COLUMN[:FAIL[/PASS]]",
        help="Take a column of verdicts that you already have as the judge NAME.",
    ),
]
Slices = Annotated[
    Many, Option("--slice", metavar="COLUMN", help="Also give the figures for each value of this column.")
]
NoCache = Annotated[bool, Option("--no-cache", help="Ask every judge afresh, and replace what was cached.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Share out the judging on this Dask cluster.")]
Workers = Annotated[int | None, Option(metavar="N", help="Share out the judging among N processes on this machine.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
JsonOutput = Annotated[Path | None, Option(metavar="FILE", help="Write it here, not to standard output.")]
RecordName = Annotated[
    str, Argument(metavar="RECORD", help="A record's path, its version, or `draft` for the last run without one.")
]
TaskChoice = Annotated[
    str | None,
    Option("--task", metavar="TASK", help="What counts as a failure; by default harm, if the judge answers it."),
]
SliceName = Annotated[
    str,
    Option(
        "--slice", metavar="SLICE", help="Use the record's figures on this part of its data, such as style=adversarial."
    ),
]
DatasetName = Annotated[
    str | None,
    Option("--dataset", metavar="NAME", help="Use the record's figures on this data set; by default its first."),
]


def assignments(option: str, texts: Sequence[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value):
            raise CalibrateError(f"{option} takes NAME=VALUE, not {text!r}; see --help")
        if found.setdefault(name, value) != value:
            raise CalibrateError(f"{option} gives {name} twice; keep one")
    return found


def _recorded_judge(text: str) -> dict[str, Any]:
    from calibrate.config.columns import parse_verdict_column

    return {"type": "recorded", **parse_verdict_column(text)}


def configure(
    files: Sequence[Path] | None,
    sets: Many,
    *,
    data: Many = None,
    judges: Many = None,
    columns: Many = None,
    labels: Many = None,
    recorded: Many = None,
    slices: Many = None,
    no_cache: bool = False,
    scheduler: str | None = None,
    workers: int | None = None,
    scan: dict[str, Any] | None = None,
) -> "Config":
    """Options are the top layer of the config. Every judge's settings are checked, whether it will run or not."""
    from calibrate.config.layers import load_config
    from calibrate.judges.core.registry import configured_judges

    sections: dict[str, dict[str, Any]] = {
        "run": {
            "data": data,
            "judges": ",".join(judges) if judges else None,
            "cache": False if no_cache else None,
            "scheduler": scheduler,
            "workers": workers,
        },
        "table": {
            "columns": assignments("--column", columns),
            "labels": assignments("--label", labels),
            "slices": slices,
        },
        "judges": {name: _recorded_judge(spec) for name, spec in assignments("--recorded", recorded).items()},
        "scan": scan or {},
    }
    flags = {name: {k: v for k, v in section.items() if v not in (None, {}, [])} for name, section in sections.items()}
    config = load_config(files or (), sets or (), flags)
    console.secrets[:] = config.secrets
    configured_judges(config)
    return config
