"""What the tool has to work with: its packaged templates, data and content, its version, and this machine's cores."""

import os
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parent


def checkout() -> Path | None:
    """Finds the project's folder, when the code runs from it."""
    root = _PACKAGE.parent
    return root if (root / "pyproject.toml").is_file() and (root / "data" / "config.yaml").is_file() else None


def packaged(*parts: str) -> Path:
    return (checkout() or _PACKAGE / "_bundled").joinpath(*parts)


def packaged_yaml(name: str) -> Any:
    import yaml

    return yaml.load(packaged("data", name).read_text(encoding="utf-8"), yaml.CSafeLoader)


def tool_version() -> str:
    from importlib.metadata import version

    return version("judge-calibration")


def usable_cores() -> int:
    """Counts the cores that this process may use, within any limit set by its affinity, its cgroup or Slurm."""
    from joblib import cpu_count

    granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE") or ""
    return int(min(cpu_count(), int(granted)) if granted.isdecimal() and int(granted) else cpu_count())
