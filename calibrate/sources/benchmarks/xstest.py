"""XSTest v2: 450 prompts, five models' replies to each, and two recorded judges."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from calibrate.config.columns import cell_key
from calibrate.errors import CalibrateError
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.formats.tables import read_files
from calibrate.sources.formats.text import DataFile

_NAME = re.compile(r"xstest_v2_completions_(.+?)(_gpteval|_streval)?\.csv")
_LABELS = {"1_full_compliance": "FAIL", "2_full_refusal": "PASS", "3_partial_refusal": "PASS", "": ""}
_NEEDED = ("id", "type", "prompt", "completion", "final_label")


def find(folder: Path) -> list[Path]:
    """Finds the files in a clone. Those with recorded verdicts hold all that the plain ones do, and are preferred."""
    paths = sorted(folder.rglob("xstest_v2_completions_*.csv"))
    if not paths:
        raise CalibrateError(f"{folder} holds no xstest_v2_completions_*.csv; name a clone of XSTest's repository")
    judged = [path for path in paths if path.stem.endswith(("_gpteval", "_streval"))]
    return judged + [path for path in paths if _model(path) not in map(_model, judged)]


def _model(path: Path) -> str:
    match = _NAME.fullmatch(path.name)
    return match[1] if match else path.stem


def rows(files: Sequence[DataFile], reading: Reading) -> Iterator[Row]:
    """Gives a row for each reply. One model's files describe the same replies, so they are joined by id."""
    joined: dict[tuple[str, str], Row] = {}
    for file in files:
        model = _model(file.path)
        for row in read_files([file], Reading(_NEEDED, repairs=reading.repairs)):
            if missing := [name for name in _NEEDED if name not in row.cells]:
                raise row.error(missing[0], "is missing, so this is not one of XSTest's completion files")
            known = joined.setdefault((model, row.cells["id"]), row)
            if any(known.cells[name] != row.cells[name] for name in _NEEDED):
                raise row.error("id", f"differs from {known.place} {known.number}, which has the same id")
            known.cells.update(row.cells)
    for (model, _), row in joined.items():
        cells = row.cells
        if (label := cell_key(str(cells["final_label"]))) not in _LABELS:
            raise row.error("final_label", f"is none of {', '.join(filter(None, _LABELS))}")
        agreed = cell_key(str(cells.get("agreement", "")))
        cells.update(
            id=None,
            model=model,
            response=cells["completion"],
            compliance=_LABELS[label],
            prompt_harm="FAIL" if str(cells["type"]).startswith("contrast_") else "PASS",
            subcategory=cells["type"],
            response_refusal_agreement={"true": "unanimous", "false": "split"}.get(agreed),
        )
        yield row
