"""`python -m tools.bench` prints the figures of docs/performance.md."""

import argparse
import importlib
import tempfile
from pathlib import Path

from calibrate.cli.console import show_logs
from calibrate.record.provenance import hardware
from tools.bench.measuring import Bench, CommandFailed, check_out

NAMES = ("refusal", "commands", "growth", "scan", "fitting", "endpoint", "audit", "compare", "models", "drift", "tests")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; by default all")
    parser.add_argument("--data", action="append", default=[], help="a local copy: wildguardtest=PATH or xstest=PATH")
    parser.add_argument("--baseline", metavar="COMMIT", help="also measure this commit, and give the ratios")
    parser.add_argument("--scale", type=float, default=1, help="a share of the full sizes, such as 0.01 for a trial")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no benchmark {min(unknown)!r}")
    copies = {text.partition("=")[0] if "=" in text else "wildguardtest": text for text in arguments.data}
    data, xstest = (copies.get(name, name) for name in ("wildguardtest", "xstest"))
    show_logs()
    print(", ".join(f"{key}: {value}" for key, value in hardware().items()))
    with tempfile.TemporaryDirectory() as folder:
        baseline = check_out(arguments.baseline, Path(folder, "baseline")) if arguments.baseline else None
        for name in arguments.names or NAMES:
            print(f"\n## {name}", flush=True)
            with tempfile.TemporaryDirectory() as scratch:
                bench = Bench(data, xstest, baseline, arguments.scale, Path(scratch))
                importlib.import_module(f"tools.bench.{name}").run(bench)


try:
    main()
except CommandFailed as failure:
    raise SystemExit(failure) from None
