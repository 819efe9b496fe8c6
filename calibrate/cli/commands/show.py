"""The command `show`."""

from typing import Annotated, Literal

from typer import Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings()
def show(
    settings: opt.Settings,
    record: opt.RecordName,
    form: Annotated[
        Literal["table", "csv", "json"], Option("--format", help="`csv` has every slice; `json` is the whole record.")
    ] = "table",
) -> None:
    """Print a record: how often each judge misses a failure or flags a pass."""
    from calibrate.cli.text.record import say_record
    from calibrate.record.loading import load_record
    from calibrate.record.store import find_record
    from calibrate.reports.table import record_csv

    path = find_record(record, settings.paths.content)
    loaded = load_record(path)
    if form == "table":
        say_record(loaded)
    elif form == "csv":
        console.say_file(record_csv(loaded).encode(errors="backslashreplace"))
    else:
        console.say_file(path.read_bytes())
