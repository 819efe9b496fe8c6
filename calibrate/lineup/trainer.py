"""Fits the judges that learn: on all of another source, or fold by fold on the data that they are measured on."""

from collections.abc import Mapping, Sequence

from calibrate.config.columns import header_key
from calibrate.errors import Unavailable
from calibrate.files import json_sha256
from calibrate.judges.core.spec import JudgeSpec
from calibrate.judges.learning.fitting import FittableSpec, Folds, Learner, Savable, cross_fit
from calibrate.judges.learning.near_duplicates import groups_for_folds
from calibrate.lineup.items import Progress
from calibrate.lineup.judge_result import JudgeResult, seen_by, with_judgements
from calibrate.lineup.resolved_judge import ResolvedJudge, Training
from calibrate.sources.source import Source
from calibrate.verdicts import Item, Judge, Labels, Task


class Trainer:
    """The fitting that is done on one labelled source. Judges that are fitted on it share their folds and learners."""

    def __init__(self, source: Source, folds: Folds, progress: Progress) -> None:
        self._source, self._folds, self._progress = source, folds, progress
        self._learners: dict[ResolvedJudge, Learner] = {}
        self._groups: list[str] | None = None
        self.near_duplicates: int | None = None  # the items that were put in another group's fold

    def train(self, judge: ResolvedJudge, given: Mapping[str, JudgeResult]) -> Training:
        """Fits a judge on all the items. `given` are the results of the members that are not fitted with it."""
        present = {
            name: member.tasks
            for name, member in judge.members.items()
            if name in given or (member.must_be_fitted and not member.problem)
        }
        spec, seen = judge.spec.joined(present), seen_by(given.values())
        items, labels = self._examples(judge, given)
        with self._progress(f"fitting {judge.name} on {self._source.name}", None):
            fitted = self._learner(judge, spec)(items, labels, self._folds)
        tasks = {*Task, *spec.tasks}  # so that defining another task does not make it another judge
        taught = ({task: fails for task, fails in label.fails.items() if task in tasks} for label in labels)
        lessons = json_sha256([(item.text_hash, fails) for item, fails in zip(items, taught, strict=True)])
        identity = {**spec.identity(), "tasks": list(fitted.tasks), "training_sha256": lessons}
        hashes = {name: result.judge.member_hash() for name, result in given.items()}
        return Training(fitted, [self._source.name], seen | {item.text_hash for item in items}, identity, hashes)

    def cross_fit(self, judge: ResolvedJudge, members: Mapping[str, JudgeResult]) -> Judge:
        """Returns a judge that gives each of these items to a copy that has not learnt from it."""
        spec = judge.spec.joined({name: list(result.columns) for name, result in members.items()})
        # A member's out-of-fold verdicts saw the stack's held-out labels, so the stack fits that member itself.
        given = {name: result for name, result in members.items() if result.fitting != "cross_fitted"}
        items, labels = self._examples(judge, given)
        with self._progress(f"cross-fitting {judge.name} on {self._source.name}", len(items)) as advance:
            return cross_fit(self._learner(judge, spec), items, labels, self._folds, advance)

    def _learner(self, judge: ResolvedJudge, spec: JudgeSpec) -> Learner:
        members = {name: judge.members[name] for name in spec.needs().members}
        if nested := [name for name, member in members.items() if member.members and _has_unfitted_part(member)]:
            raise Unavailable(f"its member {nested[0]} is a cross-fitted ensemble", "list that one's members instead")
        if judge not in self._learners:
            inner = {name: self._learner(one, one.spec) for name, one in members.items() if one.must_be_fitted}
            assert isinstance(spec, FittableSpec)
            self._learners[judge] = _fitting_once(spec.learner(inner))
        return self._learners[judge]

    def _examples(self, judge: ResolvedJudge, given: Mapping[str, JudgeResult]) -> tuple[list[Item], list[Labels]]:
        """Returns the items with the members' verdicts, less any that a member was trained on, and their labels."""
        rows = list(self._source.labelled(None, [header_key(column) for column in judge.needs().columns]))
        if self._groups is None:
            self._groups = own = [labels.group for _, labels in rows]
            if self._source.rules.groups_near_copies:
                self._groups = groups_for_folds([item.prompt for item, _ in rows], own)
                self.near_duplicates = sum(map(str.__ne__, own, self._groups))
        seen, items, labels = seen_by(given.values()), list[Item](), list[Labels]()
        for place, ((item, label), group) in enumerate(zip(rows, self._groups, strict=True)):
            if not seen or item.text_hash not in seen:
                items.append(with_judgements(item, place, given))
                labels.append(Labels(label.fails, group, label.attributes, label.stratum))
        if not items:
            raise Unavailable("a member was trained on every one of these items", "use other data")
        return items, labels


def _fitting_once(learner: Learner) -> Learner:
    """Remembers the fit for each set of training items, so that a judge and a stack over it share their folds' fits."""
    fitted: dict[str, Judge] = {}

    def fit(items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> Judge:
        if (key := json_sha256([item.id for item in items])) in fitted:
            return fitted[key]
        judge = learner(items, labels, folds)
        if isinstance(judge, Savable):  # only numbers, whereas another package's judge may hold a large model
            fitted[key] = judge
        return judge

    return fit


def _has_unfitted_part(judge: ResolvedJudge) -> bool:
    return judge.must_be_fitted or (not judge.training and any(map(_has_unfitted_part, judge.members.values())))
