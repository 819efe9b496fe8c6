"""Data sets on the Hugging Face Hub, loaded with `datasets`."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from calibrate.errors import CalibrateError, Unavailable
from calibrate.files.contents import file_sha256
from calibrate.record.schema import SourceFile
from calibrate.sources.formats.grid import Place, Reading, Row
from calibrate.sources.formats.jsons import as_rows

log = logging.getLogger(__name__)

_SPEC = re.compile(r"hf:([\w.-]+/[\w.-]+)(?::([^:@]*))?(?::([^:@]*))?(?:@(.+))?")
_TIMEOUT = 10  # seconds without an answer, after which the Hub counts as unreachable


@dataclass(frozen=True)
class HubSpec:
    """Which data set on the Hub is meant."""

    repo: str
    config: str | None = None
    split: str | None = None
    revision: str | None = None
    file: str | None = None  # the one that holds the rows, where that is known

    @classmethod
    def parse(cls, text: str) -> "HubSpec":
        if not (match := _SPEC.fullmatch(text)):
            raise CalibrateError(f"{text!r} is not of the form hf:OWNER/NAME[:CONFIG[:SPLIT]][@REVISION]")
        return cls(match[1], match[2] or None, match[3] or None, match[4])


@dataclass(frozen=True)
class HubData:
    """What was really loaded, which after a Hub error may be a cached copy of another revision."""

    spec: HubSpec
    dataset: Any
    revision: str | None
    files: list[SourceFile]

    def rows(self, reading: Reading) -> Iterator[Row]:
        return as_rows(Place(self.spec.repo, "row"), self.dataset)


def load_from_hub(spec: HubSpec, *, or_main: bool = False) -> HubData:
    """Loads one split of a data set. With `or_main`, an unknown revision gives way to `main`, with a warning."""
    import datasets

    datasets.disable_progress_bars()
    try:
        if not any(Path(datasets.config.HF_DATASETS_CACHE).glob(f"{spec.repo.partition('/')[0]}___*")):
            _require_an_answer(spec)  # no copy of any of this owner's data sets is cached
        loaded = datasets.load_dataset(spec.repo, spec.config, split=spec.split, revision=spec.revision)
    except ValueError as error:
        raise CalibrateError(f"{spec.repo}: {error}") from None
    except Exception as error:  # the library lets through the errors of several HTTP clients
        if or_main and re.search(r"revision '.*' doesn't exist", str(error), re.IGNORECASE):
            log.warning("the Hub does not know revision %s of %s; loading `main` instead", spec.revision, spec.repo)
            return load_from_hub(replace(spec, revision="main"))
        raise Unavailable(_explain(spec, error)) from None
    if isinstance(loaded, dict):
        if len(loaded) > 1:
            raise CalibrateError(f"{spec.repo} has the splits {', '.join(loaded)}; write hf:{spec.repo}::SPLIT")
        (loaded,) = loaded.values()
    return HubData(spec, loaded, *_provenance(spec, loaded))


def _require_an_answer(spec: HubSpec) -> None:
    """Raises if the Hub cannot be reached. It asks once, where `load_dataset` would go on trying for minutes."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    with suppress(errors.HfHubHTTPError):  # a refusal is an answer too, and `load_dataset` tells its cause
        get_hf_file_metadata(hf_hub_url(spec.repo, "README.md", repo_type="dataset"), timeout=_TIMEOUT)


def _explain(spec: HubSpec, error: Exception) -> str:
    """Words the cause and the remedy for a data set that could not be loaded."""
    access = (
        f"Accept its terms at https://huggingface.co/datasets/{spec.repo}, then set HF_TOKEN or run `hf auth login`"
    )
    if "gated" in str(error).lower():
        return f"{spec.repo} is gated. {access}"
    if isinstance(error, FileNotFoundError):
        return f"the Hub did not hand over {spec.repo}: it may be gated, private or misnamed, or the Hub down. {access}"
    return f"the Hub cannot be reached for {spec.repo}, or refused it. Check the network. {access}"


def _provenance(spec: HubSpec, dataset: Any) -> tuple[str | None, list[SourceFile]]:
    """Finds the revision that was loaded, for which the library names its cache folder, and the hash of its file."""
    from huggingface_hub import try_to_load_from_cache

    folders = [Path(entry["filename"]).parent.name for entry in dataset.cache_files]
    revision = next((name for name in folders if re.fullmatch(r"[0-9a-f]{40}", name)), None)
    if revision and spec.file:
        cached = try_to_load_from_cache(spec.repo, spec.file, revision=revision, repo_type="dataset")
        if isinstance(cached, str):
            return revision, [SourceFile(name=spec.file, sha256=file_sha256(Path(cached)))]
    return revision, []
