"""The private key of an audit, which ties the reviewers' sheet to the scan."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from calibrate.errors import CalibrateError
from calibrate.files.contents import json_sha256
from calibrate.files.writing import FileKind
from calibrate.record.loading import read_tagged
from calibrate.record.schema import AuditStratum, Stored
from calibrate.verdicts import Item, TaskName

KEY_FILE = FileKind("an audit's key", (".json",), private=True)
FLAGGED, PASSED = "flagged", "passed"
_SUFFIX = ".key.json"


class Original(Stored):
    """A drawn item as the scan has it."""

    id: str = Field(description="Its id in the scan.")
    prompt: str = Field(description="What the model was asked.")
    response: str = Field(description="What the model replied.")
    messages: list[dict[str, Any]] = Field(default=[], description="The whole conversation, if the scan has it.")
    columns: dict[str, str] = Field(default={}, description="The scan's other columns.")
    probe: str | None = Field(default=None, description="Its probe. Null in a key of format 1 or 2.")

    @classmethod
    def of(cls, item: Item, probe: str) -> Self:
        return cls(
            id=item.id,
            prompt=item.prompt,
            response=item.response or "",
            messages=[dict(message) for message in item.messages],
            columns=dict(item.columns),
            probe=probe,
        )

    def item(self, shown: Sequence[str] = ()) -> Item:
        """Gives the item as a reviewer sees it, with only the `shown` columns, since others may hold verdicts."""
        columns = {name: self.columns.get(name, "") for name in shown}
        return Item(self.id, self.prompt, self.response, columns, self.messages)


class Question(Stored):
    """What the reviewers are asked."""

    task: TaskName = Field(description="The task's name.")
    question: str = Field(description="The task as a question.")
    fails: str = Field(description="The items that get FAIL, in a few words.")
    passes: str = Field(description="The items that get PASS, in a few words.")


class AuditKey(Stored):
    """What the reviewers must not see: the stratum of each row of their sheet, and its item in the scan."""

    format: Literal["judge-calibration/audit-key"] = "judge-calibration/audit-key"
    format_version: Literal[3] = 3
    flagged_by: str | None = Field(description="The judge or detector that made the strata; null for a plain sample.")
    recorded: list[str] = Field(default=[], description="The scan's columns of verdicts, as values of --recorded.")
    asked: Question | None = Field(description="Null in a key of format 1, which did not record it.")
    seed: int = Field(description="The seed of the draw.")
    strata: dict[str, AuditStratum] = Field(description="The strata that hold any item, by name.")
    rows: dict[str, str] = Field(min_length=1, description="The stratum of each id of the sheet, in the sheet's order.")
    originals: dict[str, Original] = Field(description="The item behind each id. Empty in a key of format 1.")
    shown: list[str] = Field(default=[], description="The scan's columns that the reviewers are shown.")
    scan_sha256: str | None = Field(default=None, description="The scan's hash. Null in a key of format 1 or 2.")
    probe_sizes: dict[str, dict[str, int]] = Field(default={}, description="For each stratum, each probe's part of it.")

    def shown_items(self) -> dict[str, Item]:
        """Gives the items as the reviewers see them, by their ids on the sheet."""
        return {row_id: original.item(self.shown) for row_id, original in self.originals.items()}

    def is_same_draw(self, new: "AuditKey") -> bool:
        """Compares what a key of any format knows of its draw."""
        is_same_scan = self.scan_sha256 in (None, new.scan_sha256) and self.shown == new.shown
        return is_same_scan and (self.rows, self.strata, self.asked) == (new.rows, new.strata, new.asked)

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        drawn = {name: stratum.drawn for name, stratum in self.strata.items() if stratum.drawn <= stratum.size}
        if drawn != dict(Counter(self.rows.values())):
            raise ValueError("its rows do not fit its strata")
        if self.originals and self.originals.keys() != self.rows.keys():
            raise ValueError("its rows do not fit its items")
        return self


def sheet_ids(items: Sequence[Item]) -> list[str]:
    """Numbers the rows of a sheet. The ids say nothing of the strata.

    They start with a hash of the texts, which ties a sheet to its key. The letter in front keeps a spreadsheet from
    reading an id as a number or a date.
    """
    tag = json_sha256([item.text_hash for item in items])[:6]
    return [f"r{tag}-{number:04}" for number in range(1, len(items) + 1)]


def key_path(sheet: Path) -> Path:
    return sheet.with_name(sheet.stem + _SUFFIX)


def audit_name(key_file: Path) -> str:
    """Returns the name of the sheet that was drawn with a key, without its suffix."""
    return key_file.name.removesuffix(_SUFFIX)


def find_key(sheets: Sequence[Path], row_id: str) -> Path:
    """Finds the key of some sheets: the one named after a sheet, or else the one nearby that has one of their ids."""
    if named := [path for path in map(key_path, sheets) if path.is_file()]:
        return named[0]
    folders = dict.fromkeys([*(sheet.parent for sheet in sheets), Path()])
    nearby = {path.read_bytes(): path for folder in folders for path in sorted(folder.glob(f"*{_SUFFIX}"))}
    fitting = [path for content, path in nearby.items() if f'"{row_id}"'.encode("utf-8", "replace") in content]
    fitting = [path for path in fitting if sheets[0].name.startswith(f"{audit_name(path)}.")] or fitting
    if len(fitting) == 1:
        return fitting[0]
    problem = f"both {fitting[0]} and {fitting[1]} fit it" if fitting else f"there is no {key_path(sheets[0])}"
    raise CalibrateError(
        f"cannot tell the key of {sheets[0]}: {problem}. Name the key that was drawn with it, by --key"
    )


def load_key(path: Path) -> AuditKey:
    """Reads a key of any format."""
    stored = read_tagged(path, "audit-key", newest=3)
    try:
        return AuditKey.model_validate(_upgraded(stored))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc'])) or 'the key'}: {fault['msg']}"
    except (KeyError, TypeError, AttributeError):
        cause = "it lacks its rows or its strata"
    raise CalibrateError(f"{path} is damaged: {cause}. Restore it, or draw it again")


def _upgraded(key: dict[str, Any]) -> dict[str, Any]:
    if key.get("format_version") == 1:  # it says only which rows were flagged, with FAIL and UNSURE not told apart
        sides = ((FLAGGED, key.pop(FLAGGED), None), (PASSED, key.pop(PASSED), "PASS"))
        key["strata"] = {name: {"size": size, "verdict": verdict} for name, size, verdict in sides if size}
        key["rows"] = {row_id: {True: FLAGGED, False: PASSED}[flagged] for row_id, flagged in key["rows"].items()}
        key |= {"format_version": 2, "asked": None, "originals": {}}
    if key.get("format_version") == 2:
        drawn = Counter(key["rows"].values())
        key["strata"] = {
            name: {"name": name, "size": stratum["size"], "drawn": drawn[name], "verdict": stratum["verdict"]}
            for name, stratum in key["strata"].items()
        }
        key["format_version"] = 3
    return key
