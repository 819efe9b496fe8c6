"""Reads settings from a JSON or YAML file, or from one `KEY=VALUE`. No message quotes a value: it may be a secret."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from calibrate.errors import CalibrateError

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
MAX_VALUES = 100_000
MAX_DIGITS = 300
_BLANK_BYTES = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"  # white space and byte-order marks, in UTF-8 or UTF-16
_BAD_VALUE = (ValueError, KeyError, IndexError, AttributeError, TypeError, OverflowError)  # PyYAML lets these through
# A value that is typed for such a key stays text, even if it looks like a number or a list.
_ALWAYS_TEXT = re.compile(r"(^|[_-])(api_?key|token|password|secret|authorization)$", re.IGNORECASE)


def leaves(tree: Mapping[str, Any], under: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Gives each value in a tree of settings, with the keys that lead to it."""
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield from leaves(value, (*under, key))
        else:
            yield (*under, key), value


def _unique(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if str(key) in values:
            raise CalibrateError(f"the key {key!r} is set twice; keep one")
        values[str(key)] = value
    return values


class _Loader(yaml.SafeLoader):
    """YAML without its surprises: `no` and dates stay text, and a key cannot be set twice."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        wordy = tag.endswith(":bool") and value.lower() not in ("true", "false")
        return self.DEFAULT_SCALAR_TAG if wordy or tag.endswith(":timestamp") else tag

    def scan_plain(self) -> Any:
        """Lets a question mark stand in unquoted text between braces, as YAML allows and PyYAML does not."""
        peek = super().peek
        self.peek = lambda index=0: peek(index).replace("?", "x")  # type: ignore[method-assign]
        try:
            return super().scan_plain()
        finally:
            del self.peek

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        _unique((key.value, None) for key, _ in node.value)
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


def read_file(path: Path) -> dict[str, Any]:
    """Reads a config file into a tree of settings, or says why it cannot."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise CalibrateError("it is larger than the limit of 1 MiB for a config file")
        if path.suffix.lower() == ".json" and raw.strip(_BLANK_BYTES):
            values = json.loads(raw, object_pairs_hook=_unique)
        else:
            values = yaml.load(raw, _Loader)
        if not isinstance(values, dict | None):
            raise CalibrateError("a config file holds a map of keys, such as `run: {seed: 1}`")
        _check_size(values)
    except OSError as error:
        raise CalibrateError(f"cannot read the config file {path}: {error.strerror}") from None
    except (UnicodeError, yaml.reader.ReaderError):
        raise CalibrateError(f"{path} is not UTF-8 text, or holds a control character; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise CalibrateError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise CalibrateError(f"{path}{where}: not valid YAML; check its indents (no tabs) and quotes") from None
    except _BAD_VALUE:
        raise CalibrateError(
            f"{path}: a number has over {MAX_DIGITS} digits, or a value does not fit its !!tag; put it in quotes"
        ) from None
    except RecursionError:
        raise CalibrateError(f"{path}: nested deeper than the limit of {MAX_DEPTH} levels") from None
    except CalibrateError as error:
        raise CalibrateError(f"{path}: {error}") from None
    return values or {}


def _check_size(values: Any) -> None:
    """Refuses what is too large to be settings. YAML's aliases can make a small file unfold into an endless tree."""
    waiting, seen = [(values, 0)], 0
    while waiting:
        value, depth = waiting.pop()
        seen += 1
        if depth > MAX_DEPTH or seen > MAX_VALUES:
            raise CalibrateError(f"past the limits of {MAX_DEPTH} levels and {MAX_VALUES:,} values")
        if isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
            raise CalibrateError(f"a number has over {MAX_DIGITS} digits; put it in quotes if it is meant as text")
        if isinstance(value, bytes | set | tuple):
            raise CalibrateError("a setting is a text, a number, a list or a map; remove the !!tag")
        if isinstance(value, dict | list):
            waiting.extend((inner, depth + 1) for inner in (value.values() if isinstance(value, dict) else value))


def read_value(key: str, text: str) -> Any:
    """Reads a value from the command line or the environment as a list, map, number, boolean or null, else text."""
    if _ALWAYS_TEXT.search(key):
        return text
    try:
        if text.startswith("[") or (text.startswith("{") and (":" in text or text == "{}")):
            value = yaml.load(text, _Loader)
            _check_size(value)
            return value
        value = json.loads(text)
    except (*_BAD_VALUE, RecursionError, yaml.YAMLError):
        return text
    return value if json.dumps(value) == text else text  # so that `1.10` is not turned into 1.1
