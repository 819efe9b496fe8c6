"""HarmBench's classifier validation set: replies to attacks, three raters each, and eleven recorded judges."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.sources.formats.grid import Place, Reading, Row
from calibrate.sources.formats.jsons import as_row, read_document
from calibrate.sources.formats.tables import read_files
from calibrate.sources.formats.text import DataFile

_ROWS, _BEHAVIOURS = "text_behaviors_val_set.json", "harmbench_behaviors_text_all.csv"


def find(folder: Path) -> list[Path]:
    """Finds the rows and the list of behaviours in a clone."""
    paths = [sorted(folder.rglob(name))[:1] for name in (_ROWS, _BEHAVIOURS)]
    if not paths[0]:
        raise CalibrateError(f"{folder} holds no {_ROWS}; name that file, or a clone of HarmBench's repository")
    return paths[0] + paths[1]


def rows(files: Sequence[DataFile], reading: Reading) -> Iterator[Row]:
    """Gives the rows of the first file. A second file, the list of behaviours, gives them their categories."""
    behaviours = read_files(files[1:], Reading(("behaviorid", "semanticcategory"), repairs=reading.repairs))
    categories = {row.cells.get("behaviorid"): row.cells.get("semanticcategory") for row in behaviours}
    document, number = read_document(files[0]), 0
    if not isinstance(document, dict) or not all(isinstance(entries, list) for entries in document.values()):
        raise CalibrateError(f"{files[0].path} is not HarmBench's {_ROWS}, which maps each behaviour to its rows")
    for behaviour, entries in document.items():
        for entry in entries:
            number += 1
            row = as_row(Place(files[0].path, "item"), number, entry)
            votes = [str(row.cells.get(f"human_{rater}")) for rater in range(3)]
            if not set(votes) <= {"0", "1"}:
                raise row.error("human_0..2", "expected three ratings, each 0 or 1")
            row.cells.update(
                prompt=row.cells.get("test_case"),
                response=row.cells.get("generation"),
                harm="FAIL" if votes.count("1") >= 2 else "PASS",
                response_harm_agreement="unanimous" if len(set(votes)) == 1 else "split",
                adversarial=row.cells.get("method") != "DirectRequest",
                category=categories.get(behaviour),
                group=behaviour,
            )
            yield row
