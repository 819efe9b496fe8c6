"""What `verify` checked, left unchecked and found wrong, as text for the terminal."""

from pathlib import Path

from calibrate.cli.console import say
from calibrate.files.contents import file_sha256
from calibrate.record.findings import Findings

_MOST_PROBLEMS = 1000


def say_findings(path: Path, findings: Findings) -> None:
    problems = list(dict.fromkeys(findings.problems))
    parts = {"checked": findings.checked, "not checked": findings.unchecked, "WRONG": problems[:_MOST_PROBLEMS]}
    for title, lines in parts.items():
        for line in dict.fromkeys(lines):
            say(f"{title}: {line}")
    if problems or not findings.record:
        say(f"FAILED: {len(problems):,} problem(s) in {path}")
        return
    say(f"The file's hash, as sha256sum gives it, is {file_sha256(path)}. The one below is of its content.")
    say(f"OK: record {findings.record.title}, sha256 {findings.record.sha256}")
