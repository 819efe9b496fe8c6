"""The faults that are expected. Each message names the cause and the remedy."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

IF_CONFIGURED = "If a config file defines it, add --config FILE."  # follows a message on an unknown name


class CalibrateError(Exception):
    """Bad input or set-up. Commands print the message and exit with 2."""


class Unavailable(CalibrateError):
    """A judge or a data set cannot be had here. A run records such a judge as not measured.

    The `remedy` is for whoever runs the tool, so published pages give only the `cause`. Two common causes also come
    as data: a model to which access was refused, and the members that an ensemble lacks.
    """

    def __init__(
        self, cause: object = "", remedy: str = "", *, refused_model: str | None = None, missing: Sequence[str] = ()
    ) -> None:
        super().__init__(f"{cause}; {remedy}" if remedy else cause)
        self.cause, self.remedy, self.refused_model, self.missing = str(cause), remedy, refused_model, missing


def missing_extra(extra: str, purpose: str) -> Unavailable:
    return Unavailable(
        f"{purpose} needs the `{extra}` extra: run `make setup`, or `pip install '.[{extra}]'` in the project's folder"
    )


def suggest(word: str, known: Iterable[str]) -> str:
    """Words the end of a message about an unknown name: the nearest real one, or else all of them."""
    names = sorted(known)
    if nearest := get_close_matches(word, names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    listed = ", ".join(name[:40] for name in names[:30])
    return f"Choose from: {listed}{', ...' if len(names) > 30 else ''}." if names else "There are none."
