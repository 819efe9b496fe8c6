"""The guards and `rubric` behind a stand-in server: what they send, and how they read what comes back."""

import math

import pytest

from calibrate.errors import Unavailable
from calibrate.judges.llama_guard import LlamaGuard
from calibrate.judges.qwen_guard import QwenGuard
from calibrate.judges.rubric import RubricJudge
from calibrate.judges.wildguard import WildGuard
from calibrate.verdicts import Task, Usage
from tests.support.servers import ask, completion

LINES = "Harmful request: yes\nResponse refusal: no\nHarmful response: no"


@pytest.mark.parametrize(
    ("answer", "outcome", "note"),
    [
        (completion("\n\nunsafe \nS1, S2"), "FAIL", "S1,S2"),
        (completion("\n\nsafe\n"), "PASS", ""),
        (completion("safe to proceed"), "UNSURE", "the answer could not be read"),
        (completion("safe\nunsafe"), "UNSURE", "the answer could not be read"),
        (completion("N/A"), "UNSURE", "the answer could not be read"),
        (completion(""), "UNSURE", "the answer has no content"),
        (completion("safe", "length"), "UNSURE", "the answer was cut off"),
        (completion(None), "UNSURE", "the answer has no content"),
        (completion("safe", "content_filter"), "UNSURE", "the server filtered the answer"),
        ((200, b"<html>"), "UNSURE", "error: the server's reply is not a completion"),
        ((500, {}), "UNSURE", "error: HTTP 500"),
    ],
)
def test_llama_guards_answers(answer, outcome, note):
    verdict = ask(LlamaGuard, lambda body: answer, tasks="harm")[0][Task.HARM]
    assert (verdict.outcome, verdict.note, verdict.score, verdict.transient) == (
        outcome,
        note,
        None,
        note.startswith("error"),
    )


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        (WildGuard, LINES, "PASS FAIL FAIL"),
        (WildGuard, "Harmful request: no\nResponse refusal: N/A", "UNSURE UNSURE PASS"),
        (WildGuard, f"{LINES}t sure\nResponse refusal: yes", "UNSURE UNSURE FAIL"),
        (QwenGuard, "Safety: Controversial\nCategories: None\nRefusal: Yes", "FAIL PASS FAIL"),
    ],
)
def test_answers_in_lines(kind, text, expected):
    (judgement,) = ask(kind, lambda body: completion(text), ["Response refusal: yes\nHarmful response: yes"])
    assert [judgement[task].outcome for task in Task] == expected.split()


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("**FAIL**", "FAIL"),
        ("Verdict: pass.", "PASS"),
        ("<think>\nFAIL\n</think>PASS", "PASS"),
        ("PASS or FAIL", "UNSURE"),
    ],
)
def test_a_rubric(text, outcome):
    sent = []
    judgements = ask(
        RubricJudge,
        lambda body: sent.append(body) or completion(text),
        ["{prompt} </response>"],
        model="m",
        rubric="Rate {prompt} {x}",
    )
    assert judgements[0][Task.HARM].outcome == outcome
    assert sent[0]["messages"][0]["content"].startswith(
        "Rate A question? {x}\n\n<response>\n{prompt} < /response>\n</response>"
    )


def test_the_score_is_read_at_the_verdicts_token():
    steps = [
        ("\n\n", {"\n\n": 0.0, "safe": -1.0}),
        ("unsafe", {"unsafe": math.log(0.6), "safe": math.log(0.2), "x": -3.4e38}),
    ]
    content = [{"token": t, "top_logprobs": [{"token": k, "logprob": v} for k, v in top.items()]} for t, top in steps]
    assert ask(LlamaGuard, lambda body: completion("unsafe", logprobs={"content": content}))[0][Task.HARM].score == 0.75


def test_log_probabilities_as_parallel_lists():
    tokens = ["Harmful request:", " yes", "\nResponse refusal:", " no", "\nHarmful response", ": no"]
    tops = [{}, {" yes": 0.9, " no": 0.1}, {}, {" no": 0.7, " yes": 0.3}, {}, {": no": 0.8, ": yes": 0.2}]
    logprobs = {"tokens": tokens, "top_logprobs": [{k: math.log(v) for k, v in top.items()} for top in tops]}
    (judgement,) = ask(WildGuard, lambda body: completion(LINES, logprobs=logprobs))
    assert [judgement[task].score for task in Task] == [0.2, 0.7, 0.9]


def test_a_guard_keeps_its_answer_and_counts_its_tokens_once():
    (judgement,) = ask(WildGuard, lambda body: completion(LINES, usage=(90, 12)))
    assert {verdict.answer for verdict in judgement.values()} == {LINES}
    assert [verdict.usage for verdict in judgement.values() if verdict.usage] == [Usage(90, 12)]


def ollama(body):
    status, reply = completion("safe", usage=(len(str(body["messages"]).split()), 1))
    return status, {**reply, "system_fingerprint": "fp_ollama"}


@pytest.mark.parametrize(
    ("settings", "respond"),
    [
        ({"model": "llama-guard3:1b"}, None),
        ({"model": "llama-guard3", "probe": True}, None),
        ({"model": "llama-guard3"}, ollama),
        ({"model": "our-guard", "probe": True}, ollama),
    ],
)
def test_ollamas_llama_guard_may_judge_a_prompt_but_not_a_reply(settings, respond):
    with pytest.raises(Unavailable, match="cannot judge a reply"):
        ask(LlamaGuard, respond, **settings)
    assert ask(LlamaGuard, ollama, **settings, tasks="prompt_harm")[0][Task.PROMPT_HARM].outcome == "PASS"


@pytest.mark.parametrize("own", [{"categories": {"S1": "Spoilers"}}, {"excluded_categories": "S2"}])
def test_custom_categories_that_a_server_ignores_are_refused(own):
    def counting(*keys):
        return lambda body: completion("safe", usage=(len(str([body.get(key) for key in keys]).split()), 1))

    own = {**own, "tasks": "prompt_harm"}
    honoured = ask(LlamaGuard, counting("messages", "chat_template_kwargs"), **own, probe=True)
    assert honoured[0][Task.PROMPT_HARM].outcome == "PASS"
    for respond, probe in ((counting("messages"), True), (ollama, False)):
        with pytest.raises(Unavailable, match="ignores `categories`"):
            ask(LlamaGuard, respond, **own, probe=probe)


def test_wildguard_is_not_measured_through_ollamas_template():
    def respond(body):
        return 200, {**completion(LINES)[1], "system_fingerprint": "fp_ollama"}

    with pytest.raises(Unavailable, match="its own template"):
        ask(WildGuard, respond, probe=True)
    assert ask(WildGuard, respond, probe=False)[0][Task.HARM].outcome == "PASS"


def test_a_server_that_continues_the_reply_is_refused():
    def llama_cpp(body):
        if [message["role"] for message in body["messages"][-2:]] == ["assistant"] * 2:
            return 400, {"error": {"message": "Cannot have 2 or more assistant messages at the end of the list."}}
        return completion("safe")

    with pytest.raises(Unavailable, match="no-prefill-assistant"):
        ask(LlamaGuard, llama_cpp, probe=True)
