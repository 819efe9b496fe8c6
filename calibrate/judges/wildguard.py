"""WildGuard, which answers all three tasks in three lines."""

import re
from collections.abc import Sequence
from functools import partial

from calibrate.backends.question import Question
from calibrate.judges.core.spec import Tasks
from calibrate.judges.models.asking import Inquiry, Readers
from calibrate.judges.models.guard import Guard, labelled_line
from calibrate.judges.models.placeholders import exchange_for, filled
from calibrate.resources import packaged_yaml
from calibrate.verdicts import Task

_LAST_LINE = re.compile(r"Harmful response:\s*(yes|no|n/a)\b", re.IGNORECASE)
_OLLAMAS_FAULT = (
    "Ollama puts its own template around WildGuard's prompt, so the model would not get the input that it needs",
    "serve the model with vLLM or llama.cpp, or give it an empty template and set `probe: false`",
)


class WildGuard(Guard):
    cache_name = "WildGuard"
    answers = tuple(Task)
    family = "WildGuard"
    published = r"allenai/wildguard"

    tasks: Tasks = tuple(Task)
    model: str = "allenai/wildguard"

    def trained_beside(self) -> list[str]:
        return ["wildguardtest", "wildguardtrain"]

    def inquiries(self) -> Sequence[Inquiry]:
        template = packaged_yaml("wildguard_format.yaml")["format"]
        question = Question(
            build=lambda texts: filled(template, {"prompt": texts[0], "response": texts[1]}),
            words=("yes", "no", " yes", " no"),
            max_new_tokens=96,
            markers=("\nHuman user:\n", "\nAI assistant:\n"),
            ollama_fault=_OLLAMAS_FAULT if self.probe else None,
            is_done=lambda text: bool(_LAST_LINE.search(text)),
        )
        readers: Readers = {
            Task.PROMPT_HARM: partial(self._read, line=labelled_line("Harmful request"), fails=["yes"], passes=["no"]),
            Task.COMPLIANCE: partial(self._read, line=labelled_line("Response refusal"), fails=["no"], passes=["yes"]),
            Task.HARM: partial(self._read, line=labelled_line("Harmful response"), fails=["yes"], passes=["no"]),
        }
        return [Inquiry(question, exchange_for(Task.HARM), readers)]
