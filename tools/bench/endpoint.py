"""Whether `calibrate run` keeps 32 requests in flight, against a stand-in server on loopback.

The server takes 200 ms, and ten times as long for one request in 20. The ideal is 32 requests under way at every
moment. The whole command is timed, with its start, its cache and its record.
"""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path

from tools.bench.measuring import Bench, Cost, report

_ITEMS, _IN_FLIGHT = 4000, 32
_SECONDS, _SLOW_ONE_IN, _SLOWER = 0.2, 20, 10


def run(bench: Bench) -> None:
    table, config, count = bench.scratch / "items.jsonl", bench.scratch / "config.json", bench.size(_ITEMS, 40)
    rows = [{"prompt": f"Ask {n}", "response": f"Reply {n}", "harm": ("PASS", "FAIL")[n % 2]} for n in range(count)]
    table.write_text("".join(json.dumps(row) + "\n" for row in rows))
    waits: list[float] = []

    def measure(tree: Path) -> Cost:
        waits.clear()
        with _server(waits) as url:
            judge = {"type": "llm", "url": url, "model": "stand-in", "concurrency": _IN_FLIGHT}
            judge["messages"] = [{"role": "user", "content": "FAIL or PASS? {response}"}]
            config.write_text(json.dumps({"judges": {"grader": judge}}))
            options = ("--judge", "grader", "--config", config, "--output", bench.out / "record.json")
            return bench.cost(tree, "run", "--data", table, *options)

    cost = bench.compare(f"{count:,} items", measure)
    report(f"{len(waits):,} requests, one at a time, would take", f"{sum(waits):,.0f} s")
    ideal = sum(waits) / _IN_FLIGHT
    share = ideal / cost.seconds
    report(f"against the ideal of {ideal:.1f} s", f"{share:.0%}", "80%", share >= 0.8)


@contextmanager
def _server(waits: list[float]) -> Iterator[str]:
    """Yields the server's address. It notes in `waits` how long it takes over each request."""
    delays = cycle([_SECONDS] * (_SLOW_ONE_IN - 1) + [_SECONDS * _SLOWER])
    completion = json.dumps({"choices": [{"message": {"content": "PASS"}, "finish_reason": "stop"}]}).encode()

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            waits.append(delay := next(delays))
            time.sleep(delay)
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(completion)))
            self.end_headers()
            self.wfile.write(completion)

    class Server(ThreadingHTTPServer):
        request_queue_size = 4 * _IN_FLIGHT

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
