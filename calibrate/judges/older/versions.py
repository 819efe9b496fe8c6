"""Selects the version of a judge that a record or a fitted file names. No other code knows that there are several.

When you raise a judge's `code_version`, put what the last version did in this folder, and enter it in a table here.
A version that has no entry cannot be run, and a command that needs it says so.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

from calibrate.config.privacy import publishable
from calibrate.errors import Unavailable
from calibrate.files.contents import json_sha256
from calibrate.judges.core.identity import published, settings_that_differ
from calibrate.judges.core.spec import JudgeSpec
from calibrate.judges.embedding import EmbeddingSpec
from calibrate.judges.linear import LinearSpec
from calibrate.judges.older.learners import EmbeddingVersion1, LinearVersion2
from calibrate.judges.older.reasoning import after_common_tags
from calibrate.judges.older.refusal import RefusalVersion1, RefusalVersion2
from calibrate.judges.refusal import RefusalSpec
from calibrate.judges.text.reasoning import final_answer
from calibrate.judges.text.stance import ReplyReader, without_preamble
from calibrate.record.upgrades import names_listed_in
from calibrate.record.withheld import PRIVATE_NAMES, private_sha256
from calibrate.verdicts import Task

_SPECS: Mapping[type[JudgeSpec], Mapping[int, type[JudgeSpec]]] = {
    RefusalSpec: {1: RefusalVersion1, 2: RefusalVersion2},
    LinearSpec: {2: LinearVersion2},
    EmbeddingSpec: {1: EmbeddingVersion1},
}
# A fitted file must read replies as it did when it was fitted. An older one simply lists no features of tool calls.
REPLY_READERS: Mapping[tuple[str, int], ReplyReader] = {
    ("linear", 1): after_common_tags,
    ("linear", 2): final_answer,
    ("linear", 3): without_preamble,
    ("embedding", 1): final_answer,
    ("embedding", 2): without_preamble,
}
_SECRET_IN_FORMAT_1 = re.compile(r"(^|[_-])(api_?key|token|password|secret|authorization)$", re.IGNORECASE)


def as_recorded(spec: JudgeSpec, settings: Mapping[str, Any]) -> JudgeSpec:
    """Returns a judge in the version that its settings in a record name. Raises Unavailable if that cannot be run."""
    spec, version = _without_later_tasks(spec, settings.get("tasks", ())), settings.get("logic", spec.version())
    if older := _SPECS.get(type(spec), {}).get(version):
        return older(**dict(spec))
    if version == spec.version():
        return spec
    raise Unavailable(
        f"the record measured version {version} of its code, which this release cannot run",
        "use the release that made the record, or measure the judge again with `calibrate run`",
    )


def as_fitted(spec: JudgeSpec, member_hash: str) -> JudgeSpec | None:
    """Returns a member in the version that a saved stack names, which it does only by a hash of all its settings."""
    versions = [_without_later_tasks(spec, ()), *(older(**dict(spec)) for older in _SPECS.get(type(spec), {}).values())]
    return next((one for one in versions if member_hash in (one.fingerprint(), format_1_hash(one.identity()))), None)


def format_1_hash(identity: Mapping[str, Any]) -> str:
    """Returns the hash by which a saved stack of the first format knows a member."""
    return json_sha256(_as_format_1(identity))


def unlike_recorded(recorded: Mapping[str, Any], identity: Mapping[str, Any], format_version: int) -> list[str]:
    """Names the settings in which a judge is not the one that a record of this format describes."""
    if format_version == 1:
        return settings_that_differ(_as_format_1(recorded), _as_format_1(identity))
    digest = json_sha256 if format_version == 2 else private_sha256
    return settings_that_differ(recorded, published(identity, recorded.get(PRIVATE_NAMES, ()), digest))


def upgraded_fitted_file(stored: dict[str, Any]) -> dict[str, Any]:
    """Before format 3, only `trained_on` named the data sets that a judge learnt from."""
    return {**stored, "training_sets": stored.get("training_sets") or names_listed_in(str(stored.get("trained_on")))}


def _as_format_1(value: Any) -> Any:
    """Returns settings as records and fitted judges of the first format held them, which knew fewer secret names."""
    if isinstance(value, Mapping):
        return {key: _as_format_1(inner) for key, inner in value.items() if not _SECRET_IN_FORMAT_1.search(key)}
    return [_as_format_1(inner) for inner in value] if isinstance(value, list | tuple) else publishable(value)


def _without_later_tasks(spec: JudgeSpec, known: Collection[str]) -> JudgeSpec:
    """A judge that answers every task also answers those that the user has defined since the file was written."""
    tasks = tuple(task for task in spec.tasks if task in (*Task, *known))
    return spec.model_copy(update={"tasks": tasks}) if set(Task) <= set(tasks) < set(spec.tasks) else spec
