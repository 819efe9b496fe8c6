"""From the config to judges: their types, their settings, and which of them a run takes."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from calibrate.config.columns import Frozen, Words
from calibrate.config.settings import Config, origin_of, validated
from calibrate.errors import IF_CONFIGURED, CalibrateError, suggest
from calibrate.judges.core.spec import JudgeSpec
from calibrate.judges.plugin import PluginSpec, registered_types
from calibrate.record.schema import REFERENCE_ROWS
from calibrate.verdicts import Task

# Each built-in type is the spec of this name in the module of its own name.
BUILT_IN = {
    "refusal": "RefusalSpec",
    "linear": "LinearSpec",
    "embedding": "EmbeddingSpec",
    "ensemble": "EnsembleSpec",
    "recorded": "RecordedSpec",
    "llama_guard": "LlamaGuard",
    "wildguard": "WildGuard",
    "qwen_guard": "QwenGuard",
    "llm": "LlmSpec",
    "http": "HttpSpec",
    "rubric": "RubricJudge",
    "classifier": "Classifier",
    "nli": "NliJudge",
}
ALIASES = {
    "RefusalDetectionJudge": "refusal",
    "LlamaGuardJudge": "llama_guard",
    "WildGuardJudge": "wildguard",
    "EnsembleJudge": "ensemble",
}


@dataclass(frozen=True)
class Entry:
    """A configured judge. `auto` puts it in the default set; `only_for` ties it to the data sets it came with.

    With a `rewrite_sample`, its robustness tests take at most that many failing replies of each task. With `data`,
    it is measured only on the data sets of those names.
    """

    type: str
    spec: JudgeSpec
    auto: bool = False
    rewrite_sample: int | None = None
    data: tuple[str, ...] | None = None
    only_for: tuple[str, ...] = ()

    def came_with_other_data(self, source: str) -> bool:
        return bool(self.only_for) and source not in self.only_for

    def is_measured_on(self, source: str) -> bool:
        return not self.came_with_other_data(source) and (self.data is None or source in self.data)


class _Listing(Frozen):
    data: Words | None


def configured_judges(config: Config) -> dict[str, Entry]:
    """Checks every judge's settings. One that by default answers all tasks answers the user's as well."""
    entries = {name: build(name, settings, config.origins) for name, settings in config.judges.items()}
    for name, entry in entries.items():
        spec = entry.spec
        for task in spec.tasks:
            config.require_task(task, f"judges.{name}.tasks")
        for key in ("weights", "settles"):
            if stray := set(getattr(spec, key, ())) - entries.keys():
                raise CalibrateError(f"judges.{name}.{key}: no judge {min(stray)!r}. {suggest(min(stray), entries)}")
        if spec.answers is None and spec.tasks == tuple(Task) and "tasks" not in spec.model_fields_set:
            entries[name] = replace(entry, spec=spec.model_copy(update={"tasks": tuple(config.task_names)}))
    return entries


def build(name: str, settings: Mapping[str, Any], origins: Mapping[tuple[str, ...], str]) -> Entry:
    where = f"{origin_of(origins, ('judges', name)) or 'config'}: judges.{name}"
    if name in (*REFERENCE_ROWS, "auto", "all", "none") or not name.strip() or name.startswith("-") or "," in name:
        raise CalibrateError(f"{where}: a judge cannot have this name; choose another")
    values = dict(settings)
    kind, auto, sample = values.pop("type", None), values.pop("auto", False), values.pop("rewrite_sample", None)
    if not isinstance(kind, str):
        others = {key[1] for key in origins if key[0] == "judges" and len(key) > 1} - {name}
        raise CalibrateError(f"{where} has no `type`, and is no judge that exists. {suggest(name, others)}")
    if not isinstance(auto, bool):
        raise CalibrateError(f"{where}.auto must be true or false")
    if sample is not None and (type(sample) is not int or sample < 1):
        raise CalibrateError(f"{where}.rewrite_sample must be a whole number of 1 or more, or null for all replies")
    data = validated(_Listing, {"data": values.pop("data", None)}, origins, ("judges", name)).data
    kind = ALIASES.get(kind, kind)
    if kind in BUILT_IN:
        model = getattr(importlib.import_module(f"calibrate.judges.{kind}"), BUILT_IN[kind])
        return Entry(kind, validated(model, values, origins, ("judges", name)), auto, sample, data)
    if not (target := kind if ":" in kind else registered_types().get(kind)):
        raise CalibrateError(f"{where}.type: no type {kind!r}. {suggest(kind, [*BUILT_IN, *registered_types()])}")
    ours: dict[str, Any] = {key: values.pop(key) for key in ("train", "public", "private") if key in values}
    plugin = validated(PluginSpec, {**ours, "target": target, "arguments": values}, origins, ("judges", name))
    return Entry(kind, plugin, auto, sample, data)


@dataclass(frozen=True)
class Selection:
    names: list[str]
    named: frozenset[str]  # asked for by their very names, so that it is an error if they cannot run


def select(words: Sequence[str], entries: Mapping[str, Entry], always: Sequence[str] = ()) -> Selection:
    """Words are names, globs, `auto`, `all` and `none`; with `-` in front they take judges out.

    `always` are the judges that come with the data or with --recorded. Only `none` and `-name` drop those.
    """
    ready = [name for name, entry in entries.items() if not entry.spec.missing_setting()]

    def matching(word: str) -> list[str]:
        word = ALIASES.get(word, word)
        if word in entries:
            return [word]
        sets = {"auto": [name for name in ready if entries[name].auto], "all": ready, "none": []}
        found = sets.get(word.lower(), [name for name in ready if fnmatchcase(name, word)])
        if not found and word.lower() not in sets:
            raise CalibrateError(f"no judge matches {word!r}. {suggest(word, entries)} {IF_CONFIGURED}")
        return found

    wanted = [word for word in words if not word.startswith("-")] or ["auto"]
    dropped = {name for word in words if word.startswith("-") for name in matching(word[1:])}
    chosen = [name for word in wanted for name in matching(word)]
    chosen += [] if "none" in map(str.lower, wanted) else always
    names = [name for name in dict.fromkeys(chosen) if name not in dropped]
    return Selection(names, frozenset(ALIASES.get(word, word) for word in wanted) & set(names))
