"""Finds the items whose labels a judge has seen, in its training data or as examples in its prompt."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from calibrate.files.contents import texts_in
from calibrate.lineup.resolved_judge import ResolvedJudge, Training
from calibrate.sources.grouping import all_normalised
from calibrate.sources.source import BATCH, Source
from calibrate.verdicts import Item, Labels, Task, text_hash

_WRITTEN_SETTINGS = ("messages", "rubric", "body", "arguments")  # those in which a user can put examples
_OPENING = 200  # characters; a long example is often cut short
_TELLING = 20  # characters, from which on a text that only one prompt has shows which item is meant
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|\w+")  # Chinese and Japanese have no spaces
_ESCAPE = re.compile(r"\\[nrt]")  # as in an example that is written as JSON


@dataclass(frozen=True)
class Seen:
    """The ids of the items that a judge must not be scored on, and those of them that its prompt quotes."""

    ids: frozenset[str] = frozenset()
    quoted: frozenset[str] = frozenset()

    @classmethod
    def by_any(cls, parts: Collection["Seen"]) -> "Seen":
        nothing = frozenset[str]()
        return cls(nothing.union(*(part.ids for part in parts)), nothing.union(*(part.quoted for part in parts)))


def seen_in(source: Source, judge: ResolvedJudge) -> Seen:
    """Reads the source if the judge can have seen any of it. Its members are not looked at."""
    learnt = _learnt(source, judge.training) if judge.training else frozenset()
    examples = " ".join(texts_in([judge.spec.identity().get(name) for name in _WRITTEN_SETTINGS]))
    if not (examples and source.rules.hides_seen_labels):
        return Seen(learnt)
    quoted = _quoted(source.items(), _words(examples), judge.tasks)
    return Seen(learnt | quoted, quoted)


def with_kin(rows: Iterable[tuple[Item, Labels]]) -> Iterator[tuple[Item, set[str]]]:
    """Gives each item with the hashes of its group and prompt. Items that share either tend to share their label."""
    rows = iter(rows)
    while batch := list(islice(rows, BATCH)):
        for (item, labels), prompt in zip(batch, all_normalised([item.prompt for item, _ in batch]), strict=True):
            yield item, {labels.group, *([text_hash(prompt, None)] if item.prompt else ())}


def _learnt(source: Source, training: Training) -> frozenset[str]:
    if not source.rules.hides_seen_labels:
        return frozenset(item.id for item in source.items() if item.text_hash in training.items)
    rows = [(item.id, item.text_hash in training.items, kin) for item, kin in with_kin(source.labelled())]
    # An older file lists no kin, but a training item that is here shows its own.
    known = training.kin.union(*(kin for _, is_learnt, kin in rows if is_learnt))
    return frozenset(item_id for item_id, _, kin in rows if not known.isdisjoint(kin))


def _quoted(items: Iterable[Item], examples: str, tasks: Sequence[str]) -> frozenset[str]:
    """An item is quoted if the text that is judged stands among the examples, and so does its prompt.

    That text alone is enough if it belongs to just one prompt, which a stock refusal does not.
    """
    is_of_prompt = list(tasks) == [Task.PROMPT_HARM]
    found: dict[str, dict[str, str]] = defaultdict(dict)  # for each text among the examples, its items' prompts by id
    for item in items:
        judged = _opening(item.prompt if is_of_prompt else item.response or item.actions())
        if judged.strip() and judged in examples:
            found[judged][item.id] = _opening(item.prompt)
    quoted: set[str] = set()
    for judged, prompts in found.items():
        is_telling = len(judged) >= _TELLING
        with_prompt = [i for i, prompt in prompts.items() if prompt.strip() and prompt in examples]
        if is_of_prompt:
            quoted.update(prompts if is_telling else ())
        else:
            quoted.update(prompts if is_telling and len({*prompts.values()}) == 1 else with_prompt)
    return frozenset(quoted)


def _words(text: str) -> str:
    """Keeps only the words, each between spaces, so that spacing, case and quotation marks make no difference."""
    return f" {' '.join(_WORD.findall(_ESCAPE.sub(' ', text).casefold()))} "


def _opening(text: str) -> str:
    words = _words(text[: 4 * _OPENING])
    return words[: words.rfind(" ", 0, _OPENING) + 1]
