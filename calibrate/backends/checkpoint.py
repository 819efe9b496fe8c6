"""Finds a model in a folder, in the local cache or on the Hub, without downloading or loading it."""

import hashlib
import json
import logging
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from calibrate.errors import Unavailable
from calibrate.resources import packaged_yaml

log = logging.getLogger(__name__)

_HUB_ID = re.compile(r"\w[\w.-]*(/[\w.-]+)?")
_HUB_SECONDS = 15
_MODEL_FILES = (".safetensors", ".bin", ".json", ".jinja", ".model", ".txt")


@dataclass(frozen=True)
class Checkpoint:
    """One version of a model's files. `revision` is a commit on the Hub, or for a folder the hash of its files."""

    location: str
    revision: str
    parameters: int
    download_bytes: int = 0

    @property
    def is_folder(self) -> bool:
        return self.revision.startswith("sha256:")

    @property
    def is_here(self) -> bool:
        """Says whether its weights are on this machine."""
        return self.is_folder or _cached(self.location, self.revision) is not None

    @property
    def name(self) -> str:
        """Its name for a record, which of a folder is only the last part of the path."""
        return f"local folder {Path(self.location).name}" if self.is_folder else self.location


def find_checkpoint(model: str, revision: str | None, *, may_download: bool = True) -> Checkpoint:
    """Finds a model at the given revision, or else at the one that is pinned for it, or else at `main`."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (weights := _weights(folder)):
            raise Unavailable(f"{folder} does not hold a whole model: config.json and its weights")
        return Checkpoint(str(folder.resolve()), _folder_hash(folder), _count_parameters(weights))
    if not _HUB_ID.fullmatch(model):
        raise Unavailable(f"{model} is neither a folder nor a model id on the Hugging Face Hub")
    pinned = packaged_yaml("models.yaml").get(model)
    wanted = revision or pinned or "main"
    cached = _cached(model, wanted)
    if cached and (cached.revision == wanted or not may_download):
        return cached
    if not may_download:
        raise Unavailable("no model is downloaded for a run that fell back on the sample", "name the data with --data")
    try:
        return _on_hub(model, wanted, or_main=revision is None and pinned is not None)
    except Unavailable:
        if cached:
            return cached
        raise


def _weights(folder: Path) -> list[Path]:
    """Lists the weight files, or none where the config or any shard is missing."""
    for name in ("model.safetensors", "pytorch_model.bin"):
        index = folder / f"{name}.index.json"
        shards = set(json.loads(index.read_bytes())["weight_map"].values()) if index.is_file() else {name}
        if all((folder / file).is_file() for file in ("config.json", *shards)):
            return [folder / shard for shard in sorted(shards)]
    return []


def _count_parameters(weights: list[Path]) -> int:
    from safetensors import SafetensorError, safe_open

    total = 0
    for path in weights:
        if path.suffix != ".safetensors":
            total += path.stat().st_size // 2
            continue
        try:
            with safe_open(path, "numpy") as tensors:
                total += sum(math.prod(tensors.get_slice(name).get_shape()) for name in tensors.offset_keys())
        except SafetensorError:
            raise Unavailable(f"{path} is damaged, or only a Git LFS pointer", "fetch it again") from None
    return total


def _folder_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.iterdir() if path.suffix in _MODEL_FILES and path.is_file()):
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"


def _cached(model: str, revision: str) -> Checkpoint | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(model, "config.json", revision=revision)
    if isinstance(config, str) and (weights := _weights(Path(config).parent)):
        return Checkpoint(model, Path(config).parent.name, _count_parameters(weights))
    return None


def _on_hub(model: str, revision: str, *, or_main: bool) -> Checkpoint:
    from huggingface_hub import HfApi

    api = HfApi()
    try:
        info = api.model_info(model, revision=revision, files_metadata=True, timeout=_HUB_SECONDS)
        if info.gated:
            api.auth_check(model)
    except Exception as error:  # offline mode, the HTTP client and the Hub each have their own errors
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status == 404 and or_main:
            newest = _on_hub(model, "main", or_main=False)
            log.warning("the Hub does not know revision %s of %s; using `main`, %s", revision, model, newest.revision)
            return newest
        raise _hub_fault(model, revision, status) from None
    size = _weights_size(info)
    parameters = info.safetensors.total if info.safetensors else size // 2
    return _cached(model, str(info.sha)) or Checkpoint(model, str(info.sha), parameters, size)


def _weights_size(info: Any) -> int:
    for suffix in (".safetensors", ".bin"):
        files = [file for file in info.siblings or () if re.fullmatch(rf"(pytorch_)?model.*\{suffix}", file.rfilename)]
        if size := sum(file.size or 0 for file in files):
            return int(size)
    counts = info.safetensors.parameters if info.safetensors else {}
    return sum(count * (4 if "32" in dtype else 2) for dtype, count in counts.items())


def _hub_fault(model: str, revision: str, status: int | None) -> Unavailable:
    or_folder = "or set the judge's `model` to a local folder"
    if status in (401, 403):
        remedy = f"if it is gated, accept its terms at https://huggingface.co/{model} and set HF_TOKEN, {or_folder}"
        return Unavailable(f"the Hub refused access to {model} (HTTP {status})", remedy, refused_model=model)
    if status == 404:
        cause = f"the Hugging Face Hub has no model {model} at revision {revision}, and there is no such folder"
        return Unavailable(cause, "check the name")
    return Unavailable(f"the Hugging Face Hub cannot be reached for {model}", f"check the network, {or_folder}")
