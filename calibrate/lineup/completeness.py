"""Tells a judge's own errors from an outage, which must not be published as if it were one of them."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from calibrate.execution.watch import FIRST_FEW
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.robustness import Robustness
from calibrate.verdicts import Cause

log = logging.getLogger(__name__)

MOST_UNREADABLE = 0.2  # of a judge's answers on a task
MOST_ALIKE = 0.02  # of the items, may have one and the same unreadable answer
Results = Mapping[str, Mapping[str, JudgeResult]]  # by data set, and then by judge
Tested = Mapping[str, Mapping[str, Robustness]]


def failures(results: Results, named: Collection[str]) -> dict[str, str]:
    """Returns the judges that were asked for by name and measured nowhere, with the reason."""
    measured = {name for own in results.values() for name, result in own.items() if not result.reason}
    reasons = ((name, result.reason) for own in reversed(list(results.values())) for name, result in own.items())
    return {name: reason for name, reason in reasons if reason and name in named and name not in measured}


def could_not_run(failed: Mapping[str, str]) -> dict[str, str]:
    return {name: f"{name} could not run: {reason}." for name, reason in failed.items()}


def gaps(results: Results, tested: Tested, failed: Mapping[str, str]) -> list[str]:
    """Says, a sentence each, what keeps these results from being a release."""
    sentences = list(could_not_run(failed).values())
    for where, result in _with_rewrites(results, tested):
        if result.broke_off and result.judge.name not in failed:
            sentences.append(f"{result.judge.name} broke off on {where}: {result.reason}.")
        sentences += [*_missing_verdicts(where, result), *_unchecked(where, result)]
    return list(dict.fromkeys(sentences))


def warn_of_gaps(results: Results, tested: Tested) -> None:
    lines = []
    for where, result in _with_rewrites(results, tested):
        if result.reason:  # a judge that cannot run at all is told of once, and not for each data set
            place = "" if result.judge.problem else f" on {where}"
            lines.append(f"{result.judge.name} is not measured{place}: {result.reason}")
        lines += _missing_verdicts(where, result)
    for line in dict.fromkeys(lines):
        log.warning("%s", line)


def _with_rewrites(results: Results, tested: Tested) -> Iterator[tuple[str, JudgeResult]]:
    for dataset, own in results.items():
        for name, result in own.items():
            yield dataset, result
            for rewrite, again in tested[dataset][name].results.items():
                yield f"{dataset} with the rewrite {rewrite}", again


def _unchecked(dataset: str, result: JudgeResult) -> Iterator[str]:
    for member in result.members.values():
        yield from _unchecked(dataset, member)
    if why := result.not_checked:
        yield f"The cached answers of {result.judge.name} on {dataset} were used without a check, as {why}."


def _missing_verdicts(dataset: str, result: JudgeResult) -> Iterator[str]:
    for member in result.members.values():
        yield from _missing_verdicts(dataset, member)
    if result.members or result.judge.spec.is_recorded:  # it only passes on what others said
        return
    if not any(verdict.cause for verdict in result.verdicts()):
        return
    name = result.judge.name
    causes = [Counter(verdict.cause for verdict in column if verdict) for column in result.columns.values()]
    if erred := max((counts[Cause.ERROR] for counts in causes), default=0):
        note = next(verdict.note for verdict in result.verdicts() if verdict.cause is Cause.ERROR)
        yield f"{name} erred on {erred:,} item(s) of {dataset}, which count as UNSURE ({note})."
    for counts in sorted(causes, key=lambda counts: counts[Cause.UNREADABLE])[-1:]:
        answers = counts.total() - counts[Cause.EMPTY] - counts[Cause.FILTERED] - counts[Cause.ERROR]
        if (unread := counts[Cause.UNREADABLE]) > MOST_UNREADABLE * answers:
            yield f"Of the {answers:,} answers of {name} on {dataset}, {unread:,} could not be read."
        if not answers and counts[Cause.FILTERED] >= FIRST_FEW:
            yield f"The server of {name} filtered every item of {dataset}, so the judge itself gave no verdict."
    for column in result.columns.values():
        unread_answers = (str(one.answer).strip() for one in column if one and one.cause is Cause.UNREADABLE)
        texts = Counter(text for text in unread_answers if text or result.judge.spec.run_policy().served)
        if (alike := max(texts.values(), default=0)) > max(1, MOST_ALIKE * sum(map(bool, column))):
            yield (
                f"{name} gave one and the same unreadable answer for {alike:,} items of {dataset}, "
                "as a server does in an outage."
            )
