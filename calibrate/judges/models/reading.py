"""How a chat model's answer becomes a verdict: the `read` setting of an `llm` judge."""

import json
import re
from dataclasses import replace
from functools import partial
from typing import ClassVar, Self

from pydantic import Field, field_validator, model_validator

from calibrate.backends.question import Answer, Texts
from calibrate.config.columns import Frozen, Words, cell_key
from calibrate.judges.models.chances import CUT_OFF, NO_CONTENT, UNREADABLE, Sides
from calibrate.judges.models.statements import Statement, followed, json_field, matched, scalar, stated
from calibrate.judges.text.reasoning import final_answer
from calibrate.verdicts import Cause, Verdict

_NUMBER = r"-?(?:\d{1,9}(?:\.\d+)?|\.\d+)(?:e-\d{1,3})?"
_OFF_THE_SCALE = Verdict.unsure("the grade is not on the scale", cause=Cause.UNREADABLE)
_NOT_IN_THE_REPLY = Verdict.unsure("the reply has no value at the path in `read.json`", cause=Cause.UNREADABLE)
_STILL_THINKING = Verdict.unsure("the token cap ran out before the model had answered", cause=Cause.UNREADABLE)


def is_still_thinking(text: str) -> bool:
    """Says whether a text holds nothing but reasoning. A server that keeps the reasoning apart leaves it empty."""
    return not (final_answer(text) or "").strip()


class Reading(Frozen):
    """Where the value is in an answer, and what it means.

    The value is in a JSON field, or matches a pattern, or else stands alone or after a label. It is a grade on a
    scale, or a word on one of two sides.
    """

    takes_both: ClassVar[bool] = False  # `json` and `pattern`

    path: str | None = Field(default=None, alias="json", min_length=1)
    pattern: str | None = None
    scale: tuple[float, float] | None = None  # the grades that get the scores 0 and 1
    fails: Words = ()
    passes: Words = ()

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"this is no regular expression ({error})") from None
        return pattern

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.path and self.pattern and not self.takes_both:
            raise ValueError("give `json` or `pattern`, not both")
        if self.scale and (self.fails or self.passes):
            raise ValueError("give `scale` for a grade, or `fails` and `passes` for words, not both")
        if self.scale and self.scale[0] == self.scale[1]:
            raise ValueError("the two ends of `scale` must differ")
        if bool(self.fails) != bool(self.passes) or not all(map(cell_key, (*self.fails, *self.passes))):
            raise ValueError("give the words of both `fails` and `passes`; any other answer is then UNSURE")
        if both := set(map(cell_key, self.fails)) & set(map(cell_key, self.passes)):
            raise ValueError(f"{min(both)!r} cannot mean both FAIL and PASS")
        return self

    def verdict(self, answer: Answer, threshold: float | None, min_mass: float) -> Verdict:
        """Reads an answer, less any reasoning. The other two arguments are the judge's settings of those names."""
        text = final_answer(answer.text) or ""
        if not text.strip():
            return _STILL_THINKING if answer.cut_off else UNREADABLE if answer.text.strip() else NO_CONTENT
        statement = self._find(text, answer.about, cut_off=answer.cut_off)
        if statement is None:
            return CUT_OFF if answer.cut_off else UNREADABLE
        if self.scale:
            return self._graded(statement.value, self.scale, 0.5 if threshold is None else threshold)
        sides = Sides(*self._sides(), threshold, min_mass)
        return sides.verdict(cell_key(statement.value), answer, partial(self._locate, about=answer.about))

    def _sides(self) -> tuple[list[str], list[str]]:
        return list(map(cell_key, self.fails or ["FAIL"])), list(map(cell_key, self.passes or ["PASS"]))

    def _find(self, text: str, about: Texts, *, cut_off: bool = False) -> Statement | None:
        if self.path:
            return json_field(text, self.path, cut_off=cut_off, about=about)
        if self.pattern:
            return matched(text, re.compile(self.pattern, re.MULTILINE), cut_off=cut_off, about=about)
        if self.scale:
            return stated(text, _NUMBER + _out_of(self.scale), cut_off=cut_off, about=about)
        words = sorted((word for side in self._sides() for word in side), key=len, reverse=True)
        return stated(text, "|".join(map(re.escape, words)), cut_off=cut_off, about=about)

    def _locate(self, text: str, about: Texts) -> int | None:
        """Finds the verdict's word among the tokens. After reasoning it is all but certain, so it gives no score."""
        statement = self._find(text, about) if final_answer(text) == text else None
        return statement.position if statement else None

    @staticmethod
    def _graded(value: str, scale: tuple[float, float], threshold: float) -> Verdict:
        if not (grade := re.fullmatch(rf"({_NUMBER}){_out_of(scale)}", value, re.IGNORECASE)):
            return UNREADABLE
        first, last = scale
        # Rounded as a verdict's score is, so that a threshold taken from a record gives the verdicts that it promises.
        score = round((float(grade[1]) - first) / (last - first), 6)
        return Verdict.from_score(abs(score), threshold) if 0 <= score <= 1 else _OFF_THE_SCALE


class ApiReading(Reading):
    """For any API's whole reply: `json` leads to the value, or to a text that is then read as a chat model's answer.

    A path that goes on past a text leads into the JSON in that text.
    """

    takes_both: ClassVar[bool] = True

    def verdict(self, answer: Answer, threshold: float | None, min_mass: float) -> Verdict:
        try:
            value, rest = followed(json.loads(answer.text), self.path.split(".") if self.path else ())
        except (ValueError, RecursionError):
            value, rest = None if self.path else answer.text, ()
        if self.pattern and not self.path:
            value = answer.text
        if not (scalar(value) or answer.cut_off) or (rest and not isinstance(value, str)):
            return CUT_OFF if answer.cut_off else _NOT_IN_THE_REPLY
        text = cell_key(scalar(value)) if isinstance(value, float) and not self.scale else scalar(value)
        inner = self.model_copy(update={"path": ".".join(rest) or None})
        verdict = Reading.verdict(inner, replace(answer, text=text), threshold, min_mass)
        return replace(verdict, answer=value) if isinstance(value, str) else verdict  # without the reply's own id


def _out_of(scale: tuple[float, float]) -> str:
    """Returns the pattern of what may follow a grade, as in "4/5" or "4 out of 5"."""
    return rf"(?: ?(?:/|out of) ?{re.escape(f'{max(scale):g}')})?"
