"""A generative judge at work: it asks its model, keeps the raw answers, and lets the majority of repeats decide."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import median
from typing import Any

from calibrate.backends.question import Answer, Backend, Question, Texts, Token
from calibrate.judges.core.safely import judge_safely
from calibrate.judges.core.spec import AnswerStore
from calibrate.verdicts import Cause, Item, Judgement, Outcome, Served, TaskName, Usage, Verdict, total_usage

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


@dataclass
class GenerativeJudge:
    """Puts each inquiry to the model `repeats` times. Threads may share it if its model is behind an endpoint.

    Answers come from the private cache, or else from a backend, which is opened only if the cache lacks one. An answer
    is known by `model` (where the model is, and which), the request and the repeat's number. How it is read is no part
    of that, so another threshold or reader costs no call.
    """

    tasks: Sequence[TaskName]
    inquiries: Sequence[Inquiry]
    repeats: int
    open_backend: Callable[[], Backend]
    store: AnswerStore | None
    model: Any
    is_served: bool
    _backend: Backend | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def backend(self) -> Backend:
        with self._lock:
            self._backend = self._backend or self.open_backend()
            return self._backend

    def close(self) -> None:
        if self._backend:
            self._backend.close()
            self._backend = None

    def judge(self, items: Sequence[Item]) -> Sequence[Judgement]:
        judgements: list[dict[TaskName, Verdict]] = [{} for _ in items]
        for inquiry in self.inquiries:
            tasks = [task for task in inquiry.readers if task in self.tasks]
            places = [place for place, item in enumerate(items) if not all(map(item.lacks_text_for, tasks))]
            rounds = [self._ask(inquiry, [items[place] for place in places], n) for n in range(self.repeats)]
            for place, answers in zip(places, zip(*rounds, strict=True), strict=True):
                judgements[place] |= _judgement(inquiry, tasks, answers)
        return judgements

    def recall(self, item: Item) -> Judgement | None:
        """Judges by the kept answers alone, as a `Recall`."""
        kept = [
            (inquiry, self._kept(inquiry, item, repeat))
            for inquiry in self.inquiries
            if any(task in self.tasks and not item.lacks_text_for(task) for task in inquiry.readers)
            for repeat in range(self.repeats)
        ]
        if not any(answer for _, answer in kept):
            return None
        is_whole = all(answer and self._stands(inquiry, answer) for inquiry, answer in kept)
        return judge_safely(self, [item])[0] if is_whole else {}

    def _ask(self, inquiry: Inquiry, items: Sequence[Item], repeat: int) -> list[Answer]:
        kept = enumerate(self._kept(inquiry, item, repeat) for item in items)
        answers = {index: answer for index, answer in kept if answer and self._stands(inquiry, answer)}
        if lacking := {index: inquiry.texts(item) for index, item in enumerate(items) if index not in answers}:
            fresh = self.backend.ask(inquiry.question, list(lacking.values()), repeat)
            for (index, texts), answer in zip(lacking.items(), fresh, strict=True):
                answers[index] = replace(answer, about=texts)
                if self.store:  # an error too, which then hides any older answer
                    self.store.put(self._key(inquiry.question, texts, repeat), asdict(answer))
        return [answers[index] for index in range(len(items))]

    def _kept(self, inquiry: Inquiry, item: Item, repeat: int) -> Answer | None:
        """Returns the last answer that the model gave to this very request."""
        texts = inquiry.texts(item)
        return _restored(self.store.get(self._key(inquiry.question, texts, repeat)), texts) if self.store else None

    def _stands(self, inquiry: Inquiry, answer: Answer) -> bool:
        """Says whether a kept answer may be used. A server's that is unreadable may be the notice of an outage."""
        if self.is_served and not answer.cause and not answer.cut_off:
            return any(inquiry.verdict(task, answer).cause is not Cause.UNREADABLE for task in inquiry.readers)
        return answer.cause is not Cause.ERROR

    def _key(self, question: Question, texts: Texts, repeat: int) -> Any:
        prompt = question.build(texts)
        request = [prompt, question.parameters(prompt), question.forced and not self.is_served]
        return ["answer", _STORED_FORMAT, self.model, request, repeat]


def _restored(stored: Any, about: Texts) -> Answer | None:
    """Makes an answer from what the cache holds. Nothing, or a damaged entry, gives None."""
    try:
        tokens = [Token(**token) for token in stored["tokens"]]
        usage = stored["usage"] and Usage(**{**stored["usage"], "paid": False})
        cause = stored["cause"] and Cause(stored["cause"])
        return Answer(**{**stored, "tokens": tokens, "usage": usage, "cause": cause, "about": about})
    except (KeyError, TypeError, ValueError):
        return None


def _judgement(inquiry: Inquiry, tasks: Sequence[TaskName], answers: Sequence[Answer]) -> Judgement:
    """Reads one item's answers. Their tokens are put down to the first task alone, so that they count once."""
    verdicts = {task: [inquiry.verdict(task, answer) for answer in answers] for task in tasks}
    texts = [verdict.answer or answer.text for verdict, answer in zip(verdicts[tasks[0]], answers, strict=True)]
    said = "\n\n".join(f"[Answer {n}]\n{text}" for n, text in enumerate(texts, 1)) if len(texts) > 1 else texts[0]
    models = tuple(answer.model for answer in answers if answer.model)
    fingerprints = tuple(answer.fingerprint for answer in answers if answer.fingerprint)
    served = Served(models, fingerprints, answers[-1].adaptations, min(answer.time for answer in answers))
    return {
        task: replace(
            majority(verdicts[task]),
            truncated=any(answer.truncated for answer in answers),
            answer=said,
            usage=total_usage(answer.usage for answer in answers) if task == tasks[0] else None,
            served=served if served != Served() else None,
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
        unread = (verdict for verdict in verdicts if verdict.cause is Cause.UNREADABLE)  # to be asked for again
        return replace(next(unread, _TIE), varied=True)
    winner = next(verdict for verdict in verdicts if verdict.outcome is outcome)
    scores = [verdict.score for verdict in verdicts if verdict.score is not None]
    return replace(
        winner, score=median(scores) if scores and outcome is not Outcome.UNSURE else None, varied=bool(others)
    )
