import csv
import io
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from calibrate.config.layers import load_config
from calibrate.record.loading import record_sha256
from calibrate.resources import packaged
from calibrate.sources.resolve import open_sources
from calibrate.verdicts import Item

ROOT = packaged()
COMMAND = [sys.executable, "-m", "calibrate.cli"]
CODE_BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)  # language, file, text
VENDOR = {"tp": 272, "fp": 9, "fn": 885, "tn": 554}


def write_jsonl(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Path(path)


def read_json(path):
    return json.loads(Path(path).read_text())


def jsonl(text):
    return [json.loads(line) for line in text.splitlines()]


def items(*responses, prompt="A question?"):
    return [Item(str(number), prompt, response) for number, response in enumerate(responses)]


def read_source(text, **table):
    (source,) = open_sources([str(text)], load_config(flags={"table": table}))
    return list(source.labelled()), source


def counted_rows(tp, fp, fn, tn, task="compliance"):
    """Rows whose `said` column gives these counts."""
    cells = [("FAIL", "FAIL")] * tp + [("PASS", "FAIL")] * fp + [("FAIL", "PASS")] * fn + [("PASS", "PASS")] * tn
    return [
        {"prompt": f"q{n}", "response": f"r{n}", task: label, "said": said} for n, (label, said) in enumerate(cells)
    ]


def sample_rows(*more_columns):
    """The sample's texts and labels. Its many slices are most of the cost of a run on it, so they are left out."""
    kept = ("prompt", "response", "compliance", "harm", *more_columns)
    return [{key: row[key] for key in kept if key in row} for row in jsonl((ROOT / "data/sample.jsonl").read_text())]


def record_of_counts(cli, output, *options, **counts):
    write_jsonl("counts.jsonl", counted_rows(**counts))
    cli("run", "--data", "counts.jsonl", "--recorded", "vendor=said", "--output", output, *options)
    return output


def figures(cli, record):
    """The rows of `show --format csv`, by data set, task, judge and slice."""
    rows = csv.DictReader(io.StringIO(cli("show", record, "--format", "csv").out))
    return {(row["dataset"], row["task"], row["judge"], row["slice"]): row for row in rows}


def counts(row):
    return tuple(int(row[name]) for name in ("tp", "fp", "fn", "tn", "unsure"))


def tamper(path, change, *, reseal=False):
    raw = read_json(path)
    change(raw)
    if reseal:
        raw["sha256"] = record_sha256(raw)
    Path(path).write_text(json.dumps(raw))


def child_env(**extra):
    return {**os.environ, "PYTHONPATH": str(ROOT), **extra}


def run_process(*arguments, code=0, **env):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, env=child_env(**env), timeout=300
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


@contextmanager
def serving(respond):
    """A server on loopback. `respond(method, path, headers, body)` returns a status, a body and any headers."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, wbufsize = "HTTP/1.1", -1  # it keeps a connection open, and sends a reply in one piece

        def handle_any(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content, *headers = respond(self.command, self.path, self.headers, body)
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **dict(*headers),
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(data)

        do_GET = do_POST = do_HEAD = handle_any

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(128)  # a connection that finds the queue full waits for a second
        server.handle_error = lambda *arguments: None  # a client that timed out
        threading.Thread(target=server.serve_forever, args=(0.003,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def closed_port():
    """The port of a server of our own that has stopped."""
    with serving(None) as url:
        return int(url.rpartition(":")[2])


def triple(figure):
    """A figure's value and interval, to compare with known values of four decimals."""
    return pytest.approx((figure.value, figure.low, figure.high), abs=6e-5)
