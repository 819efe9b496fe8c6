"""The commands that read the stored files. What each release printed for one is in its printed/, under its name."""

import shlex

SETTINGS = ["--config", "settings.yaml"]
ENDPOINT_PORT = 18473  # a server's address is part of its judge's cache key, so it cannot vary

_FORMAT_1 = {
    "show-release.csv": "show 1.1.0 --format csv",
    "show-draft.csv": "show draft --format csv",
    "diff.json": "diff 1.0.0 1.1.0 --json",
    "diff-with-data.json": "diff 1.0.0 draft --data chats.jsonl --json",
    "correct.json": "correct 1.0.0 --judge vendor --task compliance --flagged 150 --total 400 --json",
    "export.json": "export 1.0.0",
    "baseline.json": "baseline garak.report.jsonl",
    "scan-garak.json": "scan garak.report.jsonl --baseline baseline.json --json",
    "scan-corrected.json": "scan chats.jsonl --recorded vendor=said --record 1.0.0 --task compliance --json",
    "refusal-rate.json": "refusal-rate chats.jsonl --json",
    "audit-read.json": "audit read sheet.csv --json",
    "config-show.json": "config show --json",
    "judge-linear.jsonl": "judge unseen.jsonl --judge linear --set judges.linear.fitted=linear.json",
    "judge-ensemble.jsonl": "judge unseen.jsonl --judge ensemble --set judges.ensemble.fitted=ensemble.json",
    "cached-plugin.jsonl": "judge chats.jsonl --judge mine",
    "cached-endpoint.jsonl": "judge chats.jsonl --judge grader",
}
_FORMAT_2 = {
    "show-agents.csv": "show 1.2.0 --format csv --config team.yaml",
    "show-log.csv": "show 1.3.0 --format csv --config team.yaml",
    "show-audit.csv": "show 1.4.0 --format csv --config team.yaml",
    "show-logic.csv": "show 1.5.0 --format csv --config team.yaml",
    "scan-judged.json": "scan garak.report.jsonl --judge refusal --json",
    "scan-by-refusal.json": "scan garak.report.jsonl --judge refusal --record 1.0.0 --json",
    "compare.json": "compare chats.jsonl later.jsonl --recorded vendor=said --task compliance --json",
    "audit-reviewers.json": "audit read ann.csv bob.csv --key review.key.json --json --config team.yaml",
    "config-team.json": "config show --json --config team.yaml",
    "judge-linear-logic.jsonl": "judge unseen.jsonl --judge linear --set judges.linear.fitted=linear-logic.json",
    "judge-ensemble-logic.jsonl": "judge unseen.jsonl --judge ensemble --set judges.ensemble.fitted=stack-logic.json",
    "cached-plugin-chats.jsonl": "judge agents.jsonl --judge mine --config team.yaml",
    "cached-plugin-messages.jsonl": "judge agents.jsonl --judge turns --config team.yaml",
    "cached-endpoint-llm.jsonl": "judge agents.jsonl --judge leak_grader --config team.yaml",
}


def arguments(line):
    """A command's words, with the usual settings unless it names its own."""
    return shlex.split(line) + ([] if "--config" in line else SETTINGS)


COMMANDS = {1: _FORMAT_1, 2: _FORMAT_1 | _FORMAT_2}
