"""`python -m tools.bench [NAME...] [--data SOURCE]` prints the figures of docs/performance.md."""

import argparse
import importlib

from calibrate.cli.console import show_logs
from calibrate.record.provenance import hardware

NAMES = ("refusal", "commands", "growth", "fitting", "endpoint", "audit", "compare", "models", "drift")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; by default all")
    parser.add_argument("--data", default="wildguardtest", help="where WildGuardTest is, as for `calibrate run`")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no benchmark {min(unknown)!r}")
    show_logs()
    print(", ".join(f"{key}: {value}" for key, value in hardware().items()))
    for name in arguments.names or NAMES:
        print(f"\n## {name}", flush=True)
        importlib.import_module(f"tools.bench.{name}").run(arguments.data)


main()
