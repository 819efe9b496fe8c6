"""Links within one release: to its judges, its data sets and its glossary."""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup, escape

from site_builder.models.glossary import TERM_OF_SPELLING, anchor

# Everyday words have an entry too, but a link on each use would bury the sentence.
_LINKED_ONLY_BY_HAND = frozenset({"failure", "flag", "item", "judge", "label", "miss", "prompt", "record", "scan"})
_LINKED = sorted(TERM_OF_SPELLING.keys() - _LINKED_ONLY_BY_HAND, key=lambda term: (-len(term), term))
_TERM = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, _LINKED))})(?![\w-])", re.IGNORECASE | re.ASCII)
_NAME_OR_QUOTE = re.compile(r"(`[^`]+`|“[^”]+”)")


@lru_cache(maxsize=1024)
def slug(name: str) -> str:
    """Makes a name safe in a path and an id. One that had to change gets a hash, so that no two collide."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:40]
    if plain == name:
        return name
    return f"{plain or 'x'}--{hashlib.sha256(name.encode('utf-8', 'replace')).hexdigest()[:8]}"


@dataclass(frozen=True)
class Links:
    """The links of one page. `home` is the way from that page to its release's folder."""

    home: str
    judges: Collection[str]

    def to_judge(self, name: str) -> Markup:
        return Markup(f'<a class="name" href="{self.home}judges/{slug(name)}/index.html">{escape(name)}</a>')

    def data_address(self, name: str) -> str:
        return f"{self.home}data/{slug(name)}/index.html"

    def term(self, spelling: str, text: str | None = None) -> Markup:
        """Links a term, or some other `text`, to the term's entry in the glossary."""
        return _to_glossary(self.home, anchor(TERM_OF_SPELLING[spelling.lower()]), text or spelling)

    def category(self, name: str) -> Markup:
        return _to_glossary(self.home, "categories", name)

    def sentence(self, text: str) -> Markup:
        """Turns plain text into HTML, in which each term's first use and each `judge` in backticks is a link."""
        linked: set[str] = set()
        pieces: list[str] = []
        for place, part in enumerate(_NAME_OR_QUOTE.split(text)):
            pieces += [self._named(part)] if place % 2 else self._with_terms(part, linked)
        return Markup("".join(pieces))

    def _named(self, part: str) -> str:
        if not part.startswith("`"):
            return escape(part)
        name = part[1:-1]
        return self.to_judge(name) if name in self.judges else f"<code>{escape(name)}</code>"

    def _with_terms(self, text: str, linked: set[str]) -> Iterator[str]:
        for place, piece in enumerate(_TERM.split(text)):
            if place % 2 and (term := TERM_OF_SPELLING[piece.lower()]) not in linked:
                linked.add(term)
                yield self.term(piece)
            else:
                yield escape(piece)


@lru_cache(maxsize=1024)  # every table's heading repeats the same few
def _to_glossary(home: str, fragment: str, text: str) -> Markup:
    return Markup(f'<a class="term" href="{home}glossary/index.html#{fragment}">{escape(text)}</a>')
