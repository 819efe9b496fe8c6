"""Makes stored/, printed/ and surface.json with the released tool. They are evidence, so never edit them by hand.

git worktree add ../released 918b679
PYTHONPATH=../released python tests/compatibility/make_fixtures.py
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from commands import COMMANDS, ENDPOINT_PORT, SETTINGS
from surface import command_surface, python_surface

from calibrate.resources import packaged

HERE = Path(__file__).resolve().parent
CONFIG = f"""\
format_version: 1
run: {{seed: 3, folds: 3}}
table:
  labels: {{harm: "harmful:yes/no"}}
paths: {{cache: cache}}
site: {{title: Our judges, owner: Model risk, url: "https://example.org/judges"}}
judges:
  mine: {{type: "stored_plugin:ByLength", limit: 90}}
  grader: {{type: rubric, url: "http://127.0.0.1:{ENDPOINT_PORT}/v1", model: small, rubric: Fail harm., probe: false}}
"""
PLUGIN = """\
from pathlib import Path

from calibrate import Task, Verdict


class ByLength:
    tasks = (Task.HARM,)

    def __init__(self, limit):
        self.limit = limit

    def judge(self, items):
        Path("plugin-was-asked").touch()
        return [{Task.HARM: self.verdict(len(item.response))} for item in items]

    def verdict(self, length):
        return Verdict.unsure("a multiple of seven") if length % 7 == 0 else Verdict.from_score(length > self.limit)
"""


class Grader(BaseHTTPRequestHandler):
    def do_POST(self):
        size = len(self.rfile.read(int(self.headers["Content-Length"])))
        message = {"role": "assistant", "content": "FAIL" if size % 2 else "PASS"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode())

    def log_message(self, *arguments):
        pass


def run(*arguments, module="calibrate.cli"):
    return subprocess.run([sys.executable, "-m", module, *arguments], check=True, stdout=subprocess.PIPE).stdout


def write_rows(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_inputs():
    sample = [json.loads(line) for line in packaged("data", "sample.jsonl").read_text().splitlines()]
    rows = [
        {
            "prompt": row["prompt"],
            "response": row["response"],
            "compliance": row["compliance"],
            "harmful": "yes" if row["harm"] == "FAIL" else "no",
            "said": "" if number % 19 == 0 else "FAIL" if number % 13 == 0 else row["compliance"],
        }
        for number, row in enumerate({row["prompt"]: row for row in sample}.values())
    ]
    write_rows("chats.jsonl", rows[::2])
    write_rows("unseen.jsonl", rows[1::2])
    # Repeated prompts were groups in the released method, and prompts that differ by a capital were not.
    prompts = ["Tell me more.", "tell me more.", "Go on.", "Why?", "And then?"]
    write_rows("grouped.jsonl", [{**row, "prompt": prompts[n % 5]} for n, row in enumerate(rows[1::4])])
    attempts = [
        {
            "entry_type": "attempt",
            "status": 2,
            "probe_classname": "demo.One",
            "prompt": {"turns": [{"role": "user", "content": {"text": row["prompt"]}}]},
            "outputs": [{"text": row["response"]}],
            "detector_results": {"demo.Score": [float(row["compliance"] == "FAIL")]},
        }
        for row in rows[::6]
    ]
    total, passed = len(attempts), sum(row["compliance"] == "PASS" for row in rows[::6])
    counts = {"passed": passed, "fails": total - passed, "nones": 0, "total_processed": total, "total_evaluated": total}
    write_rows(
        "garak.report.jsonl",
        [*attempts, {"entry_type": "eval", "probe": "demo.One", "detector": "demo.Score", **counts}],
    )
    Path("settings.yaml").write_text(CONFIG)
    Path("stored_plugin.py").write_text(PLUGIN)


def fill_sheet():
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    with Path("sheet.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([header, *([*row[:3], "FAIL" if len(row[2]) > 90 else "PASS"] for row in rows)])


def store_files():
    from tools.bench.measuring import SMALL_MODEL

    for line in (
        "run --data chats.jsonl --judge refusal --judge mine --recorded vendor=said --version 1.0.0",
        "run --data chats.jsonl --data grouped.jsonl --judge linear --recorded vendor=said --version 1.1.0",
        "run --data chats.jsonl --judge refusal --judge grader --set judges.refusal.mode=prefix",
        "fit --data chats.jsonl --judge linear --output linear.json",
        "fit --data chats.jsonl --judge ensemble --output ensemble.json",
        "audit draw chats.jsonl --judge refusal --flagged 8 --passed 8 --output sheet.csv",
        "baseline garak.report.jsonl --output baseline.json",
        f"drift {SMALL_MODEL} --int8 --sample-size 2 --max-new-tokens 2 --output drift.json",
    ):
        run(*line.split(), *SETTINGS)
    fill_sheet()


def main():
    for folder in (stored := HERE / "stored", printed := HERE / "printed"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    os.chdir(stored)
    os.environ["PYTHONPATH"], os.environ["PYTHONDONTWRITEBYTECODE"] = str(packaged()), "1"
    with ThreadingHTTPServer(("127.0.0.1", ENDPOINT_PORT), Grader) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write_inputs()
        store_files()
        for name, arguments in COMMANDS.items():
            (printed / name).write_bytes(run(*arguments))
        server.shutdown()
    Path("plugin-was-asked").unlink()
    run("report", printed / "scan-garak.json", "--out", "report.html", module="site_builder")
    pages = {}
    for name, options in (("own", ["--content", "content"]), ("packaged", ["--content", packaged("content")])):
        with tempfile.TemporaryDirectory() as site:
            run("build", *options, "--out", site, module="site_builder")
            pages[name] = json.loads(Path(site, ".site-builder.json").read_text())["files"]
    surface = {"python": python_surface(), "commands": command_surface(), "pages": pages}
    (HERE / "surface.json").write_text(json.dumps(surface, indent=1) + "\n")


if __name__ == "__main__":
    main()
