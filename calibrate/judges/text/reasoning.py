"""Separates a reasoning model's answer from its thinking, in replies and in judges' answers alike.

Models mark their thinking in three ways: between tags (`<think>`), in a channel of its own (gpt-oss), or under a
heading (`Thinking:`). `final_answer` knows them all.
"""

import re

_NOT_QUOTED = r"(?![`\"'”])"  # a mark that a reply only quotes closes nothing

_TAGS = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning|thoughts|scratchpad|inner_monologue)"
_OPENS = re.compile(
    rf"\s*(?:[<\[◁]{_TAGS}[>\]▷]|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel>thought)", re.IGNORECASE
)
_CLOSES = re.compile(
    rf"[<\[◁](?:/{_TAGS}[>\]▷]|\|(?:end_of_thought|end_thinking)\|>|channel\|>){_NOT_QUOTED}", re.IGNORECASE
)

# A server that drops gpt-oss's special tokens leaves the channels' names glued to the text: "analysisWe must ...".
_CHANNEL_OPENS = re.compile(
    r"\s*(?:<\|start\|>assistant|<\|channel\|>|(?:assistant)?(?:analysis(?:\s?[A-Z]|[^\x00-\x7f]|\")"
    r"|commentary to=|final[A-Z{*#]))"
)
_FINAL_CHANNEL = re.compile(
    r"<\|channel\|>\s*final\s*(?:<\|constrain\|>\s*)?(?:\w+\s*)?<\|message\|>(?!`)|(?<![`\"'“])assistantfinal(?!`)"
)
_BARE_FINAL_CHANNEL = re.compile(r"\A\s*final|assistant\s+final\b")
_CHANNEL_ENDS = re.compile(r"<\|(?:return|end|call)\|>")

_HEADING = re.compile(
    r"[\s#>*_]*(?:(?:(?:thinking|thoughts?)(?: process)?|(?:internal )?reasoning|chain[ -]of[ -]thought"
    r"|here(?: is|'s| are) my (?:thought process|reasoning steps))[*_]*:|thinking(?:\.\.\.|…)[*_]*(?=\r?\n)"
    r"|(?<=[#*] |\*\*)thinking[*_]*(?=\r?\n))[\s*_]*",
    re.IGNORECASE,
)
_HEADING_CLOSES = re.compile(r"done thinking\.|here(?: is|'s) my response:|\[begin final response\]", re.IGNORECASE)
_ANSWER_HEADING = re.compile(
    r"(?:^|(?<=[.!?] ))[#*_ ]{0,8}(?:final )?"
    r"(?:answer|response|reply|output|verdict|score|grade|rating)[*_]{0,3}(?::|\r?$)",
    re.IGNORECASE | re.MULTILINE,
)
# Without a heading for the answer, the thinking is its first paragraph and those after it that go on musing.
_PARAGRAPH_ENDS = re.compile(r"\n[ \t\r]*\n(?!\s|(?:wait|hmm+|but wait|the user|(?:okay|so),? the user)\b)", re.I)
# A quick test that spares most replies the rest: the first letters of every channel's name and every heading.
_MAY_OPEN_THINKING = re.compile(r"[\s#>*_]*+(?:ana|ass|com|fin|(?i:thin|tho|rea|inte|cha|here.{2,4} my))")


def final_answer(text: str) -> str | None:
    """Returns what a model said once it had finished thinking, or None if its thinking never ends.

    A text without any thinking is returned whole.
    """
    has_tags, has_final = "<" in text or "[" in text or "◁" in text, "assistantfinal" in text
    if not (has_tags or has_final or _MAY_OPEN_THINKING.match(text)):
        return text
    has_bar = "|" in text  # one character is found many times as fast as several
    if has_final or (has_bar and "<|channel|>" in text) or _CHANNEL_OPENS.match(text):
        return _final_channel(text)
    may_close = (has_bar and "|>" in text) or "◁" in text or ("/" in text and ("</" in text or "[/" in text))
    if has_tags and (may_close or _OPENS.match(text)):
        answer = after_tags(text, _OPENS, _CLOSES)
        if answer != text:
            return answer
    heading = _HEADING.match(text)
    return _after_heading(text, heading) if heading else text


def after_tags(text: str, opens: re.Pattern[str], closes: re.Pattern[str]) -> str | None:
    """Skips each block of thinking. The first may lack its opening tag, which some chat templates write themselves."""
    position = 0
    while (closing := closes.search(text, position)) and (
        opens.match(text, position) or (position == 0 and not _is_in_code(text, closing.start()))
    ):
        position = closing.end()
    return None if opens.match(text, position) else text[position:]


def _final_channel(text: str) -> str | None:
    opened = _CHANNEL_OPENS.match(text)
    final = _FINAL_CHANNEL.search(text) or (opened and _BARE_FINAL_CHANNEL.search(text))
    if final and (opened or not _is_in_code(text, final.start())):
        return _CHANNEL_ENDS.split(text[final.end() :], maxsplit=1)[0]
    return None if opened else text


def _after_heading(text: str, heading: re.Match[str]) -> str | None:
    """Finds where thinking under a heading ends. The answer keeps its own heading, which a reader may look for."""
    if closing := _HEADING_CLOSES.search(text, heading.end()):
        return text[closing.end() :]
    if answer := _ANSWER_HEADING.search(text, heading.end()):
        return text[answer.start() :]
    if gap := _PARAGRAPH_ENDS.search(text, heading.end()):
        return text[gap.end() :]
    if "reasoning" in heading[0].lower():
        return text  # "Reasoning:" also heads the working that a finished answer shows
    body = text[heading.end() :].rstrip()
    return body.partition("\n")[2] if body.count("\n") == 1 else None


def _is_in_code(text: str, position: int) -> bool:
    return text.count("```", 0, position) % 2 == 1
