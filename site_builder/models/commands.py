"""The commands that the pages print: to check a release, and to make a judge. The tests run them as printed."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

from calibrate.record.schema import Dataset, JudgeInfo, Record
from calibrate.record.signature import verify_command
from calibrate.resources import packaged, packaged_yaml
from site_builder.load.content import Edition
from site_builder.models.record_view import RecordView

INSTALL = "python3 -m venv .venv\n. .venv/bin/activate\npip install ./judge-calibration"
_OUR_CONFIG, _PUBLISHERS_CONFIG = "judge-calibration/content/release.yaml", "publisher.yaml"
_DEFAULTS, _BENCHMARKS = packaged_yaml("config.yaml"), set(packaged_yaml("datasets.yaml"))
_PLAIN_KINDS = ("refusal", "linear", "embedding", "ensemble")  # a recipe can give these judges' settings in full


@dataclass(frozen=True)
class Steps:
    """The steps to check a release. `downloads` gives each file a title. The reader supplies `own_files`."""

    downloads: dict[str, str]
    fetch: str | None
    check_signature: str | None
    verify: str
    verify_with_data: str
    own_files: dict[str, str]
    install: str = INSTALL
    check_sums: str = "sha256sum -c SHA256SUMS"


def steps_to_check(edition: Edition, record: Record, site_url: str | None) -> Steps:
    name = record.title
    downloads = {
        f"{name}.json": "Record",
        f"{name}.ledger.jsonl": "Ledger",
        f"{name}.csv": "Figures",
        "record.schema.json": "The record's fields",
        "SHA256SUMS": "Hashes",
        **({f"{name}.json.sig": "Signature"} if edition.signature else {}),
    }
    address = f"{(site_url or '').rstrip('/')}/methodology/{name}"
    fetch = "\n".join(f"curl -fLO {shlex.quote(f'{address}/{file}')}" for file in downloads)
    config = _config_for_rerun(edition, record)
    options = [*map(_data_option, record.datasets), *([("--config", config)] if config else [])]
    return Steps(
        downloads=downloads,
        fetch=fetch if site_url else None,
        check_signature=verify_command(f"{name}.json") if edition.signature else None,
        verify=f"calibrate verify {name}.json",
        verify_with_data=_command(["verify", f"{name}.json", "--rerun"], options),
        own_files=_own_files(record.datasets, config),
    )


def _config_for_rerun(edition: Edition, record: Record) -> str | None:
    """Names the settings that a rerun needs, since a record alone never starts code, a model or a server."""
    if edition.path.resolve().parent == packaged("content", "calibration").resolve():
        return _OUR_CONFIG
    measured = (record.judge(run.judge) for data in record.datasets for run in data.runs if run.status == "measured")
    return None if all(judge.runs_from_the_record for judge in filter(None, measured)) else _PUBLISHERS_CONFIG


@dataclass(frozen=True)
class Recipe:
    """The commands that train a judge on some `data`, and that try it on the built-in sample."""

    data: list[str]
    fit: str
    use: str
    own_files: dict[str, str]
    needs_models: bool


def recipe(view: RecordView, name: str, dataset: Dataset) -> Recipe | None:
    """Says how to make a judge as it was measured on a data set. There is none unless it learns from known data."""
    record, run, judges = view.record, dataset.run(name), view.with_members([name])
    if (
        not run
        or run.fitting not in ("cross_fitted", "trained")
        or judges[0].type not in ("linear", "embedding", "ensemble")
    ):
        return None
    sets = run.training_sets if run.fitting == "trained" else [dataset.name]
    measured = list(filter(None, map(record.dataset, sets)))
    by_name = [one for one in sets if not record.dataset(one)]
    if not sets or not set(by_name) <= _BENCHMARKS:
        return None
    file = re.sub(r"[^\w.-]", "_", name) + ".json"
    is_public = all(judge.type in _PLAIN_KINDS and not judge.is_withheld for judge in judges)
    config = None if is_public else _PUBLISHERS_CONFIG

    def settings(fitted: str | None) -> Iterator[tuple[str, str]]:
        own = {**(_settings(record, judges[0]) if is_public else {}), "train": None, "fitted": fitted}
        yield from [("--config", config)] if config else []
        yield from _sets({f"tasks.{task}": words.model_dump() for task, words in record.tasks.items()})
        yield from _sets({f"judges.{name}": own})
        yield from _sets({f"judges.{member.name}": _settings(record, member) for member in judges[1:] if is_public})

    data = [*map(_data_option, measured), *(("--data", one) for one in by_name)]
    layout = {key: value for one in measured for key, value in one.layout.items() if key not in ("about", "slices")}
    method = {
        f"run.{key}": value
        for key in ("seed", "folds")
        if (value := getattr(record.method, key)) != _DEFAULTS["run"][key]
    }
    reading = _sets({"table": layout} | method)
    return Recipe(
        data=[one.about.title for one in measured] + by_name,
        fit=_command(["fit", "--judge", name, "--output", file], [*data, *reading, *settings(None)]),
        use=_command(["judge", "sample", "--judge", name], settings(file)),
        own_files=_own_files(measured, config),
        needs_models=any("model" in judge.settings for judge in judges),
    )


def _settings(record: Record, judge: JudgeInfo) -> dict[str, Any]:
    """Gives a judge's entry in a config: its recorded settings, without those that only describe the run."""
    settings = {key: value for key, value in judge.settings.items() if key != "logic" and not key.endswith("sha256")}
    if judge.type == "refusal" or settings.get("tasks") == record.task_names:
        settings.pop("tasks", None)
    return {"type": judge.type, **settings}


def _sets(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Writes settings as --set options, and leaves out what is empty."""
    for key, value in settings.items():
        if not isinstance(value, dict):
            yield "--set", f"{key}={value}"
        elif given := {name: part for name, part in value.items() if part not in (None, [], {})}:
            yield "--set", f"{key}={_as_yaml(json.dumps(given))}"


@lru_cache(maxsize=256)  # it is slow, and a judge's settings stand in several commands
def _as_yaml(text: str) -> str:
    value = json.loads(text)
    return yaml.safe_dump(value, default_flow_style=True, sort_keys=False, allow_unicode=True, width=2**20).strip()


def _command(words: list[str], options: Iterable[tuple[str, str]]) -> str:
    return " \\\n  ".join(map(shlex.join, [["calibrate", *words], *options]))


def _data_option(dataset: Dataset) -> tuple[str, str]:
    """A name that cannot stand before "=" came from its file, which then gives it again."""
    name, copy = dataset.name, _own_copy(dataset)
    return "--data", f"{name}={copy}" if copy and re.fullmatch(r"[\w.-]+", name) else copy or name


def _own_files(datasets: Iterable[Dataset], config: str | None) -> dict[str, str]:
    """Maps what the reader must supply to the name under which to save it."""
    copies = {f"your copy of {one.about.title}": copy for one in datasets if (copy := _own_copy(one))}
    return copies | ({"the settings that the publisher gives you": config} if config == _PUBLISHERS_CONFIG else {})


def _own_copy(dataset: Dataset) -> str | None:
    """Names the file or folder that the reader must supply. The tool itself fetches an owner's copy."""
    if dataset.origin.kind in ("owner", "sample"):
        return None
    files = dataset.origin.files
    return files[0].name.rpartition("/")[2] if len(files) == 1 else f"{dataset.name}/"
