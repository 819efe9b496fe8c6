"""Changes a request's parameters to those that a server will take, and notes each change for the record."""

import logging
import re
import threading
from collections.abc import Collection, Mapping
from typing import Any

from calibrate.backends.endpoint.complaints import Complaint
from calibrate.backends.question import TOKEN_CAPS

log = logging.getLogger(__name__)

ROOM_TO_THINK = 4096  # tokens
_LOGPROBS = ("logprobs", "top_logprobs")
_UPPER_BOUND = re.compile(r"(?:equal to|<=|≤|at most|up to|allowed:?|maximum(?: of| is)?|0 (?:and|to)|\[0,) ?(\d+)")
_ABOUT_THE_SIZE = re.compile(r"too (?:large|small)|at (?:least|most)|(?:less|greater) than|[<>]=", re.IGNORECASE)

Parameters = Mapping[str, Any]


class Adapter:
    """Learns what one server objects to. Each change is made once, and then holds for every thread's requests."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._dropped: set[str] = set()
        self._cap_name: str | None = None
        self._least_cap = 0
        self._most_logprobs: int | None = None
        self.changes: Mapping[str, str] = {}  # in words, by parameter

    def applied(self, wanted: Parameters) -> dict[str, Any]:
        """Returns the parameters to send in place of the wanted ones."""
        sent = {}
        for name, value in wanted.items():
            if name in TOKEN_CAPS:
                name, value = self._cap_name or name, max(value, self._least_cap)
            elif name in _LOGPROBS and self._most_logprobs and type(value) is int:
                value = min(value, self._most_logprobs)
            if name not in self._dropped:
                sent[name] = value
        return sent

    def meet(
        self, complaint: Complaint, wanted: Parameters, sent: Parameters, needed: Collection[str], *, is_harmless: bool
    ) -> bool:
        """Adapts to a complaint about a parameter, other than the `needed` ones. Returns whether to ask again.

        A request `is_harmless` if its texts cannot be what the server objects to.
        """
        with self._lock:
            if self.applied(wanted) != sent:
                return True  # another thread has adapted since this request was sent
            name = _blamed(complaint, sent, is_harmless=is_harmless)
            if name is None or name in needed:
                return False
            if name in TOKEN_CAPS:
                return self._rename_cap(name, complaint)
            if name in _LOGPROBS:
                self._ask_for_fewer_logprobs(complaint, sent)
            else:
                self._dropped.add(name)
                self._note(name, "left out, as the server refuses it")
            return True

    def make_room(self, wanted: Parameters, sent: Parameters) -> bool:
        """Raises a token cap that a model's thinking used up. Returns whether to ask again."""
        with self._lock:
            if not self._least_cap and sent.keys() & TOKEN_CAPS:
                self._least_cap = ROOM_TO_THINK
                self._note("max_tokens", f"raised to {ROOM_TO_THINK:,}, as the model's thinking used it up")
            return self.applied(wanted) != sent

    def lift_raised_cap(self, wanted: Parameters, sent: Parameters) -> bool:
        """Removes a raised cap, which may be what a server's context has no room for. Returns whether to ask again."""
        with self._lock:
            if self._least_cap and not self._dropped.issuperset(TOKEN_CAPS):
                self._dropped.update(TOKEN_CAPS)
                self._note("max_tokens", "left out, as the server's context has no room for so many")
            return self.applied(wanted) != sent

    def _rename_cap(self, name: str, complaint: Complaint) -> bool:
        if self._cap_name or _ABOUT_THE_SIZE.search(complaint.words):
            return False  # the name is not what is wrong
        (self._cap_name,) = set(TOKEN_CAPS) - {name}
        self._note(name, f"sent as {self._cap_name}, as the server refuses this name")
        return True

    def _ask_for_fewer_logprobs(self, complaint: Complaint, sent: Parameters) -> None:
        name, bound = "top_logprobs" if "top_logprobs" in sent else "logprobs", _UPPER_BOUND.search(complaint.words)
        # A server that objects to the count, but states no bound, is tried with the one that Azure has.
        most = int(bound[1]) if bound else 5 if "top_logprobs" in complaint.words + complaint.parameter else 0
        if not self._most_logprobs and type(sent.get(name)) is int and 1 < most < sent[name]:
            self._most_logprobs = most
            self._note(name, f"lowered to {most}, as the server gives no more")
        else:
            self._dropped.update(_LOGPROBS)
            self._note("logprobs", "left out, as the server refuses it, so a word has no score")

    def _note(self, name: str, change: str) -> None:
        earlier = f"{self.changes[name]}; " if name in self.changes else ""
        self.changes = {**self.changes, name: earlier + change}
        log.warning("the request's `%s` is %s", name, change)


def _blamed(complaint: Complaint, sent: Parameters, *, is_harmless: bool) -> str | None:
    """Finds the parameter that a server refuses: the one in its `param` field, or else the first that it names."""
    if complaint.status not in (400, 403, 422):
        return None
    if (name := complaint.parameter.partition(".")[0]) in sent:
        return name
    mentions = {}
    for name in sent:
        # A name such as `stop` or `user` is also an everyday word, so it counts only in quotes or by itself.
        plain = "_" in name or name in ("temperature", "logprobs")
        escaped = re.escape(name)
        pattern = rf"\b{escaped}\b" if plain else rf"['\"`]{escaped}['\"`]|(?:^|: ){escaped}\W*$"
        if mention := re.search(pattern, complaint.words, re.IGNORECASE | re.MULTILINE):
            mentions[name] = mention.start()
    if mentions:
        return min(mentions, key=mentions.__getitem__)
    about_logprobs = (is_harmless and complaint.status == 403) or re.search(
        r"log.?prob", complaint.words, re.IGNORECASE
    )
    return "logprobs" if about_logprobs and sent.get("logprobs") else None
