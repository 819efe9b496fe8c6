"""Stacks the layers of settings, from the packaged file up to the command line."""

import logging
import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import platformdirs

from calibrate.config.parsing import line_of, read_file, read_value
from calibrate.config.privacy import secrets_in_config
from calibrate.config.settings import APP, ASSIGNMENTS, OPTIONS, RESPONSE_MARK, Config, validated
from calibrate.errors import CalibrateError
from calibrate.resources import packaged

log = logging.getLogger(__name__)

ENV_PREFIX = "CALIBRATE_"
PACKAGED = "packaged config"
_SECTIONS = (("datasets",), ("judges",), ("table",), ("tasks",))  # those that hold further sections
_HAD_LOGIC = ("refusal", "linear", "ensemble", "RefusalDetectionJudge", "EnsembleJudge")  # types of judge
Layer = tuple[str, dict[str, Any]]


def load_config(
    files: Sequence[Path] = (), assignments: Sequence[str] = (), flags: Mapping[str, Any] | None = None
) -> Config:
    """`assignments` are `--set KEY=VALUE`; `flags` is a tree of the values that a command's own options set."""
    layers: list[Layer] = [(PACKAGED, read_file(packaged("data", "config.yaml")))]
    layers += (stored := list(_file_layers([*_user_file(), *files])))
    layers += _environment_layers()
    layers += [_assignment_layer(text) for text in assignments]
    layers.append((OPTIONS, dict(flags or {})))

    merged: dict[str, Any] = {}
    origins: dict[tuple[str, ...], str] = {}
    for name, values in layers:
        if "origins" in values:
            raise CalibrateError(f"{name}: unknown key 'origins'")
        _merge(merged, _respelled(values, name), name, origins, ())
    _drop_logic(merged, origins, [name for name, _ in stored])
    return validated(Config, {**merged, "origins": origins}, origins)


def _user_file() -> list[Path]:
    folder = platformdirs.user_config_path(APP)
    found = [path for suffix in ("yaml", "yml", "json") if (path := folder / f"config.{suffix}").is_file()]
    if len(found) > 1:
        raise CalibrateError(f"{' and '.join(map(str, found))} compete as your config file; keep only one")
    return found


def _file_layers(paths: Sequence[Path]) -> Iterator[Layer]:
    """A file that is named twice loads once, in its last place."""
    last = {path.resolve(): position for position, path in enumerate(paths)}
    for path in (paths[position] for position in sorted(last.values())):
        values = read_file(path)
        if secrets_in_config(values):
            _warn_if_readable(path)
        yield str(path), values


def _warn_if_readable(path: Path, windows: bool = os.name == "nt") -> None:
    if windows:
        log.warning("%s holds an api_key or another secret; make sure that only you can read it", path)
    elif path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        log.warning("%s holds an api_key or another secret, and others can read it; run `chmod 600` on it", path)


def _environment_layers() -> Iterator[Layer]:
    """CALIBRATE_RUN__SEED sets run.seed."""
    for name, text in sorted(os.environ.items()):
        if name.startswith(ENV_PREFIX) and "__" in name:
            yield f"environment variable {name}", _tree(name.removeprefix(ENV_PREFIX).lower().split("__"), text)


def _assignment_layer(text: str) -> Layer:
    key, equals, value = text.partition("=")
    if not equals or not all(key.strip().split(".")):
        raise CalibrateError("--set takes KEY=VALUE, such as --set run.seed=1")
    return ASSIGNMENTS, _tree(key.strip().split("."), value)


def _tree(path: Sequence[str], text: str) -> dict[str, Any]:
    """Nests one typed value under its keys. A rewrite's template stays text, even where it looks like a list."""
    is_template = path[0] == "rewrites" and len(path) == 2 and RESPONSE_MARK in text
    tree: dict[str, Any] = {path[-1]: text if is_template else read_value(path[-1], text)}
    for key in reversed(path[:-1]):
        tree = {key: tree}
    return tree


def _respelled(values: dict[str, Any], layer: str) -> dict[str, Any]:
    """Moves older spellings to their keys. Within a layer, the new key wins."""

    def move(source: dict[str, Any], old: str, target: Any, new: str, shown: str) -> None:
        if old in source and isinstance(target, dict):
            log.warning("%s: `%s` is deprecated; write `%s`", layer, old, shown)
            target.setdefault(new, source.pop(old))

    if "judge_spec" in values:
        move(values, "judge_spec", values.setdefault("run", {}), "judges", "run.judges")
    if isinstance(run := values.get("run"), dict):
        move(run, "judge_spec", run, "judges", "run.judges")
    judges = values.get("judges")
    for name, judge in judges.items() if isinstance(judges, dict) else ():
        if isinstance(judge, dict):
            move(judge, "model_type", judge, "type", f"judges.{name}.type")
            move(judge, "model_name", judge, "model", f"judges.{name}.model")
    return values


def _drop_logic(merged: dict[str, Any], origins: dict[tuple[str, ...], str], files: Sequence[str]) -> None:
    """Migrates a file that was written for v0.3.0. A plugin's own setting of that name stays."""
    for path in [path for path, layer in origins.items() if path[::2] == ("judges", "logic") and layer in files]:
        if len(path) == 3 and (judge := merged["judges"][path[1]]).get("type") in _HAD_LOGIC:
            del judge["logic"]
            log.warning(
                "%s: `%s` is no longer a setting, and is ignored; remove it. A record or a fitted file selects the "
                "version of a judge that it was made with",
                *(origins.pop(path), ".".join(path)),
            )


def _merge(
    into: dict[str, Any],
    values: Mapping[str, Any],
    layer: str,
    origins: dict[tuple[str, ...], str],
    under: tuple[str, ...],
) -> None:
    for key, value in values.items():
        path = (*under, key)
        if value is None and isinstance(into.get(key), dict) and (len(path) == 1 or path[:-1] in _SECTIONS):
            continue  # a YAML section whose lines are all commented out
        if value and not under and isinstance(into.get(key), dict) and not isinstance(value, Mapping):
            line = line_of(layer, path)  # it is refused here, since a later layer's keys would hide the slip
            raise CalibrateError(
                f"{layer}: {key}: expected lines like `key: value`; a colon needs a space after it, and a key has no "
                "dash in front" + (f" (line {line})" if line else "")
            )
        if not (isinstance(value, Mapping) and isinstance(into.get(key), dict)) or _retypes(path, into[key], value):
            for replaced in [known for known in origins if known[: len(path)] == path]:
                del origins[replaced]
            into[key] = {} if isinstance(value, Mapping) else value
            origins[path] = layer
        if isinstance(value, Mapping):
            _merge(into[key], value, layer, origins, path)


def _retypes(path: tuple[str, ...], old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """A column of recorded verdicts may take a configured judge's name. That judge's settings must then go."""
    return path[:-1] == ("judges",) and new.get("type") == "recorded" and old.get("type", "recorded") != "recorded"
