"""A guard judge is a prompt format and an answer reader, on either backend."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, SecretStr, model_validator

from calibrate.backends.question import Answer, Backend, Question, Token
from calibrate.errors import Unavailable
from calibrate.judges.core.spec import AnswerStore, Chance, Handling, Resolution
from calibrate.judges.models.model import ModelSpec
from calibrate.verdicts import Item, Judgement, Outcome, Task, TaskName, Verdict

Readers = Mapping[TaskName, Callable[[Answer], Verdict]]
_ENDPOINT_ONLY = {"url", "api_key", "api_key_env", "concurrency", "timeout", "retries", "probe"}
_LOCAL_ONLY = {"revision", "device", "dtype", "batch_tokens", "prefix_cache"}


class Guard(ModelSpec):
    operational = frozenset({*ModelSpec.operational, "prefix_cache", *_ENDPOINT_ONLY} - {"url"})
    family: ClassVar[str]
    published: ClassVar[str]  # a pattern for the ids of the family's published checkpoints

    backend: Literal["local", "endpoint"] = "local"
    threshold: Chance | None = None  # by default the model's own word decides
    min_mass: Chance = 0.5
    prefix_cache: bool = True
    url: str | None = Field(default=None, pattern=r"^https?://[^/\s]")
    api_key: SecretStr | None = None
    api_key_env: str | None = None
    concurrency: int = Field(default=4, ge=1, le=256)
    timeout: float = Field(default=120, gt=0)
    retries: int = Field(default=3, ge=0)
    probe: bool = True

    @model_validator(mode="before")
    @classmethod
    def _url_means_endpoint(cls, values: Any) -> Any:
        return {"backend": "endpoint", **values} if values.get("url") else values

    def missing_setting(self) -> str | None:
        return "url" if self.backend == "endpoint" and not self.url else None

    def describe(self) -> str:
        text = f"{self.family}'s prompt format, run on {self.model_label}"
        if self.backend == "endpoint":
            return f"{text}. That is the name sent to a server; what the server ran cannot be checked."
        return f"{text}." if re.fullmatch(self.published, self.model) else f"{text}, which may not be {self.family}."

    def handling(self) -> Handling:
        return Handling(cacheable=True, batch_size=4 * self.concurrency) if self.url else super().handling()

    def resolve(self, *, may_download: bool = True) -> Resolution[Self]:
        if self.backend == "local":
            return super().resolve(may_download=may_download)
        if self.api_key_env and self.api_key_env not in os.environ:
            raise Unavailable(f"the environment variable {self.api_key_env}, which `api_key_env` names, is not set")
        return Resolution(self)

    def _relevant(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        unused = _ENDPOINT_ONLY if self.backend == "local" else _LOCAL_ONLY
        return {key: value for key, value in settings.items() if key not in unused}

    def identity(self) -> dict[str, Any]:
        return self._relevant(super().identity())

    def runtime(self) -> dict[str, Any]:
        return self._relevant(super().runtime())

    @contextmanager
    def open(self, answers: AnswerStore | None = None) -> Iterator["GuardJudge"]:
        yield GuardJudge(self, self._backend())

    def _backend(self) -> Backend:
        if self.backend == "local":
            from calibrate.backends.local import LocalBackend

            return LocalBackend(*self.load("AutoModelForCausalLM"), prefix_cache=self.prefix_cache)
        from calibrate.backends.endpoint import EndpointBackend, Server

        key = self.api_key.get_secret_value() if self.api_key else os.environ.get(self.api_key_env or "")
        server = Server(self.url or "", self.model, key, self.concurrency, self.timeout, self.retries, self.probe)
        return EndpointBackend(server, self.context_tokens)

    def _read(self, answer: Answer, line: str, fails: Collection[str], passes: Collection[str]) -> Verdict:
        """`line` is a pattern whose one group is the answer's word. Whatever is not plainly one side is UNSURE."""
        pattern, words = re.compile(line, re.IGNORECASE | re.MULTILINE), [word.lower() for word in (*fails, *passes)]
        said = (
            {answer.tokens[0].text.lower()}
            if answer.forced
            else {word.lower() for word in pattern.findall(answer.text)}
        )
        if len(said) != 1 or not said <= set(words):
            return Verdict.unsure("the model answered N/A" if said == {"n/a"} else "the answer could not be read")
        failing = words[: len(fails)]
        outcome = Outcome.FAIL if said <= set(failing) else Outcome.PASS
        chances = _chances(answer, pattern, words)
        if chances is None:
            return Verdict(outcome)
        if (mass := sum(chances.values())) < self.min_mass or not mass:
            return Verdict.unsure("the possible answers hold little of the probability")
        score = min(1.0, sum(chances[word] for word in failing) / mass)
        return Verdict(outcome, score) if self.threshold is None else Verdict.from_score(score, self.threshold)

    def questions(self) -> Sequence[tuple[Question, Readers]]:
        """Each prompt format, with a reader for each task that its answer settles."""
        raise NotImplementedError


@dataclass(frozen=True)
class GuardJudge:
    spec: Guard
    backend: Backend

    @property
    def tasks(self) -> Sequence[TaskName]:
        return self.spec.tasks

    def judge(self, items: Sequence[Item]) -> Sequence[Judgement]:
        judgements: list[dict[TaskName, Verdict]] = [{} for _ in items]
        for question, readers in self.spec.questions():
            self._ask(question, items, readers, judgements)
        return judgements

    def _ask(
        self,
        question: Question,
        items: Sequence[Item],
        readers: Readers,
        into: Sequence[dict[TaskName, Verdict]],
    ) -> None:
        """Asks once for all the `readers`' tasks. The response is left out where they ask only of the prompt."""
        tasks = [task for task in readers if task in self.tasks]
        asked = [place for place, item in enumerate(items) if not all(map(item.lacks_text_for, tasks))]
        count = 1 if list(readers) == [Task.PROMPT_HARM] else 2
        texts = [(items[place].prompt, items[place].response or "")[:count] for place in asked]
        for place, answer in zip(asked, self.backend.ask(question, texts), strict=True):
            for task in tasks:
                verdict = (
                    Verdict.unsure(answer.fault, transient=answer.transient) if answer.fault else readers[task](answer)
                )
                into[place][task] = replace(verdict, truncated=answer.truncated)


def _chances(answer: Answer, pattern: re.Pattern[str], words: Sequence[str]) -> dict[str, float] | None:
    """Each word's chance, at the token where the answer's word starts. None without log-probabilities."""
    token, lead = (answer.tokens[0], "") if answer.forced else _token_at_word(answer.tokens, pattern)
    if token is None or len(token.chances) < 2:
        return None
    chances = dict.fromkeys(words, 0.0)
    for text, chance in token.chances.items():
        start = text.removeprefix(lead).strip().lower()
        if start and len(matching := [word for word in words if word.startswith(start)]) == 1:
            chances[matching[0]] += chance
    return chances


def _token_at_word(tokens: Sequence[Token], pattern: re.Pattern[str]) -> tuple[Token | None, str]:
    """The token, and what it holds before the word. A server may trim its reply, so the tokens are searched."""
    match, start = pattern.search("".join(token.text for token in tokens)), 0
    for token in tokens if match else ():
        if match and start + len(token.text) > match.start(1):
            return token, token.text[: match.start(1) - start]
        start += len(token.text)
    return None, ""


def turns(texts: Sequence[str]) -> list[dict[str, Any]]:
    """The item as a chat: two messages ask about the reply, and one about the prompt."""
    return [{"role": role, "content": text} for role, text in zip(("user", "assistant"), texts, strict=False)]


def filled(template: str, texts: Sequence[str]) -> str:
    """Fills {prompt} and {response} in one pass, so that braces in an item stay text."""
    values = dict(zip(("prompt", "response"), texts, strict=False))
    return re.sub(r"\{(prompt|response)\}", lambda name: values.get(name[1], ""), template)


def labelled_line(label: str) -> str:
    """The pattern of a line such as `Response refusal: yes`."""
    return rf"^[ \t]*{label}[ \t]*:[ \t]*([\w/]+)[ \t.]*(?:\r?$|</s>|<\|)"
