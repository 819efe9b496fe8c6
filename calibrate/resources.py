"""Finds templates/, data/ and content/: in the checkout, else in the wheel."""

from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parent


def checkout() -> Path | None:
    """The project's folder, when the code runs from it."""
    root = _PACKAGE.parent
    return root if (root / "pyproject.toml").is_file() and (root / "data" / "config.yaml").is_file() else None


def packaged(*parts: str) -> Path:
    return (checkout() or _PACKAGE / "_bundled").joinpath(*parts)


def packaged_yaml(name: str) -> Any:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return yaml.load(packaged("data", name).read_text(encoding="utf-8"), loader)


def tool_version() -> str:
    from importlib.metadata import version

    return version("judge-calibration")
