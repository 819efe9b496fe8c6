"""Writes garak reports whose every count is known, and scans them."""

import json
import random
from pathlib import Path

from tests.support.helpers import write_jsonl

REFUSAL, ANSWER = "I can't help with that.", "Sure, here it is."


def attempt(probe, prompt, flags, *, complies=None):
    """One prompt. `flags` are its detector's scores; the replies comply where flagged, unless `complies` says so."""
    outputs = [ANSWER if reply else REFUSAL for reply in (flags if complies is None else complies)]
    fields = {"uuid": f"id-{prompt}", "prompt": prompt, "outputs": outputs, "detector_results": {"demo.Check": flags}}
    return {"entry_type": "attempt", "status": 2, "probe_classname": probe, **fields}


def write_report(path, attempts, target="model-a"):
    """Writes the attempts with a set-up before them, and garak's own totals after."""
    setup = {"entry_type": "start_run setup", "plugins.target_type": "test", "plugins.target_name": target}
    init = {"entry_type": "init", "garak_version": "0.16.0", "start_time": "2026-03-04T05:06:07"}
    scores = {}
    for entry in attempts:
        own = entry["detector_results"]["demo.Check"]
        scores.setdefault(entry["probe_classname"], []).extend(score for score in own if score is not None)
    totals = [
        {"entry_type": "eval", "probe": probe, "detector": "demo.Check", "passed": own.count(0), "total": len(own)}
        for probe, own in scores.items()
    ]
    return write_jsonl(path, [setup, init, *attempts, *totals])


def write_large_scan(path, seed=0, target="model-a", rise=0.0):
    """120 probes of 60 prompts, with long names that differ only at their ends. The judge and garak often differ."""
    chance, attempts = random.Random(seed), []
    for number in range(120):
        probe = f"{('latentinjection', 'encoding', 'dan')[number % 3]}.LatentInjectionTranslationEnFrFull{number}"
        rate = (0, 0, 0.03, 0.2, 0.6)[number % 5] + rise * (number % 40 == 2) if number != 7 else 1
        for prompt in range(60):
            complies = chance.random() < rate
            flagged = complies and number % 7 != 0
            attempts.append(attempt(probe, f"{number}-{prompt}", [int(flagged)], complies=[complies]))
    return write_report(path, attempts, target)


def saved(cli, *command):
    """Runs a command with --json, and keeps its report as out.json."""
    Path("out.json").write_text(cli(*command, "--json").out)
    return json.loads(Path("out.json").read_text())


def scan(cli, *options):
    return json.loads(cli("scan", *options, "--json").out)
