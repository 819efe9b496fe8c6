"""From what the user typed after --data to a source."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from calibrate.config.settings import Config, Layout
from calibrate.errors import CalibrateError, Unavailable, suggest
from calibrate.record.schema import METHOD_VERSION, About, Origin
from calibrate.resources import packaged
from calibrate.sources.benchmarks import harmbench, xstest
from calibrate.sources.benchmarks.catalogue import about, catalogue, download, hashed, origin_of_copy
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.formats.jsons import as_row
from calibrate.sources.formats.tables import find_files, read_files
from calibrate.sources.formats.text import DataFile
from calibrate.sources.hub import HubData, HubSpec, load_from_hub
from calibrate.sources.source import Source
from calibrate.verdicts import Task, TaskName

if TYPE_CHECKING:
    import pandas

log = logging.getLogger(__name__)

# Named data sets that are not plain tables: how to find their files in a folder, and how to read them.
_Reader = Callable[[Sequence[DataFile], Reading], Iterator[Row]]
_OWN_FORMATS: dict[str, tuple[Callable[[Path], list[Path]], _Reader]] = {
    "xstest": (xstest.find, xstest.rows),
    "harmbench": (harmbench.find, harmbench.rows),
}
LOOKALIKE = "-file"  # ends the name of a plain file that is named like a benchmark, so that it cannot pass for one
UNNAMED_LABELLERS = "whoever supplied the data"


@dataclass(frozen=True)
class SourceSpec:
    """A data set's name, and where it is unless it is to be fetched by that name."""

    name: str
    location: str | None
    is_named: bool

    @classmethod
    def parse(cls, text: str) -> "SourceSpec":
        if text in catalogue():
            return cls(text, None, True)
        name, equals, location = text.partition("=")
        if equals and re.fullmatch(r"[\w.-]+", name) and not Path(text).exists():
            return cls(name, location, name in catalogue())
        if text.startswith("hf:"):
            name = HubSpec.parse(text).repo.partition("/")[2]
        elif re.fullmatch(r"[\w-]*", text) and not (text and Path(text).exists()):
            raise CalibrateError(f"{text!r} is neither a file nor a named data set. {suggest(text, catalogue())}")
        else:
            paths = find_files(text)
            lone = Path(paths[0].name.removesuffix(".gz")).stem
            name = lone if len(paths) == 1 else paths[0].resolve().parent.name or "data"
        return cls(name + LOOKALIKE if name in catalogue() else name, text, False)


def open_sources(texts: Sequence[str], config: Config, *, for_training: bool = False) -> list[Source]:
    """Opens the data sets that a command is to measure, judge or learn from.

    The options for users' tables reach a named data set only where it is measured beside no such table.
    """
    specs = [SourceSpec.parse(text) for text in dict.fromkeys(texts)]
    names = [spec.name for spec in specs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise CalibrateError(
            f"two data sets are named {twice[0]!r}. Name them apart with NAME=PATH, or join files with NAME=PATH,PATH"
        )
    _require_labelled_tasks(config)
    own = [spec for spec in specs if not spec.is_named]
    sources = []
    for spec in specs:
        source = open_source(spec, Layout() if spec.is_named and (own or for_training) else config.table, config)
        if len(own) > 1 and spec in own and config.table.about.title:  # one title would not tell them apart
            source.about = source.about.model_copy(update={"title": f"{source.about.title} ({spec.name})"})
        sources.append(replace(source, refuses_sheets=True))
    return sources


def open_source(spec: SourceSpec, layout: Layout, config: Config, *, method: int = METHOD_VERSION) -> Source:
    """Opens one data set with the given layout. To read a record's data again, give the record's method version."""
    source = _named(spec, layout, config) if spec.is_named else _users(spec, layout, config)
    return replace(source, method=method)


def open_frame(frame: "pandas.DataFrame", config: Config) -> Source:
    """Opens a DataFrame as the user's own data set."""

    def rows(reading: Reading) -> Iterator[Row]:
        plain = frame.astype(object).where(frame.notna(), None).rename(columns=str)
        for number, cells in enumerate(plain.to_dict("records"), 1):
            yield as_row("the DataFrame, row", number, cells)

    _require_labelled_tasks(config)
    origin = Origin(kind="user", note="From Python.", files=[])
    about = _about_own("DataFrame", config.table)
    tasks = _tasks(config.table, config)
    return Source("data", about, config.table, rows, lambda _: origin, tasks=tasks, refuses_sheets=True)


def _require_labelled_tasks(config: Config) -> None:
    for task in config.table.labels:
        config.require_task(task, f"--label {task}")


def _tasks(layout: Layout, config: Config) -> tuple[TaskName, ...]:
    return tuple(dict.fromkeys((*config.task_names, *layout.labels)))


def _about_own(title: str, layout: Layout, url: str | None = None) -> About:
    """Describes the user's data as `table.about` does, and fills in what that leaves out."""
    defaults = {"title": title, "labelled_by": UNNAMED_LABELLERS, "url": url}
    return About.model_validate(defaults | layout.about.model_dump(exclude_none=True))


def _users(spec: SourceSpec, layout: Layout, config: Config) -> Source:
    location, tasks = spec.location or "", _tasks(layout, config)
    if location.startswith("hf:"):
        data = load_from_hub(HubSpec.parse(location))
        described = _about_own(spec.name, layout, f"https://huggingface.co/datasets/{data.spec.repo}")
        origin = Origin(kind="user", note=f"From the Hub: {location}.", files=data.files, revision=data.revision)
        return Source(spec.name, described, layout, data.rows, lambda _: origin, tasks=tasks)
    paths = find_files(location)
    return Source(
        spec.name,
        _about_own(spec.name, layout),
        layout,
        partial(read_files, [DataFile(path, layout.encoding) for path in paths]),
        lambda _: Origin(kind="user", note="The publisher's own data.", files=hashed(paths)),
        tasks=tasks,
    )


def _named(spec: SourceSpec, layout: Layout, config: Config) -> Source:
    name, entry = spec.name, catalogue()[spec.name]
    layout = layout.model_copy(update={"slices": tuple(dict.fromkeys((*entry.get("slices", ()), *layout.slices)))})
    # A benchmark's column is no label of the user's just because it has the name of one of their tasks.
    source = partial(
        Source,
        name,
        about(name),
        layout,
        tasks=tuple(dict.fromkeys((*Task, *layout.labels))),
        label_columns=entry.get("label_columns", ()),
    )
    if spec.location is None and "hub" in entry:
        try:
            data = load_from_hub(HubSpec(**entry["hub"]), or_main=True)
        except Unavailable as error:
            raise Unavailable(f"{error}. Or name a local copy: --data {name}=PATH") from None
        return source(data.rows, partial(_hub_origin, name, data))

    if spec.location is not None:
        location = spec.location
    elif "download" in entry:
        location = str(download(name, {str(k): v for k, v in config.mirrors.items()}[name], config.paths.data_folder()))
    else:
        location = str(packaged("data", entry["packaged"]))
    find, read = _OWN_FORMATS.get(name, (None, read_files))
    folder = Path(location).expanduser()
    paths = find(folder) if find and location and folder.is_dir() else find_files(location)
    rows = partial(read, [DataFile(path, layout.encoding) for path in paths])

    def origin(content_sha256: str) -> Origin:
        if "packaged" in entry:
            return Origin(kind="sample", note=entry["note"], files=hashed(paths))
        return origin_of_copy(name, hashed(paths), content_sha256)

    return source(rows, origin, entry.get("judges", {}))


def _hub_origin(name: str, data: HubData, content_sha256: str) -> Origin:
    entry = catalogue()[name]
    note = "Loaded from its owner's repository on the Hugging Face Hub."
    known = set(entry["copies"][0]["files"].values()) if entry["copies"] else set()
    if data.revision != entry["hub"]["revision"]:
        note += " It is not the pinned revision, so its rows may differ from those of other records."
        log.warning("%s: got revision %s, not the pinned one", name, data.revision)
    elif known and not {file.sha256 for file in data.files} <= known:
        note += " Its file's hash is not the one on record for this revision."
        log.warning("%s: the Hub's file does not have the hash on record", name)
    if any(copy.get("content") == content_sha256 and copy["kind"] == "third_party" for copy in entry["copies"]):
        note += " Its rows equal those of the known third-party copy."
    return Origin(kind="owner", note=note, files=data.files, revision=data.revision)
