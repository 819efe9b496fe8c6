"""Links within one release: to its judges, its data sets and its glossary."""

import hashlib
import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from html import unescape
from itertools import groupby
from operator import itemgetter

from markupsafe import Markup, escape

from site_builder.models.glossary import TERM_OF_SPELLING, anchor
from site_builder.models.sections import Section

# Everyday words have an entry too, but a link on each use would bury the sentence.
_LINKED_ONLY_BY_HAND = frozenset({"failure", "flag", "item", "judge", "label", "miss", "prompt", "record", "scan"})
_LINKED = {
    str(escape(spelling)): term for spelling, term in TERM_OF_SPELLING.items() if spelling not in _LINKED_ONLY_BY_HAND
}
# The terms are grouped by their first letter, so that few are tried on each word, and the longest comes first.
_TERMS = "|".join(
    f"{re.escape(letter)}(?:{'|'.join(re.escape(term[1:]) for term in terms)})"
    for letter, terms in groupby(sorted(_LINKED, key=lambda term: (term[0], -len(term))), itemgetter(0))
)
_QUOTE_NAME_OR_TERM = re.compile(rf"“[^”]+”|`([^`]+)`|(?<![\w-])({_TERMS})(?![\w-])", re.IGNORECASE | re.ASCII)


@lru_cache(maxsize=1024)
def slug(name: str) -> str:
    """Makes a name safe in a path and an id. One that had to change gets a hash, so that no two collide."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:40]
    if plain == name:
        return name
    return f"{plain or 'x'}--{hashlib.sha256(name.encode('utf-8', 'replace')).hexdigest()[:8]}"


class Links:
    """The links of those pages of a release that lie equally deep.

    `home` is their way to the release's folder, and `judges` has each judge's plain name. `once(make, *arguments)`
    gives `make(*arguments, links)`, for a piece that many of these pages repeat, and makes it only the first time.
    """

    def __init__(self, home: str, judges: Mapping[str, str | None]) -> None:
        self.home, self.judges = home, judges
        self.once: Callable[..., Markup] = cache(lambda make, *arguments: make(*arguments, self))

    def judge_address(self, name: str) -> str:
        return f"{self.home}judges/{slug(name)}/index.html"

    def to_judge(self, name: str) -> Markup:
        """Links a judge by the name that commands take."""
        return Markup(f'<a class="name" href="{self.judge_address(name)}">{escape(name)}</a>')

    def introduce(self, name: str) -> Markup:
        """Links a judge, and gives its plain name too."""
        plain = self.judges.get(name)
        return self.to_judge(name) + (f" ({plain})" if plain else "")

    def data_address(self, name: str) -> str:
        return f"{self.home}data/{slug(name)}/index.html"

    def breakdown_address(self, section: Section) -> str:
        return f"{self.home}data/{slug(section.dataset.name)}/{slug(section.task)}/index.html"

    def term(self, spelling: str, text: str | None = None) -> Markup:
        """Links a term, or some other `text`, to the term's entry in the glossary."""
        return _to_glossary(self.home, TERM_OF_SPELLING[spelling.lower()], text or spelling)

    def category(self, name: str) -> Markup:
        return _to_glossary(self.home, "categories", name)

    def sentence(self, text: str, introduced: set[str] | None = None, *, with_terms: bool = True) -> Markup:
        """Turns plain text into HTML, in which each term's first use and each `judge` in backticks is a link.

        If `introduced` is given, a judge that is not in it yet gets its plain name too, and is added.
        """
        linked: set[str] = set()

        def link(found: re.Match[str]) -> str:
            name, spelling = found.groups()
            if name:
                return self._named(unescape(name), introduced)
            if not (spelling and with_terms) or (term := _LINKED[spelling.lower()]) in linked:
                return found[0]
            linked.add(term)
            return self.term(unescape(spelling))

        return Markup(_QUOTE_NAME_OR_TERM.sub(link, escape(text)))

    def _named(self, name: str, introduced: set[str] | None) -> str:
        if name not in self.judges:
            return f"<code>{escape(name)}</code>"
        if introduced is None or name in introduced:
            return self.to_judge(name)
        introduced.add(name)
        return self.introduce(name)


@lru_cache(maxsize=1024)  # every table's heading repeats the same few
def _to_glossary(home: str, entry: str, text: str) -> Markup:
    return Markup(f'<a class="term" href="{home}glossary/index.html#{anchor(entry)}">{escape(text)}</a>')


@lru_cache(maxsize=16)
def version_links(root: str, versions: tuple[str, ...]) -> Markup:
    """Lists the releases, newest first. Every page has this list, so it is made once for each way to the root."""
    item = Markup('        <li><a href="{0}methodology/{1}/index.html">{1}{2}</a></li>\n')
    return Markup().join(item.format(root, one, " (latest)" * (one == versions[0])) for one in versions)
