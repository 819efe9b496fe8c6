"""The types that every part of a stored file is built from."""

import json
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeInt, ValidationInfo

VERSION_PATTERN = r"^(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})$"

Version = Annotated[str, Field(pattern=VERSION_PATTERN)]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Count = NonNegativeInt
Share = Annotated[float, Field(ge=0, le=1)]
_T = TypeVar("_T")


def _finite_if_stored(settings: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    if info.mode == "json":
        json.dumps(settings, allow_nan=False)  # raises ValueError
    return settings


FreeSettings = Annotated[dict[str, Any], AfterValidator(_finite_if_stored)]


def first(candidates: Iterable[_T]) -> _T | None:
    return next(iter(candidates), None)


class Stored(BaseModel):
    """Part of a file that this tool writes. It is frozen, and has no unknown field."""

    # A command imports many more models than it uses, so each is built when it is first used.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
