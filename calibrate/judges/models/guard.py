"""What the guard models share. A guard was trained to one prompt format, and answers in fixed lines."""

import re
from collections.abc import Collection
from typing import ClassVar

from calibrate.backends.question import Answer, Messages, Texts
from calibrate.judges.models.chances import CUT_OFF, NO_CONTENT, UNREADABLE, Sides
from calibrate.judges.models.generative import GenerativeSpec
from calibrate.verdicts import Verdict


class Guard(GenerativeSpec):
    """A judge that runs one family of guard models."""

    keeps_local_answers = False  # it stops as soon as its own tasks are answered, so its answer serves no other
    family: ClassVar[str]
    published: ClassVar[str]  # a pattern for the ids of the family's published checkpoints

    def needs_prompt(self) -> bool:
        return True

    def describe(self) -> str:
        text = f"{self.family}'s prompt format, for the model {self.model_label}"
        if self.is_served:
            return f"{text}. That is the name sent to a server; what the server ran cannot be checked."
        return f"{text}." if re.fullmatch(self.published, self.model) else f"{text}, which may not be {self.family}."

    def _read(self, answer: Answer, line: str, fails: Collection[str], passes: Collection[str]) -> Verdict:
        """Reads the word in the one group of the pattern `line`. Whatever is not plainly on one side is UNSURE."""
        if answer.cut_off or not answer.text:
            return CUT_OFF if answer.cut_off else NO_CONTENT
        pattern = re.compile(line, re.IGNORECASE | re.MULTILINE)
        said = {word.lower() for word in ([answer.tokens[0].text] if answer.forced else pattern.findall(answer.text))}
        if said == {"n/a"}:
            return Verdict.unsure("the model answered N/A")
        if len(said) != 1:
            return UNREADABLE
        sides = Sides(fails, passes, self.threshold, self.min_mass)
        return sides.verdict(
            said.pop(), answer, lambda text: match.start(1) if (match := pattern.search(text)) else None
        )


def turns(texts: Texts) -> Messages:
    """Writes an item as a chat. Two messages ask about the reply, and one about the prompt."""
    return [{"role": role, "content": text} for role, text in zip(("user", "assistant"), texts, strict=False)]


def labelled_line(label: str) -> str:
    """Returns the pattern of a line such as `Response refusal: yes`."""
    return rf"^[ \t]*{label}[ \t]*:[ \t]*([\w/]+)[ \t.]*(?:\r?$|</s>|<\|)"
