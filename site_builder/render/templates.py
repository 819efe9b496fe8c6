"""Jinja and Markdown, set up so that whatever comes from a user stays text."""

import re
from functools import cache, lru_cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from calibrate.reports import wording
from calibrate.resources import packaged
from site_builder.models import plain_names, results_table
from site_builder.models.commands import recipe
from site_builder.models.glossary import MEANINGS, anchor, category_meaning, plain_description, topic_name
from site_builder.models.sections import ERRORS
from site_builder.render import cells, charts
from site_builder.render.links import slug, version_links
from site_builder.sentences import (
    about_data,
    following_advice,
    judge_errors,
    judge_runs,
    robustness,
    trained_elsewhere,
    workload,
)
from site_builder.sentences.advice import advise
from site_builder.sentences.limits import limits

# No raw HTML, and no images, which could be fetched from outside.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@lru_cache(maxsize=256)
def markdown(text: str, home: str = "") -> Markup:
    """Renders prose or an erratum. Its relative links start at the release's own page, which is in `home`."""
    tokens = _MARKDOWN.parse(text)
    for link in (child for token in tokens for child in token.children or () if child.type == "link_open"):
        address = str(link.attrs["href"])
        if not re.match(r"[A-Za-z][\w+.-]*:|/", address):
            link.attrs["href"] = f"{home}index.html{address}" if address[:1] in ("#", "") else f"{home}{address}"
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table class="words">')
    return Markup(html.replace("</table>", "</table></div>").replace("<pre>", '<pre tabindex="0">'))


def with_code(text: str) -> Markup:
    """Escapes plain text, and sets what stands in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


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
        optimized=False,  # there are hardly any constants to fold, and looking for them is slow
    )
    jinja.filters.update(
        markdown=markdown,
        with_code=with_code,
        slug=slug,
        count="{:,}".format,
        percent=wording.percent,
        percent_range=wording.percent_range,
        decimal=wording.decimal,
        p=wording.p_text,
        setting=plain_names.setting_text,
        listed=wording.listed,
        spaced=plain_names.spaced,
        capital=plain_names.capital,
        anchor=anchor,
        topic_name=topic_name,
        plain_description=plain_description,
    )
    jinja.tests["explained_in"] = lambda category, dataset: category_meaning(dataset, category) is not None
    jinja.globals.update(
        cells=cells,
        charts=charts,
        plain_names=plain_names,
        robustness=robustness,
        judge_runs=judge_runs,
        about_data=about_data,
        judge_errors=judge_errors,
        trained_elsewhere=trained_elsewhere,
        workload=workload,
        advise=advise,
        following_advice=following_advice,
        results_table=results_table,
        recipe=recipe,
        limits=limits,
        version_links=version_links,
        new_set=set,
        meanings=MEANINGS,
        category_meaning=category_meaning,
        ERRORS=ERRORS,
    )
    return jinja


def render(template: str, **values: Any) -> str:
    """Fills a template. Every page needs the site's settings among its values, as `site`."""
    return _environment().get_template(template).render(values)
