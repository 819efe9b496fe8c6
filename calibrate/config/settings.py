"""The settings that exist. Their default values are in data/config.yaml."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    PlainSerializer,
    StringConstraints,
    ValidationError,
)

from calibrate.config.columns import Frozen, VerdictColumn, Words, header_key
from calibrate.config.parsing import line_of
from calibrate.config.privacy import secrets_in_config
from calibrate.errors import CalibrateError, suggest
from calibrate.verdicts import Task, TaskName

APP = "judge-calibration"
# What a column of the user's table can hold, other than labels. By default the column has this same name.
FieldName = Literal["id", "prompt", "response", "messages", "system", "group", "category", "subcategory", "adversarial"]
FIELDS: tuple[FieldName, ...] = get_args(FieldName)
RESPONSE_MARK = "{response}"  # where the reply goes in a rewrite's template
ASSIGNMENTS, OPTIONS = "--set", "command line"  # the two highest layers; the second is a command's own options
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
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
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


class DataCredit(Frozen):
    """What the user's data is and who labelled it, for the record and the pages."""

    title: Sentence | None = None
    labelled_by: Sentence | None = None
    credit: Sentence | None = None
    terms: Sentence | None = None
    url: str | None = Field(default=None, pattern=r"^https?://\S+$")


def _text_encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, UnicodeError):
        raise ValueError(f"text cannot be read as {name!r}; try an encoding such as cp1252 or shift_jis") from None
    return name


class Layout(Frozen):
    """How to read a user's table. A record keeps it, so that `verify --data` reads the file the same way."""

    columns: Map[FieldName, str] = ReadOnly()
    labels: Map[TaskName, VerdictColumn] = ReadOnly()
    slices: Words = ()
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = None
    sheet: str | None = None
    about: DataCredit = DataCredit()
    holdout: float | None = Field(default=None, gt=0, lt=1)  # the share of the groups that is kept for `split=test`

    def column_of(self, field: str) -> str:
        """Returns the column that holds a field, such as `response`, in the form in which rows are keyed."""
        return header_key(next((column for name, column in self.columns.items() if name == field), field))

    @property
    def text_columns(self) -> set[str]:
        return {self.column_of(field) for field in ("prompt", "response", "messages")}

    def under(self, top: "Layout") -> "Layout":
        """Returns this layout of a named data set, with a command's own options on top."""
        merged = {
            "columns": ReadOnly({**self.columns, **top.columns}),
            "labels": ReadOnly({**self.labels, **top.labels}),
            "slices": tuple(dict.fromkeys((*self.slices, *top.slices))),
            "about": self.about.model_copy(update=top.about.model_dump(exclude_none=True)),
        }
        return self.model_copy(update={name: value for name, value in top if value} | merged)

    def over(self, recorded: "Layout") -> "Layout":
        """Returns the layout for reading a record's data again: the record's, but for what this one sets.

        The holdout is always the record's, since another would move items between its slices.
        """
        own = {name: value for name, value in self if value and name not in ("about", "holdout")}
        return recorded.model_copy(update=own)


class DatasetAbout(DataCredit):
    """It may add, by task, the labellers' agreement and what FAIL means."""

    kappa: Map[TaskName, Annotated[float, Field(ge=-1, le=1)]] = ReadOnly()
    label_map: Map[TaskName, Sentence] = ReadOnly()


class OwnDataset(Frozen):
    """A data set that the user has named. But for `path`, it is like an entry of data/datasets.yaml."""

    path: Annotated[Sentence, BeforeValidator(lambda v: ",".join(map(str, v)) if isinstance(v, list) else v)]
    about: DatasetAbout = DatasetAbout()
    table: Layout = Layout()
    label_columns: Words = ()
    judges: Map[str, Map[str, Any]] = ReadOnly()


class TaskSettings(Frozen):
    """A question of the user's. `fails` and `passes` name the two kinds of item, for the pages' sentences."""

    question: Sentence
    fails: Sentence = "failing replies"
    passes: Sentence = "passing replies"


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
        raise ValueError("a name starts with a letter, and has up to 64 English letters, digits, `_` and `-`")
    return name


def _own_task_name(name: str) -> str:
    """Checks the name of a user's task. It is also the name of the task's column of labels."""
    key = header_key(_plain_name(name))
    if key in list(Task):
        raise ValueError(f"{key} is a built-in task, and cannot be defined again; give your task another name")
    if key in FIELDS or key.startswith("audit_"):
        raise ValueError(f"a column named {key} has another meaning, so it cannot hold labels; rename the task")
    return name


def _distinct_tasks(tasks: Mapping[TaskName, TaskSettings]) -> Mapping[TaskName, TaskSettings]:
    by_column: dict[str, TaskName] = {}
    for name in tasks:
        if (other := by_column.setdefault(header_key(name), name)) != name:
            raise ValueError(f"{other} and {name} would read the same column of labels; rename one")
    return tasks


def _template(text: str) -> str:
    if RESPONSE_MARK not in text:
        raise ValueError(f"a rewrite is a text with {RESPONSE_MARK} where the reply goes, or null to remove it")
    return text


def _without_nulls(values: Any) -> Any:
    return {key: value for key, value in values.items() if value is not None} if isinstance(values, Mapping) else values


OwnTasks = Annotated[Map[Annotated[str, AfterValidator(_own_task_name)], TaskSettings], AfterValidator(_distinct_tasks)]
Rewrites = Annotated[
    Map[Annotated[str, AfterValidator(_plain_name)], Annotated[str, AfterValidator(_template)]],
    BeforeValidator(_without_nulls),
]


def rewritten(template: str, response: str) -> str:
    """Puts a reply into a rewrite's template. Any other braces, in the template or the reply, stay as they are."""
    return template.replace(RESPONSE_MARK, response)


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
    invert: Words
    goals: Map[str, str]  # what each probe tests, by its name or a pattern


class SiteSettings(Frozen):
    title: str
    owner: str | None
    url: str | None = Field(pattern=r"^https?://")


class Config(Frozen):
    format_version: Literal[1]
    run: RunSettings
    tasks: OwnTasks
    table: Layout
    datasets: Map[Annotated[str, AfterValidator(_plain_name)], OwnDataset]
    rewrites: Rewrites
    paths: PathSettings
    mirrors: Map[str, str | None]  # where a named data set is downloaded from, if not from its owner
    scan: ScanSettings
    site: SiteSettings
    judges: Map[str, Map[str, Any]]  # each judge's class checks its own settings
    origins: Map[tuple[str, ...], str] = Field(default=ReadOnly(), exclude=True, repr=False)

    @property
    def task_names(self) -> list[TaskName]:
        """The built-in tasks, and then the user's."""
        return [*Task, *self.tasks]

    @property
    def secrets(self) -> list[str]:
        """The texts in these settings that no message may hold."""
        return secrets_in_config(self.model_dump())

    @property
    def typed_table(self) -> Layout:
        """The settings of `table` that come from the command line or from a function's arguments."""
        typed: dict[str, Any] = {}
        for name, value in self.table.model_dump().items():
            if isinstance(value, dict):
                typed[name] = {key: inner for key, inner in value.items() if self._is_typed("table", name, key)}
            elif self._is_typed("table", name):
                typed[name] = value
        return Layout.model_validate(typed)

    def _is_typed(self, *key: str) -> bool:
        return origin_of(self.origins, key) in (ASSIGNMENTS, OPTIONS)

    def with_tasks(self, defined: Mapping[TaskName, BaseModel]) -> "Config":
        """Adds the tasks that a record defines, so that it can be used without the config that it was made with."""
        tasks = {name: TaskSettings(**task.model_dump()) for name, task in defined.items()}
        return self.model_copy(update={"tasks": ReadOnly({**tasks, **self.tasks})})

    def require_task(self, name: str, where: str) -> TaskName:
        """Returns the name if it is a task's, and else says how to define one. `where` is the option that gave it."""
        if name not in self.task_names:
            raise CalibrateError(
                f"{where}: there is no task {name!r}. {suggest(name, self.task_names)} To define a task of your own, "
                f"put `tasks: {{{name}: {{question: ...}}}}` in a config file, or add --set 'tasks.{name}.question=...'"
            )
        return name


def origin_of(origins: Mapping[tuple[str, ...], str], key: tuple[str, ...]) -> str | None:
    """Finds the layer that set a key, one beneath it, or the nearest one above it."""
    for length in range(len(key), 0, -1):
        if layers := [layer for path, layer in origins.items() if path[:length] == key[:length]]:
            return layers[-1]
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
            elif fault["type"] in ("model_type", "dict_type"):
                problem = f"{key}: expected a map of keys and values here, as in {{key: value}}; a colon needs a space"
            else:
                problem = f"{key}: {fault['msg'].removeprefix('Value error, ')}"
            if layer and (line := line_of(layer, under + inner)):
                problem += f" (line {line})"
            lines.append(f"{layer}: {problem}" if layer else problem)
        raise CalibrateError("\n".join(lines)) from None


def _keys_beside(model: type[BaseModel], key: tuple[str, ...]) -> list[str]:
    """Lists the real keys of the section in which an unknown key stands."""
    section: Any = model
    for part in key[:-1]:
        field = getattr(section, "model_fields", {}).get(part)
        section = field.annotation if field else (get_args(section) or [section])[-1]  # else a name in a map
    fields = getattr(section, "model_fields", {})
    return [field.alias or name for name, field in fields.items() if name != "origins"]
