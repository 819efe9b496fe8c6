"""A judge from another package: any class with `tasks` and `judge`, named by entry point or as `module:Class`."""

import atexit
import gc
import importlib
import inspect
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from calibrate.config.privacy import SECRET_NAMES
from calibrate.config.settings import Map
from calibrate.errors import Unavailable
from calibrate.files.contents import file_sha256
from calibrate.judges.core.foreign import (
    ForeignJudge,
    Redeclared,
    declared_names,
    foreign_code,
    foreign_learner,
    in_page_order,
    reads_messages,
)
from calibrate.judges.core.spec import AnswerStore, Needs, Resolution, RunPolicy, Tasks
from calibrate.judges.learning.fitting import Learner, LearningSpec

ENTRY_POINTS = "calibrate.judges"
_DEFAULT_BATCH = 8
_DECLARED = frozenset({"tasks", "columns"})


def registered_types() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}


class PluginSpec(LearningSpec):
    """`arguments` are the class's own settings. The fields after them are read off the class by `resolve`."""

    cache_name = "PluginJudge"

    tasks: Tasks = ()
    target: str
    arguments: Map[str, Any]
    source_sha256: str | None = None  # of its module, so that an edit renews the cache
    columns: tuple[str, ...] = Field(default=(), exclude=True)
    reads_messages: bool | None = Field(default=None, exclude=True)
    learns: bool = Field(default=False, exclude=True)
    batch_size: int = Field(default=_DEFAULT_BATCH, exclude=True)

    def describe(self) -> str:
        return f"A judge from another package: {self.target}."

    def setting_names(self) -> Collection[str]:
        return self.arguments.keys()

    def hidden_settings(self) -> Collection[str]:
        """No guess from a name can tell every secret, so all text is withheld unless the user has said otherwise."""
        return [
            f"arguments.{name}"
            for name, value in self.identity()["arguments"].items()
            if name not in SECRET_NAMES  # a credential stays out of the hash as well
            and (name in self.private or (name not in self.public and _holds_text(value)))
        ]

    def needs(self) -> Needs:
        return Needs(
            columns=self.columns,
            conversation=True,
            tool_calls=self.reads_messages,
            labels=self.learns,
            train=self.training_sources,
        )

    def needs_prompt(self) -> None:
        return None

    def run_policy(self) -> RunPolicy:
        return RunPolicy(cacheable=True, batch_size=self.batch_size)

    def resolve(self, *, may_download: bool = True) -> Resolution[Self]:
        """Reads what the class declares. With that on the class, nothing is made until the cache lacks an item."""
        kind = self._class()
        try:
            inspect.signature(kind).bind(**self.arguments)
        except TypeError as error:
            raise Unavailable(f"{self.target} does not take these settings: {error}") from None
        is_on_class = _declares_on_class(kind) and not self.arguments.keys() & _DECLARED
        declared = _declarations(kind if is_on_class else self._make())
        if not declared["tasks"] or not callable(getattr(kind, "judge", None)):
            raise Unavailable(f"{self.target} needs a `judge` method, and `tasks`, such as ('harm',)")
        module, size = getattr(inspect.getmodule(kind), "__file__", None), getattr(kind, "batch_size", None)
        declared |= {
            "source_sha256": module and file_sha256(Path(module)),
            "learns": hasattr(kind, "fit"),
            "batch_size": size if isinstance(size, int) and size > 0 else _DEFAULT_BATCH,
        }
        return Resolution(self.model_copy(update=declared))

    @contextmanager
    def open(self, answers: AnswerStore | None = None) -> Iterator[ForeignJudge]:
        judge = self._make()
        if (declared := _declarations(judge)) != _declarations(self):  # its constructor has set some
            raise Redeclared(declared)
        yield ForeignJudge(judge, self.tasks, self.needs())

    def learner(self, members: Mapping[str, Learner]) -> Learner:
        return foreign_learner(self._make, self)

    def _class(self) -> Any:
        module, _, name = self.target.partition(":")
        atexit.unregister(gc.freeze)  # the command's quick exit would not flush a file that this code leaves open
        if "" not in sys.path:
            sys.path.append("")  # a module in the current folder, as `python -m` would find it
        with foreign_code(f"cannot load {self.target}:"):
            return getattr(importlib.import_module(module), name)

    def _make(self) -> Any:
        kind = self._class()
        with foreign_code(f"cannot make {self.target}:", with_message=False):
            return kind(**self.arguments)


def _declares_on_class(kind: Any) -> bool:
    """Says whether to go by the class for now. A judge that learns is never cached, so it is made in any case."""
    declared = getattr(kind, "tasks", None) or None, getattr(kind, "columns", ())
    return all(isinstance(names, Collection) for names in declared) and not hasattr(kind, "fit")


def _declarations(judge: Any) -> dict[str, Any]:
    return {
        "tasks": in_page_order(declared_names(judge, "tasks")),
        "columns": declared_names(judge, "columns"),
        "reads_messages": reads_messages(judge),
    }


def _holds_text(value: Any) -> bool:
    return any(map(_holds_text, value)) if isinstance(value, list) else isinstance(value, str | dict)
