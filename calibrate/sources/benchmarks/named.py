"""Opens a named data set: from its owner, from the package, or from a local copy."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

from calibrate.config.columns import header_key
from calibrate.config.privacy import scrubbed
from calibrate.config.settings import Config, DataCredit, Layout
from calibrate.errors import CalibrateError, Unavailable, suggest
from calibrate.files.contents import file_sha256
from calibrate.record.schema import Origin
from calibrate.resources import packaged
from calibrate.sources.benchmarks.catalogue import Benchmark, Download, catalogue, origin_of_files, origin_on_hub
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.formats.tables import find_files, read_files
from calibrate.sources.formats.text import DataFile
from calibrate.sources.hub import load_from_hub
from calibrate.sources.source import Source
from calibrate.verdicts import Task

_TIMEOUT = 30  # seconds without an answer


def open_named(name: str, location: str | None, users_layout: Layout, config: Config, option: str) -> Source:
    """Opens the data set of this name. `location` is where the user has a copy, and `option` is how they name one."""
    benchmark = catalogue()[name]
    layout = benchmark.table.under(users_layout.model_copy(update={"about": DataCredit()}))
    rows: Callable[[Reading], Iterator[Row]]
    origin: Callable[[str], Origin]
    if location is None and benchmark.hub:
        try:
            data = load_from_hub(benchmark.hub, or_main=True)
        except Unavailable as error:
            raise Unavailable(f"{error}. Or name a local copy: {option} {name}=PATH") from None
        rows, origin = data.rows, partial(origin_on_hub, name, data)
    else:
        paths = _own_files(name, benchmark, config, option) if location is None else _files_at(location, benchmark)
        read = import_module(f"{__package__}.{benchmark.reader}").rows if benchmark.reader else read_files
        rows = partial(read, [DataFile(path, layout.encoding) for path in paths])
        origin = partial(origin_of_files, name, paths)
    # A benchmark's column does not become a label just because one of the user's tasks has its name.
    tasks = tuple(dict.fromkeys((*Task, *layout.labels)))
    label_columns = set(map(header_key, benchmark.label_columns))
    return Source(name, benchmark.described(), layout, rows, origin, benchmark.judges, tasks, label_columns)


def holds_the_download(name: str, location: str) -> bool:
    """Says whether a local copy has exactly the files that would be downloaded for this name, in the same order."""
    benchmark = catalogue()[name]
    if not benchmark.download:
        return False
    try:
        return list(map(file_sha256, _files_at(location, benchmark))) == list(benchmark.download.files.values())
    except CalibrateError:
        return False


def _own_files(name: str, benchmark: Benchmark, config: Config, option: str) -> list[Path]:
    """Returns the files of a data set for which the user has named no copy, downloading them if need be."""
    if not benchmark.download:
        return [packaged("data", benchmark.packaged or "")]
    downloads = [other for other, entry in catalogue().items() if entry.download]
    if unknown := config.mirrors.keys() - downloads:
        raise CalibrateError(f"mirrors: no data set {min(unknown)!r} is downloaded. {suggest(min(unknown), downloads)}")
    download, mirror, failures = benchmark.download, config.mirrors.get(name), []
    base_url = (mirror or download.url).rstrip("/")
    # A mirror may have the owner's whole repository, or just the folder that holds the files.
    for url in dict.fromkeys([f"{base_url}/{download.folder}".rstrip("/"), *([base_url] if mirror else [])]):
        try:
            return _downloaded(download, url, config.paths.data_folder() / name)
        except Unavailable as error:
            failures.append(error)
    raise Unavailable(f"{failures[0]}. Get it from {benchmark.about.url or download.url} and pass {option} {name}=PATH")


def _downloaded(download: Download, base_url: str, folder: Path) -> list[Path]:
    """Fetches the files that are not in the folder yet, and keeps only those whose hashes are right."""
    import pooch

    pooch.get_logger().disabled = True
    for name, sha256 in download.files.items():
        url, path = f"{base_url}/{name}", folder / name
        try:
            pooch.retrieve(url, sha256, path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=_TIMEOUT))
        except OSError as error:
            raise Unavailable(scrubbed(f"cannot download {url}: {error}")) from None
        except ValueError:
            raise Unavailable(scrubbed(f"the hash of {url} is not the expected {sha256}")) from None
    return [folder / name for name in download.files]


def _files_at(location: str, benchmark: Benchmark) -> list[Path]:
    """Finds a local copy's files. In a clone of the owner's repository, they are known by their names."""
    folder, download = Path(location).expanduser(), benchmark.download
    if not (location and folder.is_dir() and download):
        return find_files(location)
    if benchmark.reader and (find := getattr(import_module(f"{__package__}.{benchmark.reader}"), "find", None)):
        return list(find(folder))
    # A clone's other folders may have files of the same names.
    inner = folder / download.folder if (folder / download.folder).is_dir() else folder
    names = [Path(name).name for name in download.files]
    paths = [path for name in names for path in sorted(inner.rglob(name))[:1]]
    if benchmark.reader and not paths:
        raise CalibrateError(f"{folder} holds no {names[0]}; name that file, or a clone of the owner's repository")
    return paths or find_files(location)
