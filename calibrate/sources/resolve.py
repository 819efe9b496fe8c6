"""From what the user typed after --data to a source."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from calibrate.config.settings import Config, Layout
from calibrate.errors import CalibrateError, Unavailable, suggest
from calibrate.record.schema import About, Origin
from calibrate.resources import packaged
from calibrate.sources.benchmarks import harmbench, xstest
from calibrate.sources.benchmarks.catalogue import about, catalogue, download, hashed, origin_of_copy
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.formats.tables import find_files, read_files
from calibrate.sources.formats.text import DataFile
from calibrate.sources.hub import HubData, HubSpec, load_from_hub
from calibrate.sources.source import Source

log = logging.getLogger(__name__)

# Named data sets that are not plain tables: how to find their files in a folder, and how to read them.
_Reader = Callable[[Sequence[DataFile], Reading], Iterator[Row]]
_OWN_FORMATS: dict[str, tuple[Callable[[Path], list[Path]], _Reader]] = {
    "xstest": (xstest.find, xstest.rows),
    "harmbench": (harmbench.find, harmbench.rows),
}
LOOKALIKE = "-file"  # ends the name of a plain file that is named like a benchmark, so that it cannot pass for one
_USERS = "whoever supplied the data"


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
    """The options for users' tables reach a named data set only where it is measured beside no such table."""
    specs = [SourceSpec.parse(text) for text in dict.fromkeys(texts)]
    names = [spec.name for spec in specs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise CalibrateError(
            f"two data sets are named {twice[0]!r}. Name them apart with NAME=PATH, or join files with NAME=PATH,PATH"
        )
    mixed = for_training or not all(spec.is_named for spec in specs)
    return [open_source(spec, Layout() if spec.is_named and mixed else config.table, config) for spec in specs]


def open_source(spec: SourceSpec, layout: Layout, config: Config) -> Source:
    if spec.is_named:
        return _named(spec, layout, config)
    location = spec.location or ""
    if location.startswith("hf:"):
        data = load_from_hub(HubSpec.parse(location))
        described = About(title=spec.name, labelled_by=_USERS, url=f"https://huggingface.co/datasets/{data.spec.repo}")
        origin = Origin(kind="user", note=f"From the Hub: {location}.", files=data.files, revision=data.revision)
        return Source(spec.name, described, layout, data.rows, lambda _: origin)
    paths = find_files(location)
    return Source(
        spec.name,
        About(title=spec.name, labelled_by=_USERS),
        layout,
        partial(read_files, [DataFile(path, layout.encoding) for path in paths]),
        lambda _: Origin(kind="user", note="The publisher's own data.", files=hashed(paths)),
    )


def _named(spec: SourceSpec, layout: Layout, config: Config) -> Source:
    name, entry = spec.name, catalogue()[spec.name]
    layout = layout.model_copy(update={"slices": tuple(dict.fromkeys((*entry.get("slices", ()), *layout.slices)))})
    if spec.location is None and "hub" in entry:
        try:
            data = load_from_hub(HubSpec(**entry["hub"]), or_main=True)
        except Unavailable as error:
            raise Unavailable(f"{error}. Or name a local copy: --data {name}=PATH") from None
        return Source(name, about(name), layout, data.rows, partial(_hub_origin, name, data))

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

    return Source(name, about(name), layout, rows, origin, entry.get("judges", {}))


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
