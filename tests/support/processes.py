"""Runs code in copies of this process, which need not import the libraries again."""

import multiprocessing
import signal
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from calibrate.errors import CalibrateError

FORK = multiprocessing.get_context("fork")


def in_processes(*functions):
    """Runs each function in a process of its own, all at once. One that raises a CalibrateError exits with 2."""
    barrier = FORK.Barrier(len(functions))

    def run(function):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        barrier.wait()
        try:
            function()
        except (CalibrateError, KeyboardInterrupt):
            sys.exit(2)

    processes = [FORK.Process(target=run, args=[function]) for function in functions]
    for process in processes:
        process.start()
    return [process.join(60) or process.exitcode for process in processes]


def commands_at_once(main, *lines):
    """Runs a program once for each list of arguments. Returns the exit codes, and all that each one printed."""

    def run(arguments, output):
        sys.argv = ["command", *arguments]
        sys.stdout = sys.stderr = output.open("w", buffering=1)
        main()

    with TemporaryDirectory() as folder:
        outputs = [Path(folder, str(number)) for number in range(len(lines))]
        codes = in_processes(*(partial(run, *pair) for pair in zip(lines, outputs, strict=True)))
        return codes, [output.read_text() for output in outputs]
