"""The types that every part of a stored file is built from."""

from collections.abc import Iterable
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

VERSION_PATTERN = r"^(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})$"

Version = Annotated[str, Field(pattern=VERSION_PATTERN)]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Count = NonNegativeInt
Share = Annotated[float, Field(ge=0, le=1)]
_T = TypeVar("_T")


def first(candidates: Iterable[_T]) -> _T | None:
    return next(iter(candidates), None)


class Stored(BaseModel):
    """Part of a file that this tool writes. It is frozen, and has no unknown field."""

    # A command imports many more models than it uses, so each is built when it is first used.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
