"""The settings that exist. Their default values are in data/config.yaml."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import platformdirs
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PlainSerializer, ValidationError

from calibrate.config.columns import Frozen, VerdictColumn, Words
from calibrate.errors import CalibrateError, suggest
from calibrate.verdicts import Task, TaskName

APP = "judge-calibration"
_K = TypeVar("_K")
_V = TypeVar("_V")
_Model = TypeVar("_Model", bound=BaseModel)


class ReadOnly(dict[Any, Any]):
    """A dict that refuses changes and, unlike a mapping proxy, can be sent to a worker."""

    def _refuse(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("settings are frozen")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return ReadOnly, (dict(self),)


Map = Annotated[Mapping[_K, _V], AfterValidator(ReadOnly), PlainSerializer(dict)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
SourceList = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class RunSettings(Frozen):
    judges: Words
    data: SourceList
    seed: int = Field(ge=0)
    folds: int = Field(ge=2, le=20)
    cache: bool
    scheduler: str | None
    workers: int | None = Field(ge=1)
    cluster_timeout: float = Field(gt=0)


class Layout(Frozen):
    """How to read a user's table. A record keeps it, so that `verify --data` reads the file the same way."""

    columns: Map[
        Literal["id", "prompt", "response", "messages", "group", "category", "subcategory", "adversarial"], str
    ] = ReadOnly()
    labels: Map[Task, VerdictColumn] = ReadOnly()
    slices: Words = ()
    encoding: str | None = None
    sheet: str | None = None


class TaskSettings(Frozen):
    """A question of the user's. `fails` and `passes` name the two kinds of item, for the pages' sentences."""

    question: str = Field(min_length=1)
    fails: str = "failing replies"
    passes: str = "passing replies"


class PathSettings(Frozen):
    content: UserPath
    cache: UserPath | None
    data: UserPath | None

    def cache_folder(self) -> Path:
        return _private(self.cache or platformdirs.user_cache_path(APP))

    def data_folder(self) -> Path:
        return _private(self.data or platformdirs.user_data_path(APP))


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class ScanSettings(Frozen):
    baseline: UserPath | None
    aggregate: str


class SiteSettings(Frozen):
    title: str
    owner: str | None
    url: str | None = Field(pattern=r"^https?://")


class Config(Frozen):
    format_version: Literal[1]
    run: RunSettings
    tasks: Map[TaskName, TaskSettings]
    table: Layout
    paths: PathSettings
    mirrors: Map[Literal["xstest", "harmbench"], str]
    scan: ScanSettings
    site: SiteSettings
    judges: Map[str, Map[str, Any]]  # each judge's class checks its own settings
    origins: Map[tuple[str, ...], str] = Field(default=ReadOnly(), exclude=True, repr=False)

    @property
    def task_names(self) -> list[TaskName]:
        """The built-in tasks, and then the user's."""
        return [*Task, *self.tasks]

    def require_task(self, name: str, where: str) -> TaskName:
        """Returns the name if it is a task's, and else says how to define one. `where` is the option that gave it."""
        if name not in self.task_names:
            raise CalibrateError(
                f"{where}: there is no task {name!r}. {suggest(name, self.task_names)} To define a task of your own, "
                f"put `tasks: {{{name}: {{question: ...}}}}` in a config file, or add --set 'tasks.{name}.question=...'"
            )
        return name


def origin_of(origins: Mapping[tuple[str, ...], str], key: tuple[str, ...]) -> str | None:
    """The layer that set a key, one beneath it, or the nearest one above it."""
    for length in range(len(key), 0, -1):
        if found := [layer for path, layer in origins.items() if path[:length] == key[:length]]:
            return found[-1]
    return None


def validated(
    model: type[_Model], values: Mapping[str, Any], origins: Mapping[tuple[str, ...], str], under: tuple[str, ...] = ()
) -> _Model:
    """Builds settings, or says for each fault which key it is and which layer set it."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        lines = []
        for fault in error.errors():
            inner = tuple(str(part) for part in fault["loc"] if part != "[key]")
            key, layer = ".".join(under + inner), origin_of(origins, under + inner)
            if fault["type"] == "extra_forbidden":
                problem = f"unknown key {key!r}. {suggest(inner[-1], _keys_beside(model, inner))}"
            else:
                problem = f"{key}: {fault['msg'].removeprefix('Value error, ')}"
            lines.append(f"{layer}: {problem}" if layer else problem)
        raise CalibrateError("\n".join(lines)) from None


def _keys_beside(model: type[BaseModel], key: tuple[str, ...]) -> list[str]:
    for part in key[:-1]:
        inner = model.model_fields[part].annotation if part in model.model_fields else None
        model = inner if isinstance(inner, type) and issubclass(inner, BaseModel) else VerdictColumn
    return [field.alias or name for name, field in model.model_fields.items() if name != "origins"]
