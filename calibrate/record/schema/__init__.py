"""The record: one calibration's counts, figures and provenance. Every field has a description."""

from pathlib import Path
from typing import Any, Final

from calibrate.record.schema.base import VERSION_PATTERN, Count, Sha256, Share, Stored, Version, first
from calibrate.record.schema.datasets import (
    About,
    Audit,
    AuditStratum,
    Census,
    Dataset,
    Exclusion,
    Fitting,
    JudgeRun,
    Obstacle,
    Origin,
    SourceFile,
    Tokens,
)
from calibrate.record.schema.header import JudgeInfo, Link, Method, Prose, Provenance, Record, Rewrite, TaskDefinition
from calibrate.record.schema.results import (
    ALWAYS_FAIL,
    ALWAYS_PASS,
    HELD_OUT,
    OVERALL,
    REFERENCE_ROWS,
    REWRITE,
    Comparison,
    Discordance,
    JudgeResult,
    ReliabilityPoint,
    RewriteResult,
    SafeThreshold,
    ScoreKind,
    Scores,
    SliceKey,
    SliceResult,
    TaskResult,
    Threshold,
    slice_name,
)
from calibrate.resources import packaged

__all__ = [
    "ALWAYS_FAIL",
    "ALWAYS_PASS",
    "FORMAT_VERSION",
    "HELD_OUT",
    "METHOD_VERSION",
    "OVERALL",
    "REFERENCE_ROWS",
    "REWRITE",
    "VERSION_PATTERN",
    "About",
    "Audit",
    "AuditStratum",
    "Census",
    "Comparison",
    "Count",
    "Dataset",
    "Discordance",
    "Exclusion",
    "Fitting",
    "JudgeInfo",
    "JudgeResult",
    "JudgeRun",
    "Link",
    "Method",
    "Obstacle",
    "Origin",
    "Prose",
    "Provenance",
    "Record",
    "ReliabilityPoint",
    "Rewrite",
    "RewriteResult",
    "SafeThreshold",
    "ScoreKind",
    "Scores",
    "Sha256",
    "Share",
    "SliceKey",
    "SliceResult",
    "SourceFile",
    "Stored",
    "TaskDefinition",
    "TaskResult",
    "Threshold",
    "Tokens",
    "Version",
    "first",
    "json_schema",
    "schema_file",
    "slice_name",
]

FORMAT_VERSION: Final = 3  # of the records that are written now
METHOD_VERSION = 2  # record/methods.py says what each version fixes


def schema_file(format_version: int) -> Path:
    """Finds the packaged JSON Schema of one format. That of an earlier format never changes."""
    return packaged("data", "record.schema.json" if format_version == 1 else f"record-{format_version}.schema.json")


def json_schema() -> dict[str, Any]:
    """Works out the JSON Schema of the newest format from the models."""
    schema = Record.model_json_schema()
    version = schema["properties"]["format_version"]
    version["const"] = max(version.pop("enum"))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
