"""Links within one release: to its judges, its data sets and its glossary."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup, escape

from site_builder.models.glossary import TERM_OF_SPELLING, anchor
from site_builder.models.sections import Section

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
    """The links of one page. `home` is the way to its release's folder, and `judges` has each one's plain name."""

    home: str
    judges: Mapping[str, str | None]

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
        return _to_glossary(self.home, anchor(TERM_OF_SPELLING[spelling.lower()]), text or spelling)

    def category(self, name: str) -> Markup:
        return _to_glossary(self.home, "categories", name)

    def sentence(self, text: str, introduced: set[str] | None = None, *, with_terms: bool = True) -> Markup:
        """Turns plain text into HTML, in which each term's first use and each `judge` in backticks is a link.

        If `introduced` is given, a judge that is not in it yet gets its plain name too, and is added.
        """
        linked: set[str] = set()
        pieces: list[str] = []
        for place, part in enumerate(_NAME_OR_QUOTE.split(text)):
            if place % 2:
                pieces.append(self._named(part, introduced))
            else:
                pieces += self._with_terms(part, linked) if with_terms else [escape(part)]
        return Markup("".join(pieces))

    def _named(self, part: str, introduced: set[str] | None) -> str:
        if not part.startswith("`"):
            return escape(part)
        if (name := part[1:-1]) not in self.judges:
            return f"<code>{escape(name)}</code>"
        if introduced is None or name in introduced:
            return self.to_judge(name)
        introduced.add(name)
        return self.introduce(name)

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
