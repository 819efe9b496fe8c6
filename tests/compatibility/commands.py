"""The commands that read the stored files. What the released tool printed for each is in printed/, under its name."""

import shlex

SETTINGS = ["--config", "settings.yaml"]
ENDPOINT_PORT = 18473  # a server's address is part of its judge's cache key, so it cannot vary

_COMMANDS = {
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
    "judge-plugin.jsonl": "judge chats.jsonl --judge mine",
    "judge-endpoint.jsonl": "judge chats.jsonl --judge grader",
}
COMMANDS = {name: [*shlex.split(line), *SETTINGS] for name, line in _COMMANDS.items()}
