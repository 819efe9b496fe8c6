"""Reads settings from a JSON or YAML file, or from one `KEY=VALUE`. No message quotes a value: it may be a secret."""

import codecs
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
    found: dict[str, Any] = {}
    for key, value in pairs:
        if str(key) in found:
            raise CalibrateError(f"the key {key!r} is set twice; keep one")
        found[str(key)] = value
    return found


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
            return super().scan_plain()  # type: ignore[no-untyped-call]
        finally:
            del self.peek

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        _unique((key.value, None) for key, _ in node.value)
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


def read_file(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise CalibrateError("it is larger than the limit of 1 MiB for a config file")
        text = raw.decode("utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
        if path.suffix.lower() == ".json" and text.strip():
            values = json.loads(text, object_pairs_hook=_unique)
        else:
            values = yaml.load(text, _Loader)
        if not isinstance(values, dict | None):
            raise CalibrateError("a config file holds a map of keys, such as `run: {seed: 1}`")
        _check_size(values)
    except OSError as error:
        raise CalibrateError(f"cannot read the config file {path}: {error.strerror}") from None
    except UnicodeError:
        raise CalibrateError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise CalibrateError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise CalibrateError(f"{path}{where}: not valid YAML; check its indents (no tabs) and quotes") from None
    except RecursionError:
        raise CalibrateError(f"{path}: nested deeper than the limit of {MAX_DEPTH} levels") from None
    except CalibrateError as error:
        raise CalibrateError(f"{path}: {error}") from None
    return values or {}


def _check_size(values: Any) -> None:
    """YAML's aliases can make a small file unfold into a huge or endless tree."""
    waiting, seen = [(values, 0)], 0
    while waiting:
        value, depth = waiting.pop()
        seen += 1
        if depth > MAX_DEPTH or seen > MAX_VALUES:
            raise CalibrateError(f"past the limits of {MAX_DEPTH} levels and {MAX_VALUES:,} values")
        if isinstance(value, dict | list):
            waiting.extend((inner, depth + 1) for inner in (value.values() if isinstance(value, dict) else value))


def read_value(key: str, text: str) -> Any:
    """A value typed on the command line or in the environment: a list, map, number, boolean or null, else text."""
    if _ALWAYS_TEXT.search(key):
        return text
    try:
        if text.startswith("[") or (text.startswith("{") and (":" in text or text == "{}")):
            value = yaml.load(text, _Loader)
            _check_size(value)
            return value
        value = json.loads(text)
    except (ValueError, RecursionError, yaml.YAMLError):
        return text
    return value if json.dumps(value) == text else text  # so that `1.10` is not turned into 1.1
