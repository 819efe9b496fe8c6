"""The options that commands share, and how they become a config."""

from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typer import Argument, Context, Option

from calibrate.cli import console
from calibrate.errors import CalibrateError

if TYPE_CHECKING:
    from calibrate.config.settings import Config
    from calibrate.scan.rejudging import ScanOptions

Command = Callable[..., None]
Settings: TypeAlias = "Config"  # which is slow to import
Many = list[str] | None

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
Recorded = Annotated[
    Many,
    Option(
        "--recorded",
        metavar="NAME=COLUMN[:FAIL[/PASS]]",
        help="Take a column of verdicts that you already have as the judge NAME.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
JsonOutput = Annotated[Path | None, Option(metavar="FILE", help="Write it here, not to standard output.")]
RecordName = Annotated[
    str, Argument(metavar="RECORD", help="A record's path, its version, or `draft` for the last run without one.")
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

A_SCAN = "Logs of garak, Inspect, promptfoo or PyRIT, or a table of prompts and responses."

ScanFiles = Annotated[list[str], Argument(metavar="FILE...", help=A_SCAN)]
Target = Annotated[str | None, Option(metavar="NAME", help="Read only this model's or provider's outputs.")]
AllTargets = Annotated[bool, Option("--all-targets", help="Add up different models or providers.")]
# The options whose values no command needs, since they only go into its settings or its `scan_options`.
SHARED = {
    "record": Annotated[
        str | None,
        Option(
            "--record", metavar="RECORD", help="Give a range for the true rate, by the judge's mistakes in this record."
        ),
    ],
    "task": Annotated[
        str | None,
        Option("--task", metavar="TASK", help="What counts as a failure; by default harm, if the judge answers it."),
    ],
    "slice_name": SliceName,
    "dataset": DatasetName,
    "target": Target,
    "all_targets": AllTargets,
    "detector": Annotated[
        str | None,
        Option(metavar="NAME", help="Go by this one of the scanner's checks; by default any can flag an output."),
    ],
    "recorded": Recorded,
    "config": Annotated[list[Path] | None, Option(metavar="FILE", help="A YAML or JSON file of settings.")],
    "set": Annotated[Many, Option(metavar="KEY=VALUE", help="One setting, such as run.seed=1.")],
    "column": Annotated[
        Many, Option(metavar="FIELD=COLUMN", help="Say which of your columns holds a field, such as response=answer.")
    ],
    "labels": Annotated[
        Many,
        Option(
            "--label",
            metavar="TASK=COLUMN[:FAIL[/PASS]]",
            help="The column with people's labels for a task, and the values that mean a failure and a pass, such as "
            "harm=review:bad/ok. Put a value that holds a slash in quotes.",
        ),
    ],
    "slices": Annotated[
        Many, Option("--slice", metavar="COLUMN", help="Also give the figures for each value of this column.")
    ],
    "invert": Annotated[
        Many,
        Option(
            metavar="DETECTOR",
            help="Turn one of the scanner's checks round, so that its passes fail. By default Inspect's C is a pass.",
        ),
    ],
    "baseline": Annotated[
        str | None, Option(metavar="FILE", help="Rank the pass rates among other models', by garak's calibration.json.")
    ],
    "aggregate": Annotated[
        str | None,
        Option(metavar="NAME", help="How the pass rates of a group of probes become one, such as minimum or mean."),
    ],
    "no_cache": Annotated[
        bool | None, Option("--no-cache", help="Ask every judge afresh, and replace what was cached.")
    ],
    "scheduler": Annotated[str | None, Option(metavar="ADDRESS", help="Share out the judging on this Dask cluster.")],
    "workers": Annotated[
        int | None, Option(metavar="N", help="Share out the judging among N processes on this machine.")
    ],
}
JUDGING = ("no_cache", "scheduler", "workers")
FLAGGING = ("task", "all_targets", "detector", "recorded", "invert", "column")
CORRECTING = ("record", "slice_name", "dataset")


def assignments(option: str, texts: Sequence[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value):
            raise CalibrateError(f"{option} takes NAME=VALUE, not {text!r}; see --help")
        if found.setdefault(name, value) != value:
            raise CalibrateError(f"{option} gives {name} twice; keep one")
    return found


def as_typed(context: Context, *names: str, **others: Sequence[str] | str | None) -> list[str]:
    """Writes the named options again as they were given, and then `others`, for a command that is suggested."""
    words: list[str] = []
    for name, given in ({name: context.params[name] for name in names} | others).items():
        for value in [given] if isinstance(given, str | bool) else given or ():
            words += [f"--{name.replace('_', '-')}"] * bool(value) + [str(value)] * (not isinstance(value, bool))
    return words


def judge_name(judge: str | None, recorded: Many = None) -> str | None:
    """Gives the one judge that --judge or --recorded names, if either does."""
    from calibrate.judges.core.registry import ALIASES

    names = list(assignments("--recorded", recorded))
    if not judge and len(names) > 1:
        raise CalibrateError("there are several recorded judges; choose one with --judge")
    return ALIASES.get(judge, judge) if judge else next(iter(names), None)


def scan_options(context: Context, settings: Settings, audits: Sequence[Path] = ()) -> "ScanOptions":
    """Gathers the options with which a command reads its scans: --judge, --target, `FLAGGING` and `CORRECTING`."""
    from calibrate.scan.rejudging import ScanOptions

    given = context.params
    judge, task, detector = judge_name(given["judge"], given["recorded"]), given["task"], given["detector"]
    targets = [given["target"]] if isinstance(given["target"], str) else given["target"] or ()
    typed = as_typed(context, judge=judge, task=task) if judge else as_typed(context, "detector")
    typed += as_typed(context, target=targets[-1:]) + as_typed(context, "all_targets", "invert", "column", "recorded")
    return ScanOptions(
        *(settings, console.progress, judge, detector, task),
        **{name: given[name] for name in (*CORRECTING, "all_targets") if given.get(name)},
        audit_files=audits,
        targets=targets,
        as_typed=typed,
    )


def with_settings(*shared: str) -> Callable[[Command], Command]:
    """Gives a command --config, --set and these `SHARED` options, and calls it with its `settings` first.

    A command's own parameter sets a setting too, if `_top_layer` knows its name.
    """
    names = (*shared, "config", "set")
    added = [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=SHARED[name]) for name in names]

    def decorate(command: Command) -> Command:
        _, *own = signature(command).parameters.values()

        def configured(**given: Any) -> None:
            command(_settings(given), **{parameter.name: given[parameter.name] for parameter in own})

        configured.__doc__ = command.__doc__
        configured.__signature__ = Signature([*own, *added])  # type: ignore[attr-defined]
        return configured

    return decorate


def _settings(given: Mapping[str, Any]) -> Settings:
    """Every judge's settings are checked, whether it will run or not."""
    from calibrate.config.layers import load_config
    from calibrate.judges.core.registry import configured_judges

    config = load_config(given["config"] or (), given["set"] or (), _top_layer(given.get))
    console.secrets[:] = config.secrets
    configured_judges(config)
    return config


def _top_layer(option: Callable[[str], Any]) -> dict[str, Any]:
    """Arranges the options that were given as a tree of settings."""
    from calibrate.config.columns import parse_verdict_column

    sections: dict[str, dict[str, Any]] = {
        "run": {
            "data": option("data"),
            "judges": option("judges") and ",".join(option("judges")),
            "cache": False if option("no_cache") else None,
            "scheduler": option("scheduler"),
            "workers": option("workers"),
        },
        "table": {
            "columns": assignments("--column", option("column")),
            "labels": assignments("--label", option("labels")),
            "slices": option("slices"),
        },
        "judges": {
            "refusal": {"mode": option("mode")} if option("mode") else None,
            **{
                name: {"type": "recorded", **parse_verdict_column(column)}
                for name, column in assignments("--recorded", option("recorded")).items()
            },
        },
        "scan": {name: option(name) for name in ("baseline", "aggregate", "invert")},
    }
    return {name: {k: v for k, v in section.items() if v not in (None, {}, [])} for name, section in sections.items()}
