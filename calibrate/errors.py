"""The faults that are expected. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class CalibrateError(Exception):
    """Bad input or set-up. Commands print the message and exit with 2."""


class Unavailable(CalibrateError):
    """A judge or a data set cannot be had here. A run records such a judge as not measured."""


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
