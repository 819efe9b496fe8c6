"""What made a record: code, libraries and hardware. It names no host, user or folder."""

import platform
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path

from calibrate.record.schema import Provenance
from calibrate.resources import checkout, tool_version, usable_cores

_LIBRARIES = (
    *("numpy", "scipy", "scikit-learn", "google-re2", "cld3-py", "chardet", "pydantic", "pyarrow", "datasets"),
    *("torch", "transformers", "tokenizers", "sentence-transformers", "distributed"),
)


def _git(root: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True, check=True).stdout.strip()


def code_state() -> tuple[str | None, bool | None]:
    """Gives the tool's commit, and whether its checkout differs from it. Both are unknown for an installed wheel."""
    root = checkout()
    with suppress(OSError, subprocess.CalledProcessError):
        if root and (root / ".git").exists():
            return _git(root, "rev-parse", "HEAD"), bool(_git(root, "status", "--porcelain"))
    return None, None


def hardware() -> dict[str, str]:
    import psutil

    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if line.startswith("model name")] if info.is_file() else []
    found = {
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": names[0].partition(":")[2].strip() if names else platform.processor(),
        "cores": str(usable_cores()),
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
    }
    if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
        found["gpu"] = torch.cuda.get_device_name()
    return found


@cache
def _library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def provenance(workers: int, seconds: float) -> Provenance:
    commit, dirty = code_state()
    return Provenance(
        created=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        tool_version=tool_version(),
        commit=commit,
        dirty=dirty,
        libraries=_library_versions(),
        hardware=hardware(),
        workers=workers,
        seconds=round(seconds, 1),
    )
