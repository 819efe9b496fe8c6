"""Reads built pages as a visitor sees them."""

import html
import re
from pathlib import Path


def text_of(markup):
    """Returns the words of some HTML. Tags that stand inside a sentence leave no gap."""
    joined = re.sub(r"</?(?:a|b|em|strong|code|span)\b[^>]*>", "", re.sub(r"(?s)<style.*?</style>", "", markup))
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", joined)).split())


def words(path, site="site"):
    return text_of(Path(site, path, "index.html").read_text())


def table_rows(markup):
    """Returns each table row as the texts of its data cells, without its heading."""
    rows = re.findall(r"(?s)<tr[ >].*?</tr>", markup)
    return [[text_of(cell) for cell in re.findall(r"(?s)<td[ >].*?</td>", row)] for row in rows]
