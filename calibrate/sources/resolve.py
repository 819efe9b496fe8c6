"""Turns what the user typed after --data into a source."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calibrate.config.columns import header_key
from calibrate.config.settings import Config, Layout, OwnDataset
from calibrate.errors import IF_CONFIGURED, CalibrateError, suggest
from calibrate.record.schema import About, Origin
from calibrate.sources.benchmarks.catalogue import catalogue, hashed
from calibrate.sources.benchmarks.named import holds_the_download, open_named
from calibrate.sources.formats.grid import Place
from calibrate.sources.formats.jsons import as_rows
from calibrate.sources.formats.tables import find_files, read_files
from calibrate.sources.formats.text import DataFile
from calibrate.sources.hub import HubSpec, load_from_hub
from calibrate.sources.scanners.as_source import log_source
from calibrate.sources.source import UNNAMED_LABELLERS, Source
from calibrate.verdicts import TaskName

if TYPE_CHECKING:
    import pandas

LOOKALIKE = "-file"  # ends the name of a plain file that is named like a benchmark, so that it cannot pass for one


@dataclass(frozen=True)
class SourceSpec:
    """A data set's name, and where it is unless it is a benchmark that is to be fetched from its owner."""

    name: str
    location: str | None
    benchmark: str | None = None  # its name in the catalogue
    entry: OwnDataset | None = None  # what `datasets` in the config says of it

    @classmethod
    def parse(cls, text: str, config: Config) -> "SourceSpec":
        """Reads a SOURCE. `NAME=PATH` keeps all but the path of an entry in `datasets`."""
        name, equals, location = text.partition("=")
        if not (entry := config.datasets.get(name)) or (equals and Path(text).exists()):
            return cls._parse(text, config)
        inner = cls._parse(entry.path, config) if entry.path.partition("=")[0] in catalogue() else None
        benchmark = inner.benchmark if inner else name if name in catalogue() else None
        return cls(name, location if equals else inner.location if inner else entry.path, benchmark, entry)

    def layout(self, config: Config, *, takes_options: bool = True) -> Layout:
        """Returns how to read it. `table` is for files that are named by their path, and never reaches an entry.

        What the command line sets does reach one, and all of `table` reaches a benchmark, if it `takes_options`.
        """
        if self.entry:
            return self.entry.table.under(config.typed_table) if takes_options else self.entry.table
        return config.table if takes_options or not self.benchmark else Layout()

    @classmethod
    def _parse(cls, text: str, config: Config) -> "SourceSpec":
        if text in catalogue():
            return cls(text, None, text)
        name, equals, location = text.partition("=")
        if equals and re.fullmatch(r"[\w.-]+", name) and not Path(text).exists():
            return cls(name, location, name if name in catalogue() else None)
        if text.startswith("hf:"):
            name = HubSpec.parse(text).repo.partition("/")[2]
        elif re.fullmatch(r"[\w-]*", text) and not (text and Path(text).exists()):
            raise CalibrateError(
                f"{text!r} is neither a file nor a named data set. {suggest(text, {*catalogue(), *config.datasets})} "
                f"{IF_CONFIGURED}"
            )
        else:
            paths = find_files(text)
            lone = Path(paths[0].name.removesuffix(".gz")).stem
            name = lone if len(paths) == 1 else paths[0].resolve().parent.name or "data"
        return cls(name + LOOKALIKE if name in catalogue() else name, text)


def open_sources(texts: Sequence[str], config: Config, *, for_training: bool = False) -> list[Source]:
    """Opens the data sets that a command is to measure, judge or learn from.

    The options for tables reach a named data set only where it is measured beside no file that is named by its path.
    They reach a benchmark only beside none of the user's data at all.
    """
    specs = [SourceSpec.parse(text, config) for text in dict.fromkeys(texts)]
    names = [spec.name for spec in specs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise CalibrateError(
            f"two data sets are named {twice[0]!r}. Name them apart with NAME=PATH, or join files with NAME=PATH,PATH"
        )
    if for_training:
        specs = [_without_download(spec, config) for spec in specs]
    own = [spec for spec in specs if not (spec.benchmark or spec.entry)]
    sources = []
    for spec in specs:
        is_crowded = own if spec.entry else not all(other.benchmark for other in specs)
        layout = spec.layout(config, takes_options=not (is_crowded or for_training))
        source = open_source(spec, layout, config, option="the judge's `train` as" if for_training else "--data")
        if len(own) > 1 and spec in own and config.table.about.title:  # one title would not tell them apart
            source.about = source.about.model_copy(update={"title": f"{source.about.title} ({spec.name})"})
        sources.append(source)
    return sources


def _without_download(spec: SourceSpec, config: Config) -> SourceSpec:
    """Points a named data set at the copy that --data gives for it, if a download would bring the very same files."""
    if spec.location is None:
        for copy in (SourceSpec.parse(text, config) for text in config.run.data if text.startswith(f"{spec.name}=")):
            if copy.benchmark and copy.location and holds_the_download(copy.benchmark, copy.location):
                return copy
    return spec


def open_source(spec: SourceSpec, layout: Layout, config: Config, *, option: str = "--data") -> Source:
    """Opens one data set, with what its entry in `datasets` adds. `option` is where the user named it."""
    source = _open_location(spec, layout, config, option)
    if not (entry := spec.entry):
        return source
    return replace(
        source,
        name=spec.name,
        benchmark=spec.benchmark,
        about=source.about.model_copy(update=entry.about.model_dump(exclude_defaults=True)),
        own_judges={**source.own_judges, **entry.judges},
        label_columns={*source.label_columns, *map(header_key, entry.label_columns)},
    )


def _open_location(spec: SourceSpec, layout: Layout, config: Config, option: str) -> Source:
    """Opens a benchmark, a data set on the Hub, scanners' logs or tables."""
    location, tasks = spec.location or "", _tasks(layout, config)
    if spec.benchmark:
        return open_named(spec.benchmark, spec.location, layout, config, option)
    if location.startswith("hf:"):
        data = load_from_hub(HubSpec.parse(location))
        described = _about_users_data(spec.name, layout, f"https://huggingface.co/datasets/{data.spec.repo}")
        origin = Origin(kind="user", note=f"From the Hub: {location}.", files=data.files, revision=data.revision)
        return Source(spec.name, described, layout, data.rows, lambda _: origin, tasks=tasks)
    paths = find_files(location)
    return log_source(spec.name, paths, layout, config) or Source(
        spec.name,
        _about_users_data(spec.name, layout),
        layout,
        partial(read_files, [DataFile(path, layout.encoding) for path in paths]),
        lambda _: Origin(kind="user", note="The publisher's own data.", files=hashed(paths)),
        tasks=tasks,
        paths=paths,
        is_table=True,
    )


def open_frame(frame: "pandas.DataFrame", config: Config) -> Source:
    """Opens a DataFrame as the user's own data set."""
    plain = frame.astype(object).where(frame.notna(), None).rename(columns=str)
    source = source_of_rows("DataFrame", plain.to_dict("records"), config.table)
    return replace(source, name="data", tasks=_tasks(config.table, config))


def source_of_rows(name: str, cells: Sequence[dict[Any, Any]], layout: Layout | None = None) -> Source:
    """Makes a source of rows that are in memory."""
    layout, place, origin = layout or Layout(), Place(name, "row"), Origin(kind="user", note="From Python.", files=[])
    return Source(name, _about_users_data(name, layout), layout, lambda _: as_rows(place, cells), lambda _: origin)


def _tasks(layout: Layout, config: Config) -> tuple[TaskName, ...]:
    """Lists the tasks whose labels are looked for, and refuses labels for a task that does not exist."""
    for task in layout.labels:
        config.require_task(task, f"--label {task}")
    return tuple(config.task_names)


def _about_users_data(title: str, layout: Layout, url: str | None = None) -> About:
    """Describes the user's data as `table.about` does, and fills in what that leaves out."""
    defaults = {"title": title, "labelled_by": UNNAMED_LABELLERS, "url": url}
    return About.model_validate(defaults | layout.about.model_dump(exclude_none=True))
