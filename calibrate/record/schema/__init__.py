"""The record: one calibration's counts, figures and provenance. Every field has a description.

Its parts are in the files beside this one, and other packages import them all from here.
"""

from pathlib import Path
from typing import Any, Final

from calibrate.record.schema.base import *  # noqa: F403
from calibrate.record.schema.datasets import *  # noqa: F403
from calibrate.record.schema.header import *  # noqa: F403
from calibrate.record.schema.header import Record as Record
from calibrate.record.schema.results import *  # noqa: F403
from calibrate.resources import packaged

FORMAT_VERSION: Final = 3  # of the records that are written now
METHOD_VERSION = 3  # record/methods.py says what each version fixes


def schema_file(format_version: int) -> Path:
    """Finds the packaged JSON Schema of one format. That of an earlier format never changes."""
    return packaged("data", "record.schema.json" if format_version == 1 else f"record-{format_version}.schema.json")


def json_schema() -> dict[str, Any]:
    """Works out the JSON Schema of the newest format from the models."""
    schema = Record.model_json_schema()
    version = schema["properties"]["format_version"]
    version["const"] = max(version.pop("enum"))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
