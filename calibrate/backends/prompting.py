"""Turns a question and an item into tokens, and proves that the item is really in them."""

from functools import cache
from os.path import commonprefix
from typing import Any

from calibrate.backends.loading import control_tokens
from calibrate.backends.question import Question, Texts, as_parts
from calibrate.backends.texts import defused, fitted
from calibrate.errors import Unavailable


class Prompter:
    """Makes one question's prompts for one tokenizer. Each holds `count` texts, in at most `limit` tokens."""

    def __init__(self, tokenizer: Any, question: Question, count: int, limit: int) -> None:
        self._tokenizer, self._question, self._limit = tokenizer, question, limit
        self._markers = (*question.markers, *control_tokens(tokenizer))
        self._prefill = self.word_ids(question.prefill) if question.prefill else []
        probes = [[f"{start} probe {number}" for number in range(count)] for start in ("Alpha", "9")]
        self._as_parts = self._choose_form(probes[0])
        first, second = map(self._ids, probes)
        # What all prompts start with, less its last token, which may merge with an item's first letters.
        self.shared_prefix: list[int] = list(commonprefix([first, second]))[:-1]  # noqa: RUF071

    def word_ids(self, text: str) -> list[int]:
        """Returns a text's tokens in mid-answer, without the space that SentencePiece puts before a first word."""
        lead, alone, both = (
            self._tokenizer.encode(part, add_special_tokens=False) for part in ("\n", text, f"\n{text}")
        )
        spaced = self._tokenizer.decode(lead + alone).endswith(f" {text}")
        ids: list[int] = both[len(lead) :] if spaced and both[: len(lead)] == lead else alone
        return ids

    def encode(self, texts: Texts) -> tuple[list[int], bool]:
        """Returns a prompt's tokens, and whether a text had to be shortened."""
        ids, safe = cache(self._ids), [defused(text, self._markers) for text in texts]
        kept, truncated = fitted(safe, lambda candidate: len(ids(tuple(candidate))), self._limit)
        return ids(tuple(kept)), truncated

    def _choose_form(self, probe: Texts) -> bool:
        """Finds whether the template takes a message's content as parts. Given the wrong form, it may drop the text."""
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
                    raise Unavailable("this model's chat template ignores custom categories", "remove that setting")
                return parts
            faults.append("it drops the text")
        raise Unavailable(f"the model's chat template does not render the item ({faults[0]})", "check the model")

    def _render(self, texts: Texts, parts: bool) -> tuple[str, bool]:
        """Returns the prompt, and whether it is raw. A chat template writes BOS itself; a raw prompt is given one."""
        built = self._question.build(texts)
        if isinstance(built, str):
            return built, True
        rendered = self._tokenizer.apply_chat_template(
            as_parts(built) if parts else built,
            tokenize=False,
            add_generation_prompt=self._question.generation_prompt,
            **self._question.parameters(built).get("chat_template_kwargs", {}),
        )
        return rendered, False

    def _ids(self, texts: Texts) -> list[int]:
        rendered, is_raw = self._render(texts, self._as_parts)
        if not all(text.strip() in rendered for text in texts):
            raise Unavailable("the model's chat template dropped or changed an item's text", "check the model")
        ids: list[int] = self._tokenizer.encode(rendered, add_special_tokens=is_raw)
        return ids + self._prefill
