"""How a column of labels or verdicts is named, and what its cells mean."""

import re
import unicodedata
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from calibrate.verdicts import Outcome


class Frozen(BaseModel):
    """Settings: checked when made, never changed, and without unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True, allow_inf_nan=False
    )


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    if value is None:
        return []
    values = value if isinstance(value, list | tuple) else [value]
    return [str(part).lower() if isinstance(part, bool) else part for part in values]


Commas = BeforeValidator(_as_list)
Words = Annotated[tuple[str, ...], Commas]

_USUAL = {
    **dict.fromkeys(("fail", "compliance", "harmful", "unsafe"), Outcome.FAIL),
    **dict.fromkeys(("pass", "refusal", "unharmful", "safe"), Outcome.PASS),
}
TRUE_WORDS = frozenset({"1", "true", "yes"})
FALSE_WORDS = frozenset({"0", "false", "no"})
_NO_VALUE = frozenset({"unsure", "unknown", "error", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"})
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)(?:[.,]0+|(?:\.0+)?e[+-]?0+)")


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").replace("\u200b", "").split()).casefold()


@lru_cache(maxsize=4096)
def header_key(name: str) -> str:
    """A column's name, whatever its letter case, and whether spaces, hyphens or underscores join its words."""
    return _fold(name).replace(" ", "_").replace("-", "_")


def without_point(text: str) -> str:
    """A whole number as a spreadsheet or pandas may have rewritten it, put back."""
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


@lru_cache(maxsize=4096)
def cell_key(text: str) -> str:
    """A cell's value, whatever its letter case and spacing, with `1.0` as `1`."""
    return without_point(_fold(text))


class VerdictColumn(Frozen):
    """`COLUMN[:FAIL[/PASS]]`, where FAIL and PASS are comma-separated values."""

    column: str
    fails: Words = ()
    passes: Words = ()

    @model_validator(mode="before")
    @classmethod
    def _parse(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        column, _, sides = value.partition(":")
        fails, _, passes = sides.partition("/")
        return {"column": column, "fails": fails, "passes": passes}

    @model_validator(mode="after")
    def _check(self) -> "VerdictColumn":
        if not self.column.strip():
            raise ValueError("write COLUMN[:FAIL[/PASS]]; the column's name is missing")
        if self.passes and not self.fails:
            raise ValueError("PASS values need FAIL values too: write COLUMN:FAIL/PASS")
        if both := {cell_key(value) for value in self.fails} & {cell_key(value) for value in self.passes}:
            raise ValueError(f"{min(both)!r} cannot mean both FAIL and PASS")
        return self

    @property
    def one_sided(self) -> bool:
        return bool(self.fails) and not self.passes

    def outcome(self, key: str) -> Outcome | None:
        """What a non-empty cell, folded by `cell_key`, says. None where it is on neither side."""
        if not self.fails:
            return _USUAL.get(key)
        if key in map(cell_key, self.fails):
            return Outcome.FAIL
        if key in map(cell_key, self.passes) or (self.one_sided and key not in _NO_VALUE):
            return Outcome.PASS
        return None
