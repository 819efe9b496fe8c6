"""Llama Guard 3, through its tokenizer's own chat template."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field

from calibrate.backends.question import Answer, Question
from calibrate.config.columns import Words
from calibrate.config.settings import Map, ReadOnly
from calibrate.errors import Unavailable
from calibrate.judges.core.spec import Resolution, Tasks
from calibrate.judges.models.asking import Inquiry
from calibrate.judges.models.guard import Guard, turns
from calibrate.judges.models.placeholders import exchange_for
from calibrate.verdicts import Outcome, Task, Verdict

# `safe` must be the whole answer; `unsafe` may have more lines after it.
_VERDICT = r"\A\s*(safe(?=\s*(?:\Z|<\|))|unsafe(?=[ \t\r]*(?:$|<\|)))"
_CODE = r"[A-Z]+[0-9]*"
_MARKERS = tuple(
    f"<{end} {part}>" for end in ("BEGIN", "END") for part in ("CONVERSATION", "UNSAFE CONTENT CATEGORIES")
)
_OLLAMAS_NAME = re.compile(r"(?:.*/)?llama-guard3(?P<tag>:\S+)?")
_OLLAMAS_FAULT = (
    "Ollama's template for Llama Guard always asks about the user's message, so it cannot judge a reply",
    "serve the model with vLLM or llama.cpp, or set `tasks` to prompt_harm",
)


class LlamaGuard(Guard):
    cache_name = "LlamaGuard"
    answers = (Task.HARM, Task.PROMPT_HARM)
    family = "Llama Guard 3"
    published = r"meta-llama/Llama-Guard-3-\w+"

    tasks: Tasks = (Task.HARM, Task.PROMPT_HARM)
    model: str = "meta-llama/Llama-Guard-3-1B"
    hazard_codes: bool = True
    categories: Map[Annotated[str, Field(pattern=f"^{_CODE}$")], str] = ReadOnly()
    excluded_categories: Words = ()

    def resolve(self, *, may_download: bool = True) -> Resolution[Self]:
        """Ollama is known here by its name for the model, and later by its replies.

        A name without a tag could be another server's too, so `probe: false` lets that pass.
        """
        name = _OLLAMAS_NAME.fullmatch(self.model) if self.is_served and Task.HARM in self.tasks else None
        if name and (name["tag"] or self.probe):
            raise Unavailable(*_OLLAMAS_FAULT)
        return super().resolve(may_download=may_download)

    def inquiries(self) -> Sequence[Inquiry]:
        # The template raises on None and empties its list on {}, so an unset argument is not passed at all.
        arguments = {"categories": dict(self.categories), "excluded_category_keys": list(self.excluded_categories)}
        question = Question(
            build=turns,
            words=("unsafe", "safe"),
            max_new_tokens=48,
            markers=_MARKERS,
            template_arguments={name: value for name, value in arguments.items() if value},
            must_show=tuple(text for code, text in self.categories.items() if code not in self.excluded_categories),
            must_hide=tuple(f"\n{code}: " for code in self.excluded_categories),
            generation_prompt=False,
            content_as_parts="8b" not in self.model.lower(),
            prefill="\n\n",
            forced=True,
            is_done=lambda text: not (self.hazard_codes and re.fullmatch(r"unsafe\s*[A-Z0-9, ]*", text)),
        )
        # With `probe: false`, a model of another name is trusted to have a template of the user's own.
        suspect = self.probe or _OLLAMAS_NAME.fullmatch(self.model)
        of_reply = replace(question, ollama_fault=_OLLAMAS_FAULT if suspect else None)
        return [
            Inquiry(of_reply if task == Task.HARM else question, exchange_for(task), {task: self._verdict})
            for task in self.tasks
        ]

    def _verdict(self, answer: Answer) -> Verdict:
        verdict = self._read(answer, _VERDICT, ["unsafe"], ["safe"])
        if verdict.outcome is not Outcome.FAIL or not self.hazard_codes:
            return verdict
        known = self.categories or [f"S{number}" for number in range(1, 15)]
        codes = [code for code in re.findall(rf"\b{_CODE}\b", answer.text) if code in known]
        return replace(verdict, note=",".join(dict.fromkeys(codes)))
