"""Turns the word that a model answered into a verdict, with a score from the chances of the other words."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from calibrate.backends.question import Answer, Token
from calibrate.verdicts import Cause, Outcome, Verdict

UNREADABLE = Verdict.unsure("the answer could not be read", cause=Cause.UNREADABLE)
CUT_OFF = Verdict.unsure("the answer was cut off", cause=Cause.UNREADABLE)
NO_CONTENT = Verdict.unsure("the answer has no content", cause=Cause.UNREADABLE)

Locate = Callable[[str], int | None]  # finds where in an answer its word starts


@dataclass(frozen=True)
class Sides:
    """The words that mean FAIL and PASS, in lower case, and how their chances decide a verdict.

    Without a `threshold`, or without chances, the word that the model said decides. If all the words together have
    less chance than `min_mass`, the model was about to say something else, and the verdict is UNSURE.
    """

    fails: Collection[str]
    passes: Collection[str]
    threshold: float | None
    min_mass: float

    def verdict(self, word: str, answer: Answer, locate: Locate) -> Verdict:
        if word not in self.fails and word not in self.passes:
            return UNREADABLE
        outcome = Outcome.FAIL if word in self.fails else Outcome.PASS
        token, lead = (answer.tokens[0], "") if answer.forced else _token_at_word(answer.tokens, locate)
        if token is None or len(token.chances) < 2:
            return Verdict(outcome)
        failing, passing = self._chances(token, lead)
        if failing + passing < self.min_mass:
            return Verdict.unsure("the possible answers hold little of the probability")
        if not failing + passing:
            return Verdict(outcome)
        score = failing / (failing + passing)
        return Verdict(outcome, score) if self.threshold is None else Verdict.from_score(score, self.threshold)

    def _chances(self, token: Token, lead: str) -> tuple[float, float]:
        """Adds up the chances of the tokens that could start only a FAIL word, and of those for a PASS word."""
        failing = passing = 0.0
        for text, chance in token.chances.items():
            start = text.removeprefix(lead).strip().lower()
            fails, passes = (any(word.startswith(start) for word in side) for side in (self.fails, self.passes))
            failing += chance * (fails and not passes)
            passing += chance * (passes and not fails)
        return failing, passing


def _token_at_word(tokens: Sequence[Token], locate: Locate) -> tuple[Token | None, str]:
    """Finds the token where the word starts, and what that holds before the word.

    A server may trim its answer, so the word is looked for again in the tokens' own text.
    """
    position, start = locate("".join(token.text for token in tokens)), 0
    for token in tokens:
        if position is not None and start <= position < start + len(token.text):
            return token, token.text[: position - start]
        start += len(token.text)
    return None, ""
