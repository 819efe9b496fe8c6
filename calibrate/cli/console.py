"""All printing: results to standard output, and progress and warnings to standard error."""

import logging
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from calibrate.files.writing import FileKind

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SECONDS_BETWEEN_LINES = 15
_RECENT_SECONDS = 60
secrets: list[str] = []  # of the running command's config; nothing printed holds one


def _safe(text: str) -> str:
    """Hides secrets and control characters. Names come from users' files, and must not steer the terminal."""
    for secret in secrets:
        text = text.replace(secret, "***") if len(secret) > 5 else text
    return _CONTROL.sub("\ufffd", text)


def say(text: str = "") -> None:
    """Prints a line of the result."""
    sys.stdout.write(_safe(text) + "\n")


def say_file(content: bytes) -> None:
    """Prints a file's content: byte for byte into a pipe or a file, and without control characters to a terminal."""
    from calibrate.files.writing import naming_write_faults

    if sys.stdout.isatty():
        sys.stdout.write(_safe(content.decode(errors="replace").replace("\r\n", "\n")))
        return
    with naming_write_faults("the standard output"):
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def complain(text: str) -> None:
    """Prints a line of progress, a warning or an error."""
    sys.stderr.write(_safe(text) + "\n")


def say_json(value: Any) -> None:
    from calibrate.files.contents import to_json

    sys.stdout.write(to_json(value.model_dump(mode="json") if hasattr(value, "model_dump") else value))


def say_or_write_json(document: dict[str, Any], output: Path | None, kind: "FileKind", inputs: Iterable[Path]) -> None:
    """Writes a document to `output`, or prints it if there is no such file."""
    from calibrate.files.contents import to_json
    from calibrate.files.writing import write_output

    if output:
        write_output(output, kind, to_json(document), inputs)
        say(f"Wrote {output}")
    else:
        say_json(document)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [list(header), *(["-" if cell is None else " ".join(str(cell).split()) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        say("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def show_logs() -> None:
    logger = logging.getLogger("calibrate")
    logger.handlers, logger.propagate = [_Handler()], False
    logger.setLevel(logging.INFO)


@contextmanager
def progress(title: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Shows the rate and the time left: as a bar on a terminal, and elsewhere as a line now and then."""
    started, done = time.monotonic(), 0
    last_line, marks = started, deque([(started, 0)])

    def status() -> str:
        if not done:
            return ""
        (since, before), now = marks[0], time.monotonic()
        rate = max(done - before, 1) / max(now - since, 1e-9)
        if not total:
            return f"{done:,} items, {rate:,.1f} items/s"
        return f"{done:,}/{total:,}, {rate:,.1f} items/s, {timedelta(seconds=round((total - done) / rate))} left"

    with _bar(title, total) as draw:

        def advance(count: int) -> None:
            nonlocal done, last_line
            done += count
            # Only the recent rate tells the time left, since a resumed run takes its first items from the cache.
            marks.append((time.monotonic(), done))
            while marks[1][0] < marks[-1][0] - _RECENT_SECONDS:
                marks.popleft()
            if draw:
                draw(done, status())
            elif done and time.monotonic() > last_line + _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                complain(f"{title}: {status()}")

        yield advance
    seconds = time.monotonic() - started
    complain(
        f"{title}: "
        + (f"{done:,} items in {seconds:.1f} s, {done / max(seconds, 1e-9):,.1f}/s" if done else f"{seconds:.1f} s")
    )


@contextmanager
def _bar(title: str, total: int | None) -> Iterator[Callable[[int, str], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[status]}")
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(_safe(title), total=total, status="")
        yield lambda done, status: bar.update(task, completed=done, status=status)
