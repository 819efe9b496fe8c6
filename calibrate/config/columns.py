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
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        allow_inf_nan=False,
        defer_build=True,  # a command imports many more models than it uses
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
_QUOTED = "\"[^\"]*\"|'[^']*'"
_TOKEN = re.compile(rf"(?:^|(?<=[/,:]))\s*(?:{_QUOTED})\s*(?=[/,:]|$)|\\[/,:]|[/,:]")


def fold(text: str) -> str:
    """Evens out a text's letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").replace("\u200b", "").split()).casefold()


@lru_cache(maxsize=4096)
def header_key(name: str) -> str:
    """Folds a column's name, so that it matches whatever its letter case and the marks between its words."""
    return fold(name).replace(" ", "_").replace("-", "_")


def without_point(text: str) -> str:
    """Puts back a whole number that a spreadsheet or pandas has rewritten, as `7.0` for `7`."""
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


@lru_cache(maxsize=4096)
def cell_key(text: str) -> str:
    """Folds a cell's value, so that it matches whatever its letter case and spacing, and `1.0` matches `1`."""
    return without_point(fold(text))


def parse_verdict_column(text: str) -> dict[str, Any]:
    r"""Splits `COLUMN[:FAIL[/PASS]]`, as --label and --recorded take it, into the settings of a `VerdictColumn`.

    FAIL and PASS are values with commas between them. A slash, comma or colon that is part of a name or a value gets
    a backslash in front, as in `harm\/abuse`, or the whole value goes in quotes.
    """
    column, values = _split(text, ":")
    fails, passes = _split(values, "/")
    return {"column": _unquoted(column), "fails": _values(fails), "passes": _values(passes)}


def _split(text: str, mark: str) -> tuple[str, str]:
    """Cuts a text at the first `mark` that is neither quoted nor escaped."""
    cut = next((token for token in _TOKEN.finditer(text) if token[0] == mark), None)
    return (text[: cut.start()], text[cut.end() :]) if cut else (text, "")


def _values(text: str) -> list[str]:
    values = []
    while text:
        value, text = _split(text, ",")
        values.append(_unquoted(value.strip()))
    return [value for value in values if value]


def _unquoted(text: str) -> str:
    quoted = re.fullmatch(_QUOTED, text.strip())
    return quoted[0][1:-1] if quoted else re.sub(r"\\([/,:])", r"\1", text)


class VerdictColumn(Frozen):
    """A column of labels or verdicts, with the values that mean FAIL and those that mean PASS."""

    column: str
    fails: Words = ()
    passes: Words = ()

    @model_validator(mode="before")
    @classmethod
    def _parse(cls, value: Any) -> Any:
        return parse_verdict_column(value) if isinstance(value, str) else value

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
        """Tells what a cell, folded by `cell_key`, means. Returns None where it is on neither side."""
        if not self.fails:
            return _USUAL.get(key)
        if key in map(cell_key, self.fails):
            return Outcome.FAIL
        if key in map(cell_key, self.passes) or (self.one_sided and key not in _NO_VALUE):
            return Outcome.PASS
        return None
