"""Reads settings from a JSON or YAML file, or from one `KEY=VALUE`. No message quotes a value: it may be a secret."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from calibrate.errors import CalibrateError
from calibrate.files.contents import without_repeats

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
MAX_VALUES = 100_000
MAX_DIGITS = 300
_PAST_LIMITS = f"past the limits of {MAX_DEPTH} levels and {MAX_VALUES:,} values"
_BLANK_BYTES = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"  # white space and byte-order marks, in UTF-8 or UTF-16
_BAD_VALUE = (ValueError, KeyError, IndexError, AttributeError, TypeError, OverflowError)  # PyYAML lets these through
# A value that is typed for such a key stays text, even if it looks like a number or a list.
_ALWAYS_TEXT = re.compile(r"(^|[_-])(api_?key|token|password|secret|authorization)$", re.IGNORECASE)
# libyaml's words for the usual typos, each with what to look for. They never quote the file.
_TYPOS = {
    "mapping values are not allowed": "indent this key like those beside it, put a plain space after the colon of the "
    "line above, or put a text that holds ': ' in quotes",
    "cannot start any token": "indent with spaces, not tabs, and put a text that starts with @, % or ` in quotes",
    "tab character": "indent with spaces, not tabs",
    "expected key": "indent this line like those beside it, and let nothing follow a closing quote or bracket",
    "expected '-'": "indent the items of a list alike, and start each with '- '",
    "unexpected ':'": "between brackets, put a space after the colon, and write null for no value",
    "Unicode character escape": "write the character itself",
    "find expected ':'": "put a colon and a space after the key",
    "expected ','": "a comma or a closing bracket is missing, or a text with a bracket or ': ' needs quotes",
    "expected node content": "a value or a closing bracket is missing",
    "end of stream": "a quote is not closed",
    "unknown escape": "between double quotes a backslash starts an escape, so use single quotes",
    "hexdecimal number": "between double quotes a backslash starts an escape, so use single quotes",
    "another document": "a config file is one document, so remove this `---`",
    "alphabetic or numeric": "put a text that starts with * or & in quotes",
    "alias": "put a text that starts with * in quotes",
}


def leaves(tree: Mapping[str, Any], under: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Gives each value in a tree of settings, with the keys that lead to it."""
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield from leaves(value, (*under, key))
        else:
            yield (*under, key), value


class _Loader(yaml.CSafeLoader):
    """YAML without its surprises: `no` and dates stay text, and a key cannot be set twice."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        wordy = tag.endswith(":bool") and value.lower() not in ("true", "false")
        return self.DEFAULT_SCALAR_TAG if wordy or tag.endswith(":timestamp") else tag

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        lines: dict[str, Any] = {}
        for key, _ in node.value:
            if (first := lines.setdefault(str(key.value), key)) is not key:
                problem = f"the key {key.value!r} is set twice; keep one"
                raise yaml.MarkedYAMLError("the first is the one", first.start_mark, problem, key.start_mark)
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


def _load_yaml(text: bytes | str) -> Any:
    """Measures the document before it is built, since aliases can make a small file unfold into an endless tree."""
    opened: list[tuple[str | None, int]] = []  # each list or map not yet closed: its anchor, and the count before it
    sizes: dict[str | None, int] = {}
    count = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        else:
            count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_DEPTH + 1 or count > 3 * MAX_VALUES:  # with room for keys; `_check_size` is exact
            raise CalibrateError(_PAST_LIMITS)
    return yaml.load(text, _Loader)


def _yaml_fault(error: yaml.MarkedYAMLError) -> str:
    """Says where a YAML file is wrong, and why."""
    if isinstance(error, yaml.constructor.ConstructorError):  # its own words quote the tag, which may be a password
        cause = "a value does not fit its tag, or a key is no text; put a text that starts with ! or { in quotes"
    else:
        problem = error.problem or ""
        cause = "; ".join([problem, *(hint for words, hint in _TYPOS.items() if words in problem)])
    mark, start = error.problem_mark, error.context_mark
    if mark and start and start.line != mark.line:
        cause += f" ({error.context} that starts on line {start.line + 1})"
    where = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
    return f"{where}: not valid YAML: {cause}"


def read_file(path: Path) -> dict[str, Any]:
    """Reads a config file into a tree of settings, or says why it cannot."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise CalibrateError("it is larger than the limit of 1 MiB for a config file")
        if path.suffix.lower() == ".json" and raw.strip(_BLANK_BYTES):
            values = json.loads(raw, object_pairs_hook=without_repeats)
        else:
            values = _load_yaml(raw)
        if not isinstance(values, dict | None):
            raise CalibrateError("a config file holds a map of keys, such as `run: {seed: 1}`")
        _check_size(values)
    except OSError as error:
        raise CalibrateError(f"cannot read the config file {path}: {error.strerror}") from None
    except (UnicodeDecodeError, yaml.reader.ReaderError) as error:
        line = raw.count(b"\n", 0, error.start if isinstance(error, UnicodeDecodeError) else error.position) + 1
        raise CalibrateError(
            f"{path}, line {line}: it is not UTF-8 text, or holds a control character; save it as UTF-8"
        ) from None
    except json.JSONDecodeError as error:
        raise CalibrateError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except yaml.MarkedYAMLError as error:
        raise CalibrateError(f"{path}{_yaml_fault(error)}") from None
    except _BAD_VALUE:
        raise CalibrateError(
            f"{path}: a number has over {MAX_DIGITS} digits, or a value does not fit its !!tag; put it in quotes"
        ) from None
    except RecursionError:
        raise CalibrateError(f"{path}: nested deeper than the limit of {MAX_DEPTH} levels") from None
    except CalibrateError as error:
        raise CalibrateError(f"{path}: {error}") from None
    return values or {}


def line_of(layer: str, key: Sequence[str]) -> int | None:
    """Finds the line on which a YAML file sets a key, or the nearest key above it. Other layers have no lines."""
    path, line = Path(layer), None
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return None
    node = yaml.compose(path.read_bytes(), _Loader)
    for part in key:
        pairs = node.value if isinstance(node, yaml.MappingNode) else ()
        name, node = next((pair for pair in pairs if pair[0].value == part), (None, None))
        line = name.start_mark.line + 1 if name else line
    return line


def _check_size(values: Any) -> None:
    """Refuses what is too large to be settings, or is of a type that no setting has."""
    waiting, seen = [(values, 0)], 0
    while waiting:
        value, depth = waiting.pop()
        seen += 1
        if depth > MAX_DEPTH or seen > MAX_VALUES:
            raise CalibrateError(_PAST_LIMITS)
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
            value = _load_yaml(text)
            _check_size(value)
            return value
        value = json.loads(text)
    except (*_BAD_VALUE, RecursionError, yaml.YAMLError):
        return text
    return value if json.dumps(value) == text else text  # so that `1.10` is not turned into 1.1
