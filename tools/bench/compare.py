"""Time and memory of `calibrate compare` on two generated garak reports of 500,000 outputs each."""

from tools.bench.measuring import Bench
from tools.bench.scan import write_report


def run(bench: Bench) -> None:
    old, new, outputs = bench.scratch / "old.report.jsonl", bench.scratch / "new.report.jsonl", bench.size(500_000, 10)
    for generations in (5, 1):
        write_report(old, outputs, generations, 0.10, length=400)
        write_report(new, outputs, generations, 0.11, length=400)
        title = f"two scans of {outputs:,} outputs, {generations} to a prompt"
        bench.command(title, "compare", old, new, "--json", seconds=120, megabytes=1000)
    options = ("--json", "--judge", "refusal")
    bench.command("the same with --judge refusal", "compare", old, new, *options, seconds=120, megabytes=1000)
