"""A judge from another package: any class with `tasks` and `judge`, named by entry point or as `module:Class`."""

import importlib
import inspect
import sys
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Self

from pydantic import PrivateAttr

from calibrate.config.settings import Map
from calibrate.errors import CalibrateError, Unavailable
from calibrate.files import file_sha256
from calibrate.judges.core.spec import Tasks
from calibrate.judges.learning.fitting import Fittable, Folds
from calibrate.verdicts import Item, Judgement, Labels, Task

ENTRY_POINTS = "calibrate.judges"


def registered_types() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}


class PluginJudge(Fittable):
    cacheable = True

    tasks: Tasks = ()
    target: str
    arguments: Map[str, Any]
    source_sha256: str | None = None  # of its module, so that an edit renews the cache
    _trained: Any = PrivateAttr(default=None)

    def _class(self) -> Any:
        module, _, name = self.target.partition(":")
        if "" not in sys.path:
            sys.path.append("")  # a module in the current folder, as `python -m` would find it
        try:
            return getattr(importlib.import_module(module), name)
        except Exception as error:
            raise Unavailable(f"cannot load {self.target}: {type(error).__name__}: {error}") from None

    def _make(self) -> Any:
        try:
            return self._class()(**self.arguments)
        except CalibrateError:
            raise
        except Exception as error:
            raise Unavailable(f"cannot make {self.target}: {type(error).__name__}: {error}") from None

    @cached_property
    def _instance(self) -> Any:
        return self._trained or self._make()

    def prepare(self, *, may_download: bool = True) -> Self:
        """With `tasks` on the class, nothing is made until an item is missing from the cache."""
        if self.fitted:
            raise CalibrateError("only a `linear` judge or a stacked ensemble can be loaded with `fitted`")
        kind = self._class()
        try:
            inspect.signature(kind).bind(**self.arguments)
        except TypeError as error:
            raise Unavailable(f"{self.target} does not take these settings: {error}") from None
        declared = getattr(kind, "tasks", None)
        if not isinstance(declared, list | tuple | set | frozenset) or "tasks" in self.arguments:
            declared = getattr(self._make(), "tasks", ())
        tasks = tuple(task for task in Task if task in list(declared))
        if not tasks or len(tasks) < len(set(declared)) or not callable(getattr(kind, "judge", None)):
            raise Unavailable(f"{self.target} needs a `judge` method, and `tasks` from: {', '.join(Task)}")
        source = getattr(sys.modules.get(kind.__module__), "__file__", None)
        return self.model_copy(update={"tasks": tasks, "source_sha256": source and file_sha256(Path(source))})

    def describe(self) -> str:
        return f"A judge from another package: {self.target}."

    @property
    def batch_size(self) -> int:
        size = getattr(self._class(), "batch_size", None)
        return size if isinstance(size, int) and size > 0 else 8

    @property
    def needs_fit(self) -> bool:
        return self._trained is None and hasattr(self._class(), "fit")

    def fit(self, items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> Self:
        fresh, fitted = self._make(), self.model_copy()
        fitted.close()
        try:
            fitted._trained = fresh.fit(items, labels) or fresh
        except Exception as error:
            raise Unavailable(f"its `fit` raised {type(error).__name__}") from None
        return fitted

    def judge(self, items: Sequence[Item]) -> Sequence[Judgement]:
        judgements: Sequence[Judgement] = self._instance.judge(items)
        return judgements
