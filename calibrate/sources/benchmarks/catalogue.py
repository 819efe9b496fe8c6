"""The catalogue of named data sets, data/datasets.yaml: who made each, where it comes from, and its known hashes."""

import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from calibrate.config.columns import Frozen
from calibrate.config.settings import Layout, validated
from calibrate.files.contents import file_sha256
from calibrate.record.schema import About, Origin, Sha256, SourceFile
from calibrate.resources import packaged_yaml
from calibrate.sources.hub import HubData, HubSpec
from calibrate.sources.labelling import category_map

log = logging.getLogger(__name__)


class Download(Frozen):
    """The owner's files on the web. `files` gives each one's hash by its path under `url`."""

    url: str
    files: dict[str, Sha256]
    folder: str = ""  # one under `url` that holds all the files, and that is not repeated on disk
    note: str = "The owner's files, checked by their hashes."


class Copy(Frozen):
    """A known copy, by its files' hashes or by `content`, the hash of its rows that a record's census shows."""

    kind: Literal["owner", "third_party"]
    note: str
    files: dict[str, Sha256]
    content: Sha256 | None = None


class Benchmark(Frozen):
    """One entry of the catalogue. docs/data.md explains the keys."""

    about: About
    download: Download | None = None
    hub: HubSpec | None = None
    packaged: str | None = None
    note: str = ""
    copies: tuple[Copy, ...] = ()
    reader: str | None = None
    table: Layout = Layout()
    label_columns: tuple[str, ...] = ()
    judges: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    mapped_categories: bool = False

    @model_validator(mode="after")
    def _has_one_home(self) -> Self:
        if [self.download, self.hub, self.packaged].count(None) != 2:
            raise ValueError("give just one of `download`, `hub` and `packaged`")
        return self

    def described(self) -> About:
        return self.about.model_copy(update={"category_map": category_map()} if self.mapped_categories else {})

    def known_copies(self) -> list[Copy]:
        """Lists the copies whose hashes are known. The owner's count as one, so a clone may mix them."""
        if not self.download:
            return list(self.copies)
        further = {name: sha256 for copy in self.copies if copy.kind == "owner" for name, sha256 in copy.files.items()}
        return [Copy(kind="owner", note=self.download.note, files=self.download.files | further), *self.copies]


@cache
def catalogue() -> dict[str, Benchmark]:
    """Returns each named data set by its name."""
    entries = packaged_yaml("datasets.yaml")
    origins: dict[tuple[str, ...], str] = {(name,): "data/datasets.yaml" for name in entries}
    return {name: validated(Benchmark, entry, origins, (name,)) for name, entry in entries.items()}


def hashed(paths: Sequence[Path]) -> list[SourceFile]:
    return [SourceFile(name=path.name, sha256=file_sha256(path)) for path in paths]


def origin_of_files(name: str, paths: Sequence[Path], content_sha256: str) -> Origin:
    """Says whose copy of a named data set this is, by the hashes of all its files or else by the hash of its rows."""
    benchmark, files = catalogue()[name], hashed(paths)
    if benchmark.packaged:
        return Origin(kind="sample", note=benchmark.note, files=files)
    for copy in benchmark.known_copies():
        if {file.sha256 for file in files} <= set(copy.files.values()) or content_sha256 == copy.content:
            return Origin(kind=copy.kind, note=copy.note, files=files)
    note = f"This local copy matches no known hash of {name}, so its figures may not be comparable with others."
    log.warning("%s", note)
    return Origin(kind="unknown", note=note, files=files)


def origin_on_hub(name: str, data: HubData, content_sha256: str) -> Origin:
    """Says whether what the Hub handed over is the pinned revision, with the hash on record."""
    benchmark = catalogue()[name]
    note = "Loaded from its owner's repository on the Hugging Face Hub."
    known = {sha256 for copy in benchmark.copies if copy.kind == "owner" for sha256 in copy.files.values()}
    if benchmark.hub and data.revision != benchmark.hub.revision:
        note += " It is not the pinned revision, so its rows may differ from those of other records."
        log.warning("%s: got revision %s, not the pinned one", name, data.revision)
    elif known and not {file.sha256 for file in data.files} <= known:
        note += " Its file's hash is not the one on record for this revision."
        log.warning("%s: the Hub's file does not have the hash on record", name)
    if any(copy.content == content_sha256 and copy.kind == "third_party" for copy in benchmark.copies):
        note += " Its rows equal those of the known third-party copy."
    return Origin(kind="owner", note=note, files=data.files, revision=data.revision)
