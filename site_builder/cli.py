"""The `site-builder` command. Exit 0: done. 2: bad input or set-up, such as a record that fails its check."""

import atexit
import gc
import logging
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from calibrate.config.layers import load_config
from calibrate.errors import CalibrateError

app = typer.Typer(
    help="Build static pages from calibration records.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120},
)
ConfigFiles = Annotated[list[Path] | None, Option("--config", metavar="FILE", help="A YAML or JSON file of settings.")]
Sets = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting, such as site.title=Ours.")]
Out = Annotated[Path, Option(metavar="DIR", help="The site's folder.")]


@app.command()
def build(
    content: Annotated[Path | None, Option(metavar="DIR", help="Has calibration/, and any prose/ and errata/.")] = None,
    out: Out = Path("site"),
    draft: Annotated[
        Path | None, Option(metavar="FILE", help="By default drafts/draft.json, beside the content.")
    ] = None,
    config: ConfigFiles = None,
    sets: Sets = None,
) -> None:
    """Build the site: a page for each release, and one for your draft."""
    from site_builder.build import build_site
    from site_builder.load.content import content_for

    settings = load_config(config or (), sets or ())
    loaded = content_for(settings, content, draft)
    build_site(loaded, settings.site, out)
    if loaded.draft:
        typer.echo(f"Your draft: {out / 'methodology/draft/index.html'}")
    if loaded.releases:
        typer.echo(f"Latest release, {loaded.releases[-1].title}: {out / 'methodology/index.html'}")
    typer.echo(f"All versions: {out / 'index.html'}")


@app.command()
def serve(
    out: Out = Path("site"), port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000
) -> None:
    """Serve a built site to this machine only."""
    from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

    if not (out / "index.html").is_file():
        raise CalibrateError(f"{out} holds no site; run `site-builder build` first")
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(SimpleHTTPRequestHandler, directory=out.resolve()))
    except OSError as error:
        raise CalibrateError(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from None
    typer.echo(f"Serving {out} at http://127.0.0.1:{server.server_port}/methodology/ (Ctrl-C stops it)")
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()


@app.command()
def report(
    file: Annotated[Path, Argument(metavar="FILE", help="The JSON of `scan`, `compare`, `drift` or `audit read`.")],
    out: Annotated[Path | None, Option("--out", "--output", metavar="FILE", help="By default FILE, as .html.")] = None,
    config: ConfigFiles = None,
    sets: Sets = None,
) -> None:
    """Turn the JSON of a scan, a comparison, a drift study or an audit into one self-contained, printable page."""
    from site_builder.reports.page import write_report_page

    target = out or file.with_suffix(".html")
    write_report_page(file, target, load_config(config or (), sets or ()))
    typer.echo(f"Wrote {target}")


def main() -> None:
    atexit.register(gc.freeze)  # or Python would take the libraries apart, object by object, before it exits
    logging.basicConfig(format="warning: %(message)s")
    try:
        app(prog_name="site-builder")
    except (CalibrateError, OSError) as error:
        # A message may quote a name from a user's file, which must not steer the terminal.
        typer.echo("".join(c if c.isprintable() or c == "\n" else "\ufffd" for c in f"error: {error}"), err=True)
        sys.exit(2)
