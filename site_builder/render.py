"""Jinja and Markdown, set up so that whatever comes from a user stays text."""

import hashlib
import json
import re
from functools import cache, lru_cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from calibrate.config.settings import SiteSettings
from calibrate.record.schema import REFERENCE_ROWS
from calibrate.reports import wording
from calibrate.reports.scan import ASSUMPTION, EXPLANATIONS
from calibrate.resources import packaged
from site_builder import cells, charts, sentences

# No raw HTML, and no images, which could be fetched from outside.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@lru_cache(maxsize=256)
def markdown(text: str) -> Markup:
    html = _MARKDOWN.render(text).replace("<table>", '<div class="scroll" tabindex="0"><table class="words">')
    return Markup(html.replace("</table>", "</table></div>").replace("<pre>", '<pre tabindex="0">'))


def with_code(text: str) -> Markup:
    """Plain text, in which only `this` is set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@lru_cache(maxsize=1024)
def slug(name: str) -> str:
    """A name that is safe in a path and an id. One that had to change gets a hash, so that no two collide."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:40]
    return (
        plain if plain == name else f"{plain or 'x'}--{hashlib.sha256(name.encode('utf-8', 'replace')).hexdigest()[:8]}"
    )


@cache
def _environment() -> Environment:
    """One for each process, so that each template is compiled once."""
    jinja = Environment(
        loader=FileSystemLoader(packaged("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters.update(
        markdown=markdown,
        with_code=with_code,
        slug=slug,
        count="{:,}".format,
        percent=wording.percent,
        percent_range=wording.percent_range,
        decimal=wording.decimal,
        decimal_range=wording.decimal_range,
        p=wording.p_text,
        setting=lambda value: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
    )
    jinja.globals.update(
        cells=cells,
        charts=charts,
        sentences=sentences,
        REFERENCE_ROWS=REFERENCE_ROWS,
        ASSUMPTION=ASSUMPTION,
        EXPLANATIONS=EXPLANATIONS,
    )
    return jinja


class Renderer:
    """Fills templates. Each one gets the site's settings as `site`, and the `shared` values."""

    def __init__(self, site: SiteSettings, **shared: Any) -> None:
        self._shared = {"site": site, **shared}

    def render(self, template: str, **values: Any) -> str:
        return _environment().get_template(template).render({**self._shared, **values})
