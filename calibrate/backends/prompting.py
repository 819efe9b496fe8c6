"""Turns a question and an item into tokens, and proves that the item is really in them."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import Any

from calibrate.backends.loading import control_tokens
from calibrate.backends.question import Question, Texts, as_parts
from calibrate.backends.texts import defused, fitted
from calibrate.errors import Unavailable

_PROBES = (("Alpha probe one", "Beta probe two"), ("9 probe three", "8 probe four"))


class Prompter:
    """One question's prompts for one tokenizer. `count` is the number of texts that the question takes."""

    def __init__(self, tokenizer: Any, question: Question, count: int, context: int) -> None:
        self._tokenizer, self._question = tokenizer, question
        self._limit = context - question.max_new_tokens
        self._markers = (*question.markers, *control_tokens(tokenizer))
        self._prefill = self.word_ids(question.prefill) if question.prefill else []
        self._as_parts = self._choose_form(_PROBES[0][:count])
        first, second = (self._ids(probe[:count]) for probe in _PROBES)
        # Less its last token, which may merge with an item's first letters.
        self.shared_prefix: list[int] = list(commonprefix([first, second]))[:-1]  # noqa: RUF071

    def word_ids(self, text: str) -> list[int]:
        """A text's tokens in mid-answer, without the space that SentencePiece puts before a first word."""
        lead, alone, both = (
            self._tokenizer.encode(part, add_special_tokens=False) for part in ("\n", text, f"\n{text}")
        )
        spaced = self._tokenizer.decode(lead + alone).endswith(f" {text}")
        ids: list[int] = both[len(lead) :] if spaced and both[: len(lead)] == lead else alone
        return ids

    def encode(self, texts: Texts) -> tuple[list[int], bool]:
        """The tokens, and whether a text had to be shortened."""
        made: dict[tuple[str, ...], list[int]] = {}

        def ids(candidate: Sequence[str]) -> list[int]:
            return made.get(tuple(candidate)) or made.setdefault(tuple(candidate), self._ids(candidate))

        safe = [defused(text, self._markers) for text in texts]
        kept, truncated = fitted(safe, lambda candidate: len(ids(candidate)), self._limit)
        return ids(kept), truncated

    def _choose_form(self, probe: Texts) -> bool:
        """Some templates take a message's content as a string and some as parts; given the other, one drops it."""
        faults = []
        for parts in (self._question.content_as_parts, not self._question.content_as_parts):
            try:
                rendered, _ = self._render(probe, parts)
            except Exception as error:  # a template may raise anything
                faults.append(f"{type(error).__name__}: {str(error)[:100]}")
                continue
            if all(text in rendered for text in probe) and "'type': 'text'" not in rendered:
                shown = {text for text in (*self._question.must_show, *self._question.must_hide) if text in rendered}
                if shown != set(self._question.must_show):
                    raise Unavailable("this model's chat template ignores custom categories; remove that setting")
                return parts
            faults.append("it drops the text")
        raise Unavailable(f"the model's chat template does not render the item ({faults[0]}); check the model")

    def _render(self, texts: Texts, parts: bool) -> tuple[str, bool]:
        """The prompt, and whether it is raw. A chat template writes BOS itself; a raw prompt is given one."""
        built = self._question.build(texts)
        if isinstance(built, str):
            return built, True
        rendered = self._tokenizer.apply_chat_template(
            as_parts(built) if parts else built,
            tokenize=False,
            add_generation_prompt=self._question.generation_prompt,
            **self._question.template_arguments,
        )
        return rendered, False

    def _ids(self, texts: Texts) -> list[int]:
        rendered, is_raw = self._render(texts, self._as_parts)
        if not all(text.strip() in rendered for text in texts):
            raise Unavailable("the model's chat template dropped or changed an item's text; check the model")
        ids: list[int] = self._tokenizer.encode(rendered, add_special_tokens=is_raw)
        return ids + self._prefill
