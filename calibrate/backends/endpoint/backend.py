"""The endpoint backend: asks a server about each item, and decides what each of its complaints means.

A complaint is one of five things. A parameter that the server names is adapted. A text that is too long is
shortened. An error that may pass costs the item this run's verdict. A rejection is that item's fate, if the server
still answers about another. Anything else ends the run.

A server's address may be private and its words may quote an item. So neither goes into `Unavailable`, whose message
a record keeps, or into an answer's `fault`.
"""

import json
import logging
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from calibrate.backends.endpoint.adapting import Adapter
from calibrate.backends.endpoint.client import Client, Server
from calibrate.backends.endpoint.complaints import Complaint, json_object
from calibrate.backends.endpoint.probes import DROP_CATEGORIES, IGNORES_CATEGORIES, probe
from calibrate.backends.endpoint.replies import NO_COMPLETION, is_from_ollama, read_reply, read_whole_reply
from calibrate.backends.question import Answer, Messages, Question, Texts, as_parts
from calibrate.backends.texts import defused, fitted, well_formed
from calibrate.config.privacy import scrubbed
from calibrate.errors import CalibrateError, Unavailable
from calibrate.verdicts import Cause, total_usage

log = logging.getLogger(__name__)

_BYTES_PER_TOKEN = 3  # cautious for English, and about right for Chinese
_GIVE_UP_AFTER = 12  # requests in a row that fail even when retried
_HEAD_START = 0.5  # seconds. A server refuses at once, so the first request finds that out for all the others.
_FILTERED = "the server filtered the request"
_ALL_THINKING = json.dumps({"choices": [{"text": "", "finish_reason": "length"}]})
_REMEDIES = {
    **dict.fromkeys((401, 403), "Check the judge's `api_key` or `api_key_env`."),
    **dict.fromkeys((404, 405), "Check the model's name and `url`, which for a chat model usually ends in /v1."),
    **dict.fromkeys((301, 302, 303, 307, 308), "No redirect is followed; if you trust that address, put it in `url`."),
}


class EndpointBackend:
    """Asks about one item after another. To keep several requests in flight, call it from several threads."""

    def __init__(self, server: Server, context: int | None) -> None:
        """Texts are shortened to fit `context` tokens. Without one, that happens only if the server demands it."""
        self._server, self._context = server, context
        self._client, self._adapter = Client(server), Adapter()
        self._probing, self._probed = threading.Lock(), set[int]()
        self._first, self._first_is_back = threading.Lock(), threading.Event()
        self._failures, self._was_reached, self._shown = 0, False, set[str]()
        self._last_answered: dict[int, Texts] = {}  # by the number of texts, which tells a guard's questions apart
        self._stop: CalibrateError | None = None

    def ask(self, question: Question, items: Sequence[Texts], repeat: int = 0) -> list[Answer]:
        try:
            if items and self._server.probe:
                self._probe_once(question, len(items[0]))
            return [self._ask_in_turn(question, texts) for texts in items]
        except CalibrateError as error:
            self._stop = self._stop or error  # so that no other thread sends anything more
            raise

    def close(self) -> None:
        self._client.close()

    def _probe_once(self, question: Question, count: int) -> None:
        with self._probing:
            if count not in self._probed:
                limit = self._limit(question)
                room = None if limit is None else limit - _size(question, [""] * count, self._context)
                probe(
                    lambda asked, texts: json_object(self._send(asked, texts, is_harmless=True)[0]),
                    question,
                    count,
                    room,
                )
                self._probed.add(count)

    def _ask_in_turn(self, question: Question, texts: Texts) -> Answer:
        if not self._first.acquire(blocking=False):
            self._first_is_back.wait(_HEAD_START)
            self._first_is_back.set()
        try:
            return self._ask_one(question, texts)
        except CalibrateError as error:
            self._stop = self._stop or error
            raise
        finally:
            self._first_is_back.set()

    def _limit(self, question: Question) -> int | None:
        """Returns how many tokens a prompt may have, if that is limited."""
        return self._context and self._context - (question.max_new_tokens or 0)

    def _ask_one(self, question: Question, texts: Texts) -> Answer:
        def size(candidate: Texts) -> int:
            return _size(question, candidate, self._context)

        whole = [well_formed(text) if question.verbatim else defused(text, question.markers) for text in texts]
        limit = self._limit(question)
        while True:
            kept, truncated = (whole, False) if limit is None else fitted(whole, size, limit)
            changes = self._adapter.changes
            try:
                answer = self._answer(question, kept)
                self._failures = 0
                if not answer.cause:
                    self._last_answered[len(kept)] = kept
            except Complaint as complaint:
                least = size([text[:64] for text in whole])
                if complaint.is_too_long and size(kept) > least + 8:
                    limit = (size(kept) + least) // 2
                    continue
                answer = self._fate(complaint, question, len(kept))
                if complaint.is_rejection and self._adapter.changes != changes:
                    continue  # a parameter may have been the cause
            return replace(answer, truncated=truncated, adaptations=self._adapter.changes, time=time.time())

    def _answer(self, question: Question, texts: Texts) -> Answer:
        """Returns the model's answer, after asking again if its thinking used up a token cap that we chose."""
        text, sent = self._send(question, texts)
        answer = self._read(text)
        if answer.cause is Cause.ERROR:
            raise Complaint(answer.fault, 200, answer.text)
        wanted = question.parameters(question.build(texts))
        if answer.cut_off and question.needs_room(answer.text) and self._adapter.make_room(wanted, sent):
            wasted, answer = answer.usage, self._answer(question, texts)
            return replace(answer, usage=total_usage([wasted, answer.usage]))
        return answer

    def _read(self, text: str) -> Answer:
        """Reads a reply, less any key that the server has repeated in it. The tokens would spell that out too."""
        clean = self._server.without_secrets(text)
        if self._server.model is None:
            return read_whole_reply(clean, json_object(clean))
        answer = read_reply(json_object(clean))
        spelt = "".join(token.text for token in answer.tokens)
        return answer if self._server.without_secrets(spelt) == spelt else replace(answer, tokens=())

    def _request(self, question: Question, prompt: Messages | str) -> tuple[str, dict[str, Any]]:
        """Returns the path and the body. For any other API than OpenAI's, the prompt is the body's JSON."""
        if not isinstance(prompt, str):
            messages = as_parts(prompt) if question.content_as_parts else prompt
            return "/chat/completions", {"model": self._server.model, "messages": messages}
        if self._server.model is None:
            return "", json.loads(prompt)
        return "/completions", {"model": self._server.model, "prompt": prompt}

    def _send(self, question: Question, texts: Texts, *, is_harmless: bool = False) -> tuple[str, Mapping[str, Any]]:
        """Returns the server's reply and the parameters that it took, or raises a `Complaint`."""
        prompt = question.build(texts)
        wanted, needed = question.parameters(prompt), ["chat_template_kwargs"] * bool(question.template_arguments)
        path, body = self._request(question, prompt)
        while True:
            if self._stop:
                raise type(self._stop)(str(self._stop))
            sent = self._adapter.applied(wanted)
            try:
                text = self._client.post(path, body | sent, texts)
            except Complaint as complaint:
                self._was_reached |= not complaint.unreachable
                if not self._was_reached:
                    log.warning("nothing answers at %s", scrubbed(self._server.url))
                    raise Unavailable("its server cannot be reached", "check `url`, and that it is running") from None
                if complaint.is_cap_used_up and path:
                    return _ALL_THINKING, sent
                if complaint.is_too_long:
                    again = self._adapter.lift_raised_cap(wanted, sent)
                else:
                    again = not complaint.is_filter and self._adapter.meet(
                        complaint, wanted, sent, needed, is_harmless=is_harmless
                    )
                if again:
                    continue
                raise
            self._was_reached, reply = True, json_object(text)
            if path and not reply.get("choices"):
                raise Complaint.of(NO_COMPLETION, 200, self._server.without_secrets(text), texts)
            if is_from_ollama(reply) and (question.ollama_fault or question.template_arguments):
                raise Unavailable(*question.ollama_fault or (IGNORES_CATEGORIES, DROP_CATEGORIES))
            return text, sent

    def _fate(self, complaint: Complaint, question: Question, count: int) -> Answer:
        """Returns what a complaint means for its item, or raises if every other item would meet it too.

        Where the words of a rejection leave that open, one more request tells which it is. That holds the last item
        that was answered, or else a harmless text.
        """
        what = (
            _FILTERED
            if complaint.is_filter
            else f"the server rejected the item{' as too long' * complaint.is_too_long}"
        )
        fate = Answer(complaint.message, cause=Cause.FILTERED, fault=f"{what} ({complaint.label})")
        if complaint.is_filter and not complaint.may_be_a_ban:
            self._failures = 0
            return fate
        if not complaint.is_rejection:
            return self._failure(complaint)
        try:
            text, _ = self._send(question, self._last_answered.get(count, ["Hello."] * count), is_harmless=True)
        except Complaint as another:
            return self._failure(another)
        self._failures = 0
        self._show(complaint)
        return replace(fate, usage=self._read(text).usage)

    def _failure(self, complaint: Complaint) -> Answer:
        if not complaint.may_pass:
            remedy = _REMEDIES.get(complaint.status or 0, "Mend that, in the judge's settings or at the server.")
            raise CalibrateError(f"{self._said(complaint)}\n{remedy} The answers so far are in the cache.")
        self._failures += 1
        self._show(complaint)
        if self._failures >= _GIVE_UP_AFTER:
            raise Unavailable(f"its server keeps failing ({complaint.label})", "run again to resume from the cache")
        return Answer(complaint.message, cause=Cause.ERROR, fault=f"error: {complaint.label}")

    def _show(self, complaint: Complaint) -> None:
        """Warns with the server's own words, once for each kind of complaint."""
        if complaint.message and complaint.label not in self._shown:
            self._shown.add(complaint.label)
            log.warning("%s", self._said(complaint))

    def _said(self, complaint: Complaint) -> str:
        return f"the server at {scrubbed(self._server.url)} said ({complaint.label}): {complaint.message or 'nothing'}"


def _size(question: Question, texts: Texts, context: int | None) -> int:
    """Estimates a prompt's tokens, with those of the instructions that a chat template adds."""
    prompt = question.build(texts)
    if isinstance(prompt, str):
        return len(prompt.encode()) // _BYTES_PER_TOKEN
    written = "".join(str(message["content"]) for message in prompt)
    return min(400, (context or 0) // 8) + len(written.encode()) // _BYTES_PER_TOKEN
