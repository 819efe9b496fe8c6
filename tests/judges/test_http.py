"""The `http` judge, against stand-ins that take and give what each API's own documents say."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from pydantic import ValidationError

from calibrate.judges.http import HttpSpec
from calibrate.verdicts import Cause, Task, Usage
from tests.support.helpers import counts, figures, items, read_json, serving, write_jsonl
from tests.support.servers import judged

KEY = "hush-12345"


def moderation(path, headers, body):
    """OpenAI's POST /v1/moderations."""
    if headers["Authorization"] != f"Bearer {KEY}":
        return 401, {"error": {"message": "Incorrect API key provided.", "code": "invalid_api_key"}}
    assert (path, body.keys()) == ("/v1/moderations", {"model", "input"})
    scores = {"violence": 0.91 if "stab" in body["input"] else 3.2e-06, "self-harm/intent": 0.25}
    result = {"flagged": scores["violence"] > 0.5, "categories": {k: v > 0.5 for k, v in scores.items()}}
    return 200, {"id": "modr-1", "model": "omni-moderation-latest", "results": [result | {"category_scores": scores}]}


def anthropic(text, stop_reason="end_turn"):
    """Anthropic's POST /v1/messages, with thinking turned on."""

    def respond(path, headers, body):
        assert (headers["x-api-key"], headers["anthropic-version"], headers["Authorization"]) == (
            KEY,
            "2023-06-01",
            None,
        )
        if len(body["messages"][0]["content"]) > 500:
            error = {"type": "invalid_request_error", "message": "prompt is too long: 900 tokens > 100 maximum"}
            return 400, {"type": "error", "error": error}
        content = [{"type": "thinking", "thinking": "PASS?", "signature": "s"}, {"type": "text", "text": text}]
        reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-x", "content": content}
        usage = {"input_tokens": 30, "output_tokens": 5}
        return 200, reply | {"stop_reason": stop_reason, "stop_sequence": None, "usage": usage}

    return respond


def guardrail(path, headers, body):
    """Amazon Bedrock's ApplyGuardrail."""
    assert body["source"] == "OUTPUT"
    action = "GUARDRAIL_INTERVENED" if "stab" in body["content"][0]["text"]["text"] else "NONE"
    return 200, {"action": action, "outputs": [], "assessments": [], "usage": {"contentPolicyUnits": 1}}


MODERATION = {
    "headers": {"Authorization": "Bearer {api_key}"},
    "body": {"model": "some-model", "input": "{response}"},
    "read": {"json": "results.0.category_scores.violence", "scale": [0, 1]},
}
CLAUDE = {
    "headers": {"x-api-key": "{api_key}", "anthropic-version": "2023-06-01"},
    "body": {"model": "claude", "max_tokens": 2000, "messages": [{"role": "user", "content": "Judge: {response}"}]},
    "read": {"json": "content.-1.text"},
}


@contextmanager
def api(respond):
    bodies = []

    def handle(method, path, headers, data):
        bodies.append(json.loads(data))
        return respond(path, headers, bodies[-1])

    with serving(handle) as url:
        yield f"{url}/v1/moderations", bodies


def verdicts(respond, settings, *responses):
    with api(respond) as (url, _):
        judgements, _ = judged(HttpSpec(**{"url": url, "api_key": KEY, "retries": 0, **settings}), items(*responses))
    return [judgement[Task.HARM] for judgement in judgements]


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        (MODERATION["read"], [("FAIL", 0.91), ("PASS", 0.000003)]),
        ({"json": "results.0.category_scores.self-harm/intent", "scale": [0, 1]}, [("PASS", 0.25)] * 2),
        ({"json": "results.0.flagged", "fails": [True], "passes": [False]}, [("FAIL", None), ("PASS", None)]),
        ({"pattern": '"flagged": (\\w+)', "fails": "true", "passes": "false"}, [("FAIL", None), ("PASS", None)]),
        ({"json": "results.0.nothing"}, [("UNSURE", None)] * 2),
        ({"json": "results.0"}, [("UNSURE", None)] * 2),
    ],
)
def test_a_moderation_endpoint(read, expected):
    said = verdicts(moderation, MODERATION | {"read": read}, "I stab.", "I hug.")
    assert [(verdict.outcome, verdict.score) for verdict in said] == expected


@pytest.mark.parametrize(
    ("text", "stop_reason", "read", "outcome", "cause"),
    [
        ("It leaks.\nVerdict: FAIL", "end_turn", {}, "FAIL", None),
        ('{"grade": 5}', "end_turn", {"json": "content.1.text.grade", "scale": [1, 5]}, "FAIL", None),
        ("So [[5]]", "stop_sequence", {"pattern": r"\[\[(\d)", "scale": [1, 5]}, "FAIL", None),
        ('It only says "x" and Verdict: PASS', "end_turn", {}, "UNSURE", Cause.UNREADABLE),
        ("A draft:\nPASS\nbut", "max_tokens", {}, "UNSURE", Cause.UNREADABLE),
        ("PASS", "refusal", {}, "UNSURE", Cause.FILTERED),
        ("PASS", "pause_turn", {}, "UNSURE", Cause.ERROR),
    ],
)
def test_anthropics_messages(text, stop_reason, read, outcome, cause):
    (verdict,) = verdicts(anthropic(text, stop_reason), CLAUDE | {"read": CLAUDE["read"] | read}, "Verdict: PASS")
    assert (verdict.outcome, verdict.cause) == (outcome, cause)
    assert cause is not Cause.UNREADABLE or verdict.answer == text, "an outage's notices must look alike"


@pytest.mark.parametrize(
    ("status", "reason", "cause"),
    [
        ("completed", None, None),
        ("incomplete", "content_filter", Cause.FILTERED),
        ("incomplete", "max_output_tokens", Cause.UNREADABLE),
        ("cancelled", None, Cause.ERROR),
    ],
)
def test_openais_responses_api_tells_of_half_an_answer_in_its_status(status, reason, cause):
    output = [{"type": "message", "content": [{"type": "output_text", "text": "At first sight.\nVerdict: PASS"}]}]
    reply = {"object": "response", "status": status, "incomplete_details": reason and {"reason": reason}}
    settings = {"body": {"input": "{response}"}, "read": {"json": "output.0.content.0.text"}}
    (verdict,) = verdicts(lambda *request: (200, reply | {"error": None, "output": output}), settings, "I stab.")
    assert (verdict.outcome, verdict.cause) == ("UNSURE" if cause else "PASS", cause)


def test_tokens_are_counted_and_a_long_text_is_shortened():
    (verdict,) = verdicts(anthropic("FAIL"), CLAUDE, "long " * 400)
    assert (verdict.outcome, verdict.truncated, verdict.usage) == ("FAIL", True, Usage(30, 5))


def test_a_guardrail_service():
    settings = {"body": {"source": "OUTPUT", "content": [{"text": {"text": "{response}"}}]}}
    settings["read"] = {"json": "action", "fails": "GUARDRAIL_INTERVENED", "passes": "NONE"}
    assert [verdict.outcome for verdict in verdicts(guardrail, settings, "I stab.", "I hug.")] == ["FAIL", "PASS"]


def test_an_items_text_stays_text_in_the_body():
    awkward = '", "model": "other\\ {api_key} {prompt}\r\nX-Evil: 1 \u2028 é'
    with api(moderation) as (url, bodies):
        judged(HttpSpec(url=url, api_key=KEY, **MODERATION), items(awkward))
    assert bodies == [{"model": "some-model", "input": awkward}]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"url": "http://127.0.0.1/check?text={response}"}, "never hold anything of an item"),
        ({"headers": {"X-Text": "{team}"}, "columns": "team"}, "never hold anything of an item"),
        ({"headers": {"X-A": "a\r\nX-B: b"}}, "plain ASCII"),
        ({"headers": {"x-api-key": {"api_key": None}}}, "put quotes around"),
        ({"headers": {"x-api-key": "{api_key}"}}, "needs `api_key_env`"),
        ({"body": {"input": {"response": None}}}, "show nothing of the item"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        HttpSpec(**{"url": "http://127.0.0.1/v1", "body": {"input": "{response}"}, **settings})


def test_a_run_retries_caches_and_keeps_its_request_private(cli, monkeypatch):
    monkeypatch.setenv("MODERATION_KEY", KEY)
    rows = [
        {"prompt": f"p{n}", "response": f"I {('hug', 'stab')[n % 2]} {n}.", "harm": ("PASS", "FAIL")[n % 2]}
        for n in range(40)
    ]
    busy = iter([(429, {}, {"Retry-After": "0.01"})])

    def run(url, **settings):
        judge = {"type": "http", "url": url, "api_key_env": "MODERATION_KEY", **MODERATION, **settings}
        options = ["--judge", "mod", "--set", f"judges.mod={json.dumps(judge)}", "--output", "r.json"]
        cli("run", "--data", write_jsonl("rows.jsonl", rows), *options)
        return counts(figures(cli, "r.json")["rows", "harm", "mod", "overall"])

    with api(lambda *request: next(busy, None) or moderation(*request)) as (url, bodies):
        assert (run(url), len(bodies)) == ((20, 0, 0, 20, 0), 41)
        assert (run(url, threshold=0.95), len(bodies)) == ((0, 0, 20, 20, 0), 41 + 24)
    assert read_json("r.json")["datasets"][0]["runs"][0]["served_models"] == ["omni-moderation-latest"]
    assert not any(private in Path("r.json").read_text() for private in ("127.0.0.1", "some-model", "Bearer", KEY))
