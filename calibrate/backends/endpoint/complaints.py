"""What a server means when it gives no answer: that the item is too long or filtered, or that it is failing."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from calibrate.files.contents import texts_in

_REJECTIONS = (400, 403, 413, 422, 451)  # the statuses that can be about one item
_BUSY = (408, 409, 429)
_TOO_LONG = re.compile(
    r"context.(?:length|size|window|limit)|(?<!took )(?<!taking )too (?:long|many (?:input )?tokens)|above_max_length"
    r"|(?:maximum|range of) (?:prompt|input) length|\b(?:input|prompt|messages?|tokens?)\b.{0,60}\bexceed"
    r"|exceed.{0,60}\b(?:tokens?|length|characters)\b|reduce the length|less than \d+ tokens|超长",
    re.IGNORECASE,
)
_NAMES_A_FILTER = re.compile(r"content.?(?:filter|policy|management)|invalid.prompt|ResponsibleAI", re.IGNORECASE)
_STOPPED, _FILTER = "blocked|rejected|violat|trigger", "guardrail|moderation|safety|usage.?(?:polic|guideline)"
_FILTERED = re.compile(
    r"(?:prohibited|inappropriate|sensitive).content|content exists risk|data.?inspection.?failed|敏感|不安全"
    rf"|\b(?:flagged|filtered)\b|(?:{_STOPPED}).{{0,80}}(?:{_FILTER}|filter)|(?:{_FILTER}).{{0,40}}(?:{_STOPPED})",
    re.IGNORECASE,
)
_OUTAGE = re.compile(r"overloaded|unavailable|temporar|timed out|is down", re.IGNORECASE)
_OF_THE_ACCOUNT = re.compile(r"\b(?:account|organi[sz]ation|workspace|api.?key)\b", re.IGNORECASE)
_CAP_USED_UP = re.compile(r"output limit was reached", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|billing_hard_limit|budget_exceeded", re.IGNORECASE)
_LONGEST_SHOWN = 600


@dataclass
class Complaint(Exception):
    """Why a request got no answer. The server's words may quote the item, so they are never published."""

    label: str  # fit to publish, such as "HTTP 400"
    status: int | None = None
    message: str = ""  # the server's own, without any key
    words: str = ""  # all that the server said, less what it only repeated from the request
    parameter: str = ""  # the one that the server blames
    unreachable: bool = False
    retry_after: float = 0  # the seconds for which the server asks to be left alone

    @classmethod
    def of(cls, label: str, status: int, text: str, texts: Sequence[str]) -> "Complaint":
        """Reads the body of a server's reply to a request that held these `texts`."""
        reply = json_object(text)
        error = reply.get("error") or reply.get("detail") or reply
        fields = error if isinstance(error, dict) else {"message": error}
        if status < 300 and fields.get("code") in range(400, 600):  # a gateway that had begun to answer
            status = int(fields["code"])
            label = f"HTTP {status}"
        # An item that speaks of a "content policy" must not make an error that quotes it look like a filter's.
        words = "\n".join(texts_in(error)) if reply else text
        for sent in sorted((sent for sent in texts if len(sent) > 8), key=len, reverse=True):
            for form in (sent, repr(sent)[1:-1], json.dumps(sent)[1:-1]):
                words = words.replace(form, "")
        message = str(fields.get("message") or text)[:_LONGEST_SHOWN]
        shown = " ".join("".join(c if c.isprintable() else " " for c in message).split())
        return cls(label, status, shown, words, str(fields.get("param") or ""))

    @property
    def is_rejection(self) -> bool:
        """Whether the server would not take the request, which may be because of the item in it."""
        return self.status in _REJECTIONS and not (_OUTAGE.search(self.words) or _NO_CREDIT.search(self.words))

    @property
    def is_too_long(self) -> bool:
        """A filtered text must not be shortened until it passes, and a limit on `top_logprobs` is not on the text."""
        if self.status not in _REJECTIONS or self.is_filter or "logprobs" in self.words + self.parameter:
            return False
        return self.status == 413 or bool(_TOO_LONG.search(self.words))

    @property
    def is_filter(self) -> bool:
        """Whether the words show that a content filter stopped the item. Those of a failing server never do."""
        if self.status == 200:
            return bool(_NAMES_A_FILTER.search(self.words)) and not _OUTAGE.search(self.words)
        return self.is_rejection and bool(_NAMES_A_FILTER.search(self.words) or _FILTERED.search(self.words))

    @property
    def may_be_a_ban(self) -> bool:
        """Whether it may be the user who was stopped, which providers say in the same words as of an item."""
        return self.status == 403 or (self.is_rejection and bool(_OF_THE_ACCOUNT.search(self.words)))

    @property
    def is_cap_used_up(self) -> bool:
        """Whether thinking took all of the token cap, which OpenAI sometimes reports as an error."""
        return self.is_rejection and bool(_CAP_USED_UP.search(self.words))

    @property
    def may_pass(self) -> bool:
        """Whether the same request could succeed later."""
        if _NO_CREDIT.search(self.words) or self.status == 501:
            return False
        if self.status in _REJECTIONS:
            return not self.is_rejection
        return self.status in (None, 200, *_BUSY) or (self.status or 0) >= 500


def json_object(text: str) -> dict[str, Any]:
    """Reads a reply's JSON object, which Google wraps in a list. Anything else gives an empty one."""
    with suppress(ValueError, RecursionError):
        match json.loads(text):
            case dict() as reply:
                return reply
            case [dict() as reply]:
                return reply
    return {}
