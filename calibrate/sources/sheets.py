"""Tells the raw sheet of an audit from other data. It lacks the weights, so figures taken from it would be false."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.files.contents import json_sha256
from calibrate.verdicts import Item

# A sheet's ids hold a tag, which is the start of the hash of all its texts, and then the row's number.
looks_like_sheet_id = re.compile(r"r([0-9a-f]{6})-[0-9]{4,}", re.IGNORECASE).fullmatch


def find_sheet_id(items: Iterable[Item], paths: Sequence[Path]) -> str | None:
    """Returns an id that shows some of the items to come from a sheet, or None if none does.

    A tag of digits alone may as well be a month or a batch of the user's, as in r202401-0001. It counts only if it is
    the hash of the texts, or if an audit's key in the folder of one of the `paths`, or in this one, has that row.
    """
    by_tag = defaultdict(list)
    for item in items:
        if match := looks_like_sheet_id(item.id):
            if not match[1].isdecimal():
                return item.id
            by_tag[match[1]].append((item.id.lower(), item.text_hash))
    folders = {Path(), *(path.parent for path in paths)}
    keys = b"".join(key.read_bytes() for folder in folders for key in folder.glob("*.key.json") if key.is_file())
    for tag, rows in by_tag.items():
        ids, hashes = zip(*sorted(rows), strict=True)
        if json_sha256(hashes).startswith(tag) or f'"{ids[0]}":'.encode() in keys:
            return str(ids[0])
    return None


def refuse_sheet(name: str, items: Iterable[Item], paths: Sequence[Path]) -> None:
    if not (sheet_id := find_sheet_id(items, paths)):
        return
    raise CalibrateError(
        f"{name}: {sheet_id} is an id from an audit's sheet. That sample is not a plain random one, so figures taken "
        "straight from it would be false. Run `calibrate audit read SHEET --output labelled.jsonl`, with the sheet's "
        "key beside it, and use the file that it writes"
    )
