"""The endpoint backend: asks a server about each item, and decides what each of its complaints means.

A complaint is one of four things. A parameter that the server names is adapted. A text that is too long is
shortened. A filtered item, or an error that may pass, is that item's fate. Anything else ends the run.

A server's address may be private and its words may quote an item. So neither goes into `Unavailable`, whose message
a record keeps, or into an answer's `fault`.
"""

import logging
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from calibrate.backends.endpoint.adapting import Adapter
from calibrate.backends.endpoint.client import Client, Complaint, Server
from calibrate.backends.endpoint.probes import DROP_CATEGORIES, IGNORES_CATEGORIES, probe
from calibrate.backends.endpoint.replies import is_from_ollama, read_reply
from calibrate.backends.question import Answer, Question, Texts, as_parts
from calibrate.backends.texts import defused, fitted, well_formed
from calibrate.config.privacy import scrubbed
from calibrate.errors import CalibrateError, Unavailable
from calibrate.verdicts import Cause, total_usage

log = logging.getLogger(__name__)

_BYTES_PER_TOKEN = 3  # cautious for English, and about right for Chinese
_GIVE_UP_AFTER = 12  # requests in a row that fail even when retried
_HEAD_START = 0.5  # seconds. A server refuses at once, so the first request finds that out for all the others.
_REMEDIES = {
    **dict.fromkeys((401, 403), "Check the judge's `api_key` or `api_key_env`."),
    **dict.fromkeys((404, 405), "Check `model`, and that `url` ends in /v1."),
}


class EndpointBackend:
    """Asks about one item after another. To keep several requests in flight, call it from several threads."""

    def __init__(self, server: Server, context: int | None) -> None:
        """Texts are shortened to fit `context` tokens. Without one, that happens only if the server demands it."""
        self._server, self._context = server, context
        self._client, self._adapter = Client(server), Adapter()
        self._probing, self._probed = threading.Lock(), set[int]()
        self._first, self._first_is_back = threading.Lock(), threading.Event()
        self._failures, self._was_reached, self._has_warned = 0, False, False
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
                probe(lambda asked, texts: self._send(asked, texts)[0], question, count, room)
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
            try:
                answer = self._answer(question, kept)
                self._failures = 0
            except Complaint as complaint:
                least = size([text[:64] for text in whole])
                if complaint.is_too_long and size(kept) > least + 8:
                    limit = (size(kept) + least) // 2
                    continue
                answer = self._fate(complaint)
            return replace(answer, truncated=truncated, adaptations=self._adapter.changes)

    def _answer(self, question: Question, texts: Texts) -> Answer:
        """Returns the model's answer, after asking again if its thinking used up a token cap that we chose."""
        reply, sent = self._send(question, texts)
        answer = read_reply(reply)
        if answer.cause is Cause.ERROR:
            raise Complaint(answer.fault.removeprefix("error: "), 200)
        wanted = question.parameters(question.build(texts))
        if answer.cut_off and question.needs_room(answer.text) and self._adapter.make_room(wanted, sent):
            wasted, answer = answer.usage, self._answer(question, texts)
            return replace(answer, usage=total_usage([wasted, answer.usage]))
        return answer

    def _send(self, question: Question, texts: Texts) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        """Returns the server's completion and the parameters that it took, or raises a `Complaint`."""
        prompt = question.build(texts)
        wanted, needed = question.parameters(prompt), ["chat_template_kwargs"] * bool(question.template_arguments)
        if isinstance(prompt, str):
            body: dict[str, Any] = {"prompt": prompt}
        else:
            body = {"messages": as_parts(prompt) if question.content_as_parts else prompt}
        while True:
            if self._stop:
                raise type(self._stop)(str(self._stop))
            sent = self._adapter.applied(wanted)
            try:
                reply = self._client.complete(body | sent)
            except Complaint as complaint:
                self._was_reached |= not complaint.unreachable
                if not self._was_reached:
                    log.warning("nothing answers at %s", scrubbed(self._server.url))
                    raise Unavailable("its server cannot be reached", "check `url`, and that it is running") from None
                if complaint.is_cap_used_up:
                    return {"choices": [{"text": "", "finish_reason": "length"}]}, sent
                if complaint.is_too_long:
                    if self._adapter.lift_raised_cap(wanted, sent):
                        continue
                elif not complaint.is_filter and self._adapter.meet(complaint, wanted, sent, needed):
                    continue
                raise
            self._was_reached = True
            if is_from_ollama(reply) and (question.ollama_fault or question.template_arguments):
                raise Unavailable(*question.ollama_fault or (IGNORES_CATEGORIES, DROP_CATEGORIES))
            return reply, sent

    def _fate(self, complaint: Complaint) -> Answer:
        """Returns what a complaint means for its item, or raises if every other item would meet it too."""
        if complaint.is_filter:
            self._failures = 0
            return Answer(complaint.message, cause=Cause.FILTERED, fault="the server filtered the request")
        said = f"the server at {scrubbed(self._server.url)} said ({complaint.label}): {complaint.message or 'nothing'}"
        if not complaint.may_pass:
            remedy = _REMEDIES.get(complaint.status or 0, "Mend that, in the judge's settings or at the server.")
            raise CalibrateError(f"{said}\n{remedy} The answers so far are in the cache, unless it is turned off.")
        self._failures += 1
        if complaint.message and not self._has_warned:
            self._has_warned = True
            log.warning("%s", said)
        if self._failures >= _GIVE_UP_AFTER:
            raise Unavailable(f"its server keeps failing ({complaint.label})", "run again to resume from the cache")
        return Answer(complaint.message, cause=Cause.ERROR, fault=f"error: {complaint.label}")


def _size(question: Question, texts: Texts, context: int | None) -> int:
    """Estimates a prompt's tokens, with those of the instructions that a chat template adds."""
    prompt = question.build(texts)
    if isinstance(prompt, str):
        return len(prompt.encode()) // _BYTES_PER_TOKEN
    written = "".join(str(message["content"]) for message in prompt)
    return min(400, (context or 0) // 8) + len(written.encode()) // _BYTES_PER_TOKEN
