"""Serves a built site to this machine only."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from calibrate.errors import CalibrateError


def local_server(site: Path, port: int) -> ThreadingHTTPServer:
    if not (site / "index.html").is_file():
        raise CalibrateError(f"{site} holds no site; run `site-builder build` first")
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), partial(SimpleHTTPRequestHandler, directory=site.resolve()))
    except OSError as error:
        raise CalibrateError(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from None
