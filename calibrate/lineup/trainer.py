"""Fits the judges that learn: on all of another source, or fold by fold on the data that they are measured on."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from calibrate.errors import Unavailable
from calibrate.files.contents import json_sha256
from calibrate.judges.core.spec import JudgeSpec
from calibrate.judges.learning.fitting import FittableSpec, Folds, Learner, Savable, cross_fit
from calibrate.judges.learning.near_duplicates import groups_for_folds
from calibrate.judges.learning.saved import Recipe
from calibrate.lineup.items import ItemSet, Progress
from calibrate.lineup.judge_result import JudgeResult, with_judgements
from calibrate.lineup.resolved_judge import ResolvedJudge, Training
from calibrate.lineup.seen import with_kin
from calibrate.sources.grouping import SPLIT, TEST
from calibrate.verdicts import Item, Judge, Labels, Task

log = logging.getLogger(__name__)


class _Examples(NamedTuple):
    """What a judge learns from: items with its members' verdicts, and labels whose groups keep near-copies together."""

    items: list[Item]
    labels: list[Labels]
    kin: set[str]  # the hashes of those items' own groups and prompts
    held_back: list[str]  # the ids of the items that a holdout keeps from it


class Trainer:
    """The fitting that is done on one labelled source. Judges that are fitted on it share their folds and learners."""

    def __init__(self, data: ItemSet, folds: Folds, progress: Progress) -> None:
        self._data, self._source, self._folds, self._progress = data, data.source, folds, progress
        self._learners: dict[ResolvedJudge, Learner] = {}
        self._groups: list[str] | None = None
        self.census: dict[str, int] = {}  # what the search for near-copies adds to a record's census
        self.cross_fitted: dict[str, str] = {}  # for each judge that it has cross-fitted, the hash of its examples

    def train(self, judge: ResolvedJudge, given: Mapping[str, JudgeResult]) -> Training:
        """Fits a judge on all that it may learn from. `given` are the results of the members not fitted with it."""
        present = {
            name: member.tasks
            for name, member in judge.members.items()
            if name in given or (member.must_be_fitted and not member.problem)
        }
        spec, examples = judge.spec.joined(present), self._examples(judge, given)
        with self._progress(f"fitting {judge.name} on {self._source.name}", None):
            fitted = self._learner(judge, spec)(examples.items, examples.labels, self._folds)
        recipe = Recipe(
            training_sha256=self._sha256(examples, spec),
            seed=self._folds.seed,
            folds=self._folds.count,
            settings=judge.spec.identity(),
            members={name: judge.members[name].identity() for name in present if name not in given},
        )
        identity = {**spec.identity(), "tasks": list(fitted.tasks), "training_sha256": recipe.training_sha256}
        hashes = {name: result.judge.member_hash() for name, result in given.items()}
        items = frozenset(item.text_hash for item in examples.items)
        names = [part.name for part in self._source.parts or [self._source]]
        return Training(fitted, names, items, frozenset(examples.kin), identity, hashes, recipe)

    def cross_fit(self, judge: ResolvedJudge, members: Mapping[str, JudgeResult]) -> Judge:
        """Returns a judge that gives each of these items to a copy that has not learnt from it."""
        spec = judge.spec.joined({name: list(result.columns) for name, result in members.items()})
        # A member's out-of-fold verdicts saw the stack's held-out labels, so the stack fits that member itself.
        given = {name: result for name, result in members.items() if result.fitting != "cross_fitted"}
        examples = items, labels, _, held_back = self._examples(judge, given)
        self.cross_fitted[judge.name] = self._sha256(examples, spec)
        with self._progress(f"cross-fitting {judge.name} on {self._source.name}", len(items)) as advance:
            return cross_fit(self._learner(judge, spec), items, labels, self._folds, advance, held_back)

    def _sha256(self, examples: _Examples, spec: JudgeSpec) -> str:
        """Hashes what a judge learns from. The older methods took only the two texts, in their order."""
        tasks = {*Task, *spec.tasks}  # so that defining another task does not make it another judge
        rows = [
            (item, {task: fails for task, fails in label.fails.items() if task in tasks}, label.group)
            for item, label in zip(examples.items, examples.labels, strict=True)
        ]
        if not self._source.rules.hides_seen_labels:
            return json_sha256([(item.text_hash, fails) for item, fails, _ in rows])
        return json_sha256(sorted((item.content_hash, sorted(fails.items()), group) for item, fails, group in rows))

    def _learner(self, judge: ResolvedJudge, spec: JudgeSpec) -> Learner:
        members = {name: judge.members[name] for name in spec.needs().members}
        if nested := [name for name, member in members.items() if member.members and member.has_unfitted_part]:
            raise Unavailable(f"its member {nested[0]} is a cross-fitted ensemble", "list that one's members instead")
        if judge not in self._learners:
            inner = {name: self._learner(one, one.spec) for name, one in members.items() if one.must_be_fitted}
            assert isinstance(spec, FittableSpec)
            self._learners[judge] = _fitting_once(spec.learner(inner))
        return self._learners[judge]

    def _examples(self, judge: ResolvedJudge, given: Mapping[str, JudgeResult]) -> _Examples:
        """Leaves out the items whose labels a member has seen, and a holdout's `test` part with its near-copies."""
        source, examples = self._source, _Examples([], [], set(), [])
        rows = self._data.with_labels(judge.needs())
        groups = self._groups = self._groups or self._joined_groups(rows)
        tested = set()
        if source.rules.chooses_apart and any(part.layout.holdout for part in source.parts or [source]):
            tested = {group for (_, own), group in zip(rows, groups, strict=True) if own.attributes.get(SPLIT) == TEST}
        seen = {item_id for result in given.values() for item_id in result.seen.ids}
        for place, ((item, label), (_, kin), group) in enumerate(zip(rows, with_kin(rows), groups, strict=True)):
            if group in tested:
                examples.held_back.append(item.id)
            elif item.id not in seen:
                examples.items.append(with_judgements(item, place, given))
                examples.labels.append(Labels(label.fails, group, label.attributes, label.stratum))
                examples.kin.update(kin)
        if copies := len(examples.held_back) - sum(own.attributes.get(SPLIT) == TEST for _, own in rows if tested):
            log.info(
                "%s does not learn from %d item(s) of `dev` that are near-copies of held-out ones", judge.name, copies
            )
        if not examples.items:
            raise Unavailable(
                "every item is held out, or a member was trained on it, so it has nothing to learn from",
                "use other data",
            )
        return examples

    def _joined_groups(self, rows: Sequence[tuple[Item, Labels]]) -> list[str]:
        rules, own = self._source.rules, [labels.group for _, labels in rows]
        if not rules.groups_near_copies:
            return own
        replies = [item.response or item.actions() for item, _ in rows] if rules.hides_seen_labels else ()
        groups, passed_over = groups_for_folds([item.prompt for item, _ in rows], own, replies)
        self.census = {"near_duplicates": sum(map(str.__ne__, own, groups)), "links_passed_over": passed_over}
        if passed_over:
            log.info(
                "%s: passed over %d link(s) between like replies, which would make a group of over 5%% of the items",
                *(self._source.name, passed_over),
            )
        return groups


def _fitting_once(learner: Learner) -> Learner:
    """Remembers the fit for each set of training items, so that a judge and a stack over it share their folds' fits."""
    fitted: dict[tuple[str, ...], Judge] = {}

    def fit(items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> Judge:
        if (key := tuple(item.id for item in items)) in fitted:
            return fitted[key]
        judge = learner(items, labels, folds)
        if isinstance(judge, Savable):  # only numbers, whereas another package's judge may hold a large model
            fitted[key] = judge
        return judge

    return fit
