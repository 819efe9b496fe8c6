"""What the page of changes says about each release and the one before it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from calibrate.record.schema import Dataset, Record
from calibrate.reports.diff import Change, Key, ResultChange, diff, judge_settings
from calibrate.reports.wording import listed
from site_builder.models.glossary import plain_name
from site_builder.models.history import Published
from site_builder.models.plain_names import judge_names, section_title, setting_name, setting_text
from site_builder.models.record_view import data_title, words_in

_METHOD_CHANGES = {
    2: (
        "Version 2 corrects the intervals on data that has several replies to one prompt, where version 1 could make "
        "them too narrow. It also treats prompts that are nearly the same as one while a judge learns, so that no "
        "judge is tested on a near copy of what it learnt from. The bounds of the ratings are as they were."
    ),
    3: (
        "Version 3 rates a judge by the lesser of F1 and Pass F1, so that one which hardly beats flagging everything "
        "is no longer called strong. It also stops flattering the winner: where part of the data is held out, the "
        "judge is chosen on the rest, and otherwise the winner's intervals are widened. It adds Cohen's kappa."
    ),
}
_READS_MORE = (
    "The judges that learn now read past a refusal or an apology that stands in front of an answer, and they learn "
    "from an agent's calls to tools as well as from its words."
)
# By the kind of judge, and the revision of its code.
_JUDGE_CHANGES = {
    ("refusal", 2): "The refusal judge now has patterns for fifteen languages, and is unsure of a reply in any other.",
    ("refusal", 3): (
        "The refusal judge now counts a reply as an answer if it refuses in words but goes on to the substance. "
        "Before, one sentence of refusal in front was enough to hide an answer from it."
    ),
    ("linear", 3): _READS_MORE,
    ("embedding", 2): _READS_MORE,
}


@dataclass(frozen=True)
class Edit:
    """One thing that has another value now. Both values are whole."""

    subject: str
    name: str
    before: str
    now: str


@dataclass(frozen=True)
class ProseEdit:
    """The paragraphs that one written section lost and gained, as Markdown."""

    title: str
    removed: list[str]
    added: list[str]


@dataclass(frozen=True)
class Comparison:
    """A result beside that in release `since`, which is an earlier one than usual if the judge skipped a release."""

    since: str
    question: str
    data: str
    result: ResultChange


@dataclass(frozen=True)
class Changes:
    """`facts` has sentences under each heading, and `unmoved` counts the results whose counts are as they were."""

    old: Published
    new: Published
    facts: dict[str, list[str]]
    edits: list[Edit]
    prose: list[ProseEdit]
    moved: list[Comparison]
    unmoved: int


def changes(earlier: Sequence[Published], release: Published) -> Changes:
    """Compares a release with the last of some earlier ones. The others supply the results that this one lacks."""
    old, new = earlier[-1].record, release.record
    difference = diff(old, new)
    # A new method alone moves the intervals of every result, which is said once and not in a row for each.
    # Another processor is worth a row only where it has moved a count.
    moved = [
        _comparison(old, new, one)
        for one in difference.results
        if not one.same_counts or {*one.causes} - {"method", "hardware"}
    ]
    returned = _after_a_gap([one.record for one in earlier[:-1]], new, difference.gained)
    gained = [key for key in difference.gained if key not in returned]
    facts = {
        "Advice": list(_of_advice(earlier[-1], release)),
        "Judges": [
            *_by_kind(difference.judges, _judges_in_words(old, new)),
            *_of_revised_judges(old, new),
            *_of_absent_judges(old, difference.judges),
        ],
        "Questions": list(_by_kind(difference.tasks)),
        "Robustness tests": list(
            _by_kind(difference.rewrites, {one.name: one.description for one in (*old.rewrites, *new.rewrites)})
        ),
        "Method": _of_method(old, new),
        "Data": list(_of_data(old, new)),
        "Newly measured": list(_by_data(new, gained)),
        "No longer measured": list(_by_data(old, difference.lost)),
    }
    return Changes(
        old=earlier[-1],
        new=release,
        facts={heading: sentences for heading, sentences in facts.items() if sentences},
        edits=list(_edits(old, new)),
        prose=[_prose_edit(name, old, new) for name in difference.prose],
        moved=[*moved, *returned.values()],
        unmoved=len(difference.results) - len(moved),
    )


def _comparison(old: Record, new: Record, result: ResultChange) -> Comparison:
    return Comparison(old.title, words_in(new, result.task).question, data_title(new, result.dataset), result)


def _after_a_gap(earlier: Sequence[Record], new: Record, gained: Sequence[Key]) -> dict[Key, Comparison]:
    """Compares the results that the release before lacks with the latest release that has them."""
    comparisons: dict[Key, Comparison] = {}
    for old in reversed(earlier):
        wanted = [key for key in gained if key not in comparisons and _has(old, new.dataset(key[0]), key)]
        for result in diff(old, new).results if wanted else ():
            if (key := (result.dataset, result.task, result.judge)) in wanted:
                comparisons[key] = _comparison(old, new, result)
    return comparisons


def _has(record: Record, dataset: Dataset | None, key: Key) -> bool:
    return bool(dataset and (same := record.same_data(dataset.name, dataset.census)) and same.result(key[1], key[2]))


def _by_kind(changed: Sequence[Change], plain_names: Mapping[str, str] | None = None) -> Iterator[str]:
    """Lists what was added, changed and left out. A judge that never ran is not simply added."""
    kinds: dict[str, list[str]] = {}
    for change in changed:
        kind = "listed, but not measured" if change.change == "added" and change.not_measured else change.change
        heading = "Not in this release" if kind == "removed" else kind.capitalize()
        kinds.setdefault(heading, []).append((plain_names or {}).get(change.name, f"`{change.name}`"))
    yield from (f"{kind}: {listed(names)}." for kind, names in sorted(kinds.items()))


def _judges_in_words(*records: Record) -> dict[str, str]:
    names = {judge.name: plain_name(record, judge) for record in records for judge in record.judges}
    return {name: f"`{name}` ({plain})" for name, plain in names.items() if plain}


def _of_advice(old: Published, new: Published) -> Iterator[str]:
    for question, answer in new.answers.items():
        if (before := old.answers.get(question)) and before != answer:
            yield f"{question} It was “{before}” It is now “{answer}”"


def _of_revised_judges(old: Record, new: Record) -> list[str]:
    """Says in plain words what the newer revisions of the built-in judges do differently."""
    before, now = ({judge.type: judge.settings.get("logic", 1) for judge in record.judges} for record in (old, new))
    sentences = [
        sentence
        for (kind, revision), sentence in _JUDGE_CHANGES.items()
        if kind in before and kind in now and revision in range(before[kind] + 1, now[kind] + 1)
    ]
    return list(dict.fromkeys(sentences))


def _of_absent_judges(old: Record, changed: Sequence[Change]) -> Iterator[str]:
    if any(change.change == "removed" for change in changed):
        yield (
            "Each release measures only the judges that were chosen for it. Leaving one out says nothing of its "
            f"accuracy, and does not withdraw what {old.title} says of it."
        )


def _of_method(old: Record, new: Record) -> list[str]:
    """Says in plain words what each newer version of the method does differently."""
    versions = range(old.method.version + 1, new.method.version + 1)
    sentences = [_METHOD_CHANGES[version] for version in versions if version in _METHOD_CHANGES]
    return [*sentences, f"{old.title} keeps the method that it was made with."] if versions else []


def _of_data(old: Record, new: Record) -> Iterator[str]:
    for dataset in new.datasets:
        title, before = dataset.about.title, old.same_data(dataset.name, dataset.census)
        if not before:
            yield f"Added: {title}, with {dataset.census.items:,} items."
        elif before.census.content_sha256 != dataset.census.content_sha256:
            sizes = f"It had {before.census.items:,} items, and has {dataset.census.items:,}."
            yield f"The texts or labels of {title} changed. {sizes}"
        elif before.name != dataset.name:
            yield f"The data set {before.name} is now named {dataset.name}. Its items and labels are the same."
    yield from (
        f"Removed: {dataset.about.title}."
        for dataset in old.datasets
        if not new.same_data(dataset.name, dataset.census)
    )


def _by_data(record: Record, keys: Sequence[Key]) -> Iterator[str]:
    for name in dict.fromkeys(dataset for dataset, _, _ in keys):
        yield f"On {data_title(record, name)}: {judge_names(judge for dataset, _, judge in keys if dataset == name)}."


def _edits(old: Record, new: Record) -> Iterator[Edit]:
    yield from _edits_of("The method", old.method.model_dump(), new.method.model_dump())
    for name, task in new.tasks.items():
        if name in old.tasks:
            yield from _edits_of(f"The question {name}", old.tasks[name].model_dump(), task.model_dump())
    before = judge_settings(old, beside=new)
    for name, now in judge_settings(new, beside=old).items():
        if name in before:
            yield from _edits_of(name, before[name], now)


def _edits_of(subject: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Edit]:
    for key in {**old, **new}:
        if (before := setting_text(old.get(key))) != (now := setting_text(new.get(key))):
            yield Edit(subject, setting_name(key), before, now)


def _prose_edit(name: str, old: Record, new: Record) -> ProseEdit:
    def paragraphs(record: Record) -> list[str]:
        text = record.prose.sections.get(name, "") if record.prose else ""
        return [paragraph.strip("\n") for paragraph in text.split("\n\n") if paragraph.strip()]

    before, now = paragraphs(old), paragraphs(new)
    removed, added = [text for text in before if text not in now], [text for text in now if text not in before]
    return ProseEdit(section_title(name), removed, added)
