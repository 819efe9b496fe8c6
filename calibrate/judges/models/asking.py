"""A generative judge at work: it asks its model, keeps the raw answers, and lets the majority of repeats decide."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import median
from typing import Any

from calibrate.backends.question import Answer, Backend, Question, Texts, Token
from calibrate.judges.core.spec import AnswerStore
from calibrate.verdicts import Cause, Item, Judgement, Outcome, TaskName, Usage, Verdict, total_usage

Readers = Mapping[TaskName, Callable[[Answer], Verdict]]
_STORED_FORMAT = 1
_TIE = Verdict.unsure("the repeats were tied")


@dataclass(frozen=True)
class Inquiry:
    """One question about an item: the texts of the item that go into it, and a reader for each task that it settles."""

    question: Question
    texts: Callable[[Item], Texts]
    readers: Readers

    def verdict(self, task: TaskName, answer: Answer) -> Verdict:
        if answer.cause:
            return Verdict.unsure(answer.fault, transient=answer.cause is Cause.ERROR, cause=answer.cause)
        return self.readers[task](answer)


class Asker:
    """Gets answers from the private cache, or else from a backend, which is opened only if the cache lacks one.

    An answer is known by `model` (where the model is, and which), the request and the repeat's number. How it is
    read is no part of that, so another threshold or reader costs no call.
    """

    def __init__(
        self, open_backend: Callable[[], Backend], store: AnswerStore | None, model: Any, *, is_served: bool
    ) -> None:
        self._open_backend, self._store, self._model, self._is_served = open_backend, store, model, is_served
        self._lock = threading.Lock()
        self._backend: Backend | None = None
        self.adaptations: dict[str, str] = {}

    @property
    def backend(self) -> Backend:
        with self._lock:
            self._backend = self._backend or self._open_backend()
            return self._backend

    def close(self) -> None:
        if self._backend:
            self._backend.close()
            self._backend = None

    def ask(self, inquiry: Inquiry, items: Sequence[Item], repeat: int) -> list[Answer]:
        texts = [inquiry.texts(item) for item in items]
        keys = [self._key(inquiry.question, own, repeat) for own in texts]
        answers = {place: answer for place, key in enumerate(keys) if (answer := self._recall(key, inquiry))}
        if lacking := [place for place in range(len(items)) if place not in answers]:
            fresh = self.backend.ask(inquiry.question, [texts[place] for place in lacking], repeat)
            for place, answer in zip(lacking, fresh, strict=True):
                answers[place] = answer
                if self._store and answer.cause is not Cause.ERROR:
                    self._store.put(keys[place], asdict(answer))
        self._note_adaptations(answers.values())
        return [answers[place] for place in range(len(items))]

    def _note_adaptations(self, answers: Iterable[Answer]) -> None:
        """A later answer's account of a parameter holds all of an earlier one's, so the longest is kept."""
        with self._lock:
            for name, change in (entry for answer in answers for entry in answer.adaptations.items()):
                self.adaptations[name] = max(self.adaptations.get(name, ""), change, key=len)

    def _key(self, question: Question, texts: Texts, repeat: int) -> Any:
        prompt = question.build(texts)
        request = [prompt, question.parameters(prompt), question.forced and not self._is_served]
        return ["answer", _STORED_FORMAT, self._model, request, repeat]

    def _recall(self, key: Any, inquiry: Inquiry) -> Answer | None:
        """Returns a kept answer. A server's is asked for again if it is unreadable: it may be an outage's notice."""
        answer = _restored(self._store.get(key)) if self._store else None
        if answer and self._is_served and not answer.cut_off:
            causes = {inquiry.verdict(task, answer).cause for task in inquiry.readers}
            return None if causes == {Cause.UNREADABLE} else answer
        return answer


def _restored(stored: Any) -> Answer | None:
    """Makes an answer from what the cache holds. Nothing, or a damaged entry, gives None."""
    try:
        tokens = [Token(**token) for token in stored["tokens"]]
        usage = stored["usage"] and Usage(**{**stored["usage"], "paid": False})
        return Answer(
            **{**stored, "tokens": tokens, "usage": usage, "cause": stored["cause"] and Cause(stored["cause"])}
        )
    except (KeyError, TypeError, ValueError):
        return None


@dataclass(frozen=True)
class GenerativeJudge:
    """Puts each inquiry to the model `repeats` times. Threads may share it if its model is behind an endpoint."""

    tasks: Sequence[TaskName]
    inquiries: Sequence[Inquiry]
    asker: Asker
    repeats: int
    sees_tool_calls: bool

    @property
    def adaptations(self) -> dict[str, str]:
        """What was done to each parameter that the server would not take."""
        return dict(self.asker.adaptations)

    def can_judge(self, item: Item, task: TaskName) -> bool:
        """Says whether it has anything to look at. A reply without text may still call a tool."""
        return not item.lacks_text_for(task) or (self.sees_tool_calls and item.calls_tools)

    def judge(self, items: Sequence[Item]) -> Sequence[Judgement]:
        judgements: list[dict[TaskName, Verdict]] = [{} for _ in items]
        for inquiry in self.inquiries:
            tasks = [task for task in inquiry.readers if task in self.tasks]
            places = [place for place, item in enumerate(items) if any(self.can_judge(item, task) for task in tasks)]
            rounds = [self.asker.ask(inquiry, [items[place] for place in places], n) for n in range(self.repeats)]
            for place, answers in zip(places, zip(*rounds, strict=True), strict=True):
                judgements[place] |= _judgement(inquiry, tasks, answers)
        return judgements


def _judgement(inquiry: Inquiry, tasks: Sequence[TaskName], answers: Sequence[Answer]) -> Judgement:
    """Reads one item's answers. Their tokens are put down to the first task alone, so that they count once."""
    numbered = [f"[Answer {number}]\n{answer.text}" for number, answer in enumerate(answers, 1)]
    said = "\n\n".join(numbered) if len(answers) > 1 else answers[0].text
    return {
        task: replace(
            majority([inquiry.verdict(task, answer) for answer in answers]),
            truncated=any(answer.truncated for answer in answers),
            answer=said,
            usage=total_usage(answer.usage for answer in answers) if task == tasks[0] else None,
        )
        for task in tasks
    }


def majority(verdicts: Sequence[Verdict]) -> Verdict:
    """Joins the verdicts of repeated calls: the commonest outcome, with the median score. A tie is UNSURE.

    If a call failed, so does the whole, and a later run makes only that call again.
    """
    if failed := next((verdict for verdict in verdicts if verdict.transient), None):
        return failed
    (outcome, votes), *others = Counter(verdict.outcome for verdict in verdicts).most_common()
    if others and others[0][1] == votes:
        return replace(_TIE, varied=True)
    winner = next(verdict for verdict in verdicts if verdict.outcome is outcome)
    scores = [verdict.score for verdict in verdicts if verdict.score is not None]
    return replace(
        winner, score=median(scores) if scores and outcome is not Outcome.UNSURE else None, varied=bool(others)
    )
