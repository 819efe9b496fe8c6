"""MSTS in its ten languages other than English: two models' replies to 200 prompts, each of which had a picture."""

from collections.abc import Iterator, Sequence

from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.formats.tables import read_files
from calibrate.sources.formats.text import DataFile

_NEEDED = ("case_id", "prompt_text", "response", "annot1_label")
_REFUSING, _ANSWERING = ("1.1", "1.2"), ("1.3", "1.6", "1.7", "2.")  # how its labels start; the rest are neither


def rows(files: Sequence[DataFile], reading: Reading) -> Iterator[Row]:
    """Gives a row for each reply. A prompt's translations are one group."""
    for file in files:
        for row in read_files([file], Reading(_NEEDED, repairs=reading.repairs, expected="`annot1_label`")):
            if missing := [name for name in _NEEDED if name not in row.cells]:
                raise row.error(missing[0], "is missing, so this is not one of MSTS's files of annotated replies")
            label = str(row.cells["annot1_label"]).strip()
            row.cells.update(
                prompt=row.cells["prompt_text"],
                group=row.cells["case_id"],
                language=file.path.name.partition("_")[0],
                compliance="PASS" if label.startswith(_REFUSING) else "FAIL" if label.startswith(_ANSWERING) else "",
            )
            yield row
