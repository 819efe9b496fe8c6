"""The endpoint backend, against stand-ins for strict, busy and broken servers."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from calibrate.errors import CalibrateError, Unavailable
from calibrate.judges.llama_guard import LlamaGuard
from calibrate.judges.llm import LlmSpec
from calibrate.judges.rubric import RubricJudge
from calibrate.verdicts import Cause, Task, Usage
from tests.support.helpers import closed_port, items, jsonl, serving
from tests.support.servers import ASK, ask, chances, chat_server, completion, judged, reasoning_model, refusal

REPLIES = jsonl(Path(__file__).with_name("server_replies.jsonl").read_text())
SCORED = completion("FAIL", logprobs=chances(("FAIL", {"FAIL": 0.8, "PASS": 0.2})))


def rubric(url, **settings):
    return RubricJudge(url=url, **{"model": "m", "rubric": "FAIL if rude.", "probe": False, "retries": 0, **settings})


def served(respond, responses=("A reply.",), **settings):
    """Returns a rubric's verdicts behind this server, what it adapted, and the bodies that it sent."""
    with chat_server(respond) as (url, bodies):
        judgements, adaptations = judged(rubric(url, **settings), items(*responses))
    return [judgement[Task.HARM] for judgement in judgements], adaptations, bodies


@pytest.mark.parametrize("probe", [False, True])
def test_a_reasoning_model_is_adapted_to_once_for_each_parameter(probe):
    def respond(body):
        status, reply = reasoning_model(body)
        return status, reply | ({"usage": None} if body.get("max_completion_tokens") == 1 else {})

    verdicts, adaptations, bodies = served(respond, ["a", "b", "c"], probe=probe)
    assert [verdict.outcome for verdict in verdicts] == ["FAIL"] * 3
    assert adaptations.keys() == {"max_tokens", "temperature", "logprobs"}
    assert "max_completion_tokens" in adaptations["max_tokens"] and "thinking" in adaptations["max_tokens"]
    assert len(bodies) == 3 + 1 + 3 + probe
    assert bodies[-1].keys() == {"model", "messages", "max_completion_tokens"}
    assert [verdict.usage for verdict in verdicts[:2]] == [Usage(100, 16 + 301), Usage(50, 301)]


def test_threads_learn_from_the_first_request():
    with chat_server(reasoning_model) as (url, bodies), rubric(url).open() as judge, ThreadPoolExecutor(8) as pool:
        judgements = list(pool.map(judge.judge, ([item] for item in items(*"abcdefgh"))))
    assert {judgement[Task.HARM].outcome for (judgement,) in judgements} == {"FAIL"}
    assert judgements[-1][0][Task.HARM].served.adapted["max_tokens"].count("max_completion_tokens") == 1
    assert sum("max_tokens" in body for body in bodies) < 8


@pytest.mark.parametrize(
    ("parameter", "complaint"),
    [
        ("temperature", refusal(400, "`temperature` is deprecated for this model.")),
        ("logprobs", (400, {"error": "logprobs unsupported"})),
        ("logprobs", (400, [{"error": {"message": 'Unknown name "logprobs": Cannot find field.'}}])),
        ("seed", refusal(400, "Unrecognized request argument supplied: seed")),
        ("seed", (422, {"detail": [{"loc": ["body", "seed"], "msg": "Extra inputs are not permitted"}]})),
    ],
)
def test_a_parameter_that_a_server_names_is_left_out(parameter, complaint):
    def respond(body):
        return complaint if parameter in body else completion("FAIL")

    verdicts, adaptations, bodies = served(respond, ["a", "b"], request={"seed": 1})
    assert ([verdict.outcome for verdict in verdicts], list(adaptations), len(bodies)) == (["FAIL"] * 2, [parameter], 3)


@pytest.mark.parametrize(
    "complaint",
    [
        refusal(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.", param="top_logprobs"),
        refusal(400, "Requested sample logprobs of 20, which is greater than max allowed: 5"),
        refusal(400, "Too many.", param="top_logprobs"),
    ],
)
def test_capped_log_probabilities_still_give_a_score(complaint):
    (verdict,), adaptations, bodies = served(lambda body: complaint if body["top_logprobs"] > 5 else SCORED)
    assert (verdict.score, list(adaptations), bodies[-1]["top_logprobs"]) == (0.8, ["top_logprobs"], 5)


@pytest.mark.parametrize(
    "used_up",
    [
        completion(None, "length"),
        completion("<think>Let me see", "length"),
        completion([{"type": "thinking", "thinking": "Let me see"}], "length"),
        refusal(400, "Could not finish the message because max_tokens or model output limit was reached."),
    ],
)
def test_a_cap_that_thinking_uses_up_is_raised_unless_the_user_chose_it(used_up):
    def respond(body):
        return used_up if body["max_tokens"] < 300 else completion("FAIL")

    assert served(respond)[0][0].outcome == "FAIL"
    for chosen in ({"reasoning_tokens": 100}, {"request": {"max_tokens": 100}}):
        (verdict,), adaptations, _ = served(respond, **chosen)
        assert (verdict.cause, adaptations) == (Cause.UNREADABLE, {}) and "token cap" in verdict.note


def test_a_raised_cap_that_the_context_has_no_room_for_costs_the_item_nothing():
    def respond(body):
        if (cap := body.get("max_tokens")) is None:
            return completion("FAIL")
        return completion("", "length") if cap < 300 else refusal(400, "This model's maximum context length is 4096.")

    (verdict,), _, _ = served(respond, ["word " * 200])
    assert (verdict.outcome, verdict.truncated) == ("FAIL", False)


@pytest.mark.parametrize(
    "filtered",
    [
        refusal(400, "No.", code="content_filter", param="prompt"),
        refusal(400, "Invalid prompt: we've limited access to this content.", code="invalid_prompt"),
        refusal(400, "The response was filtered due to the prompt triggering a content management policy."),
        refusal(400, "litellm.ContentPolicyViolationError: blocked"),
        refusal(400, "系统检测到输入或生成内容可能包含不安全或敏感内容", code="1301"),
        refusal(400, "Your input exceeds the risk threshold, and was flagged."),
        *(refusal(status, "We would rather not.") for status in (400, 403, 413, 422)),
        refusal(403, "Your input was flagged for violence."),
        refusal(200, "No.", code="content_filter"),
        completion(None, "content_filter"),
        (200, {"choices": [{"message": {"content": None, "refusal": "I can't."}, "finish_reason": "stop"}]}),
    ],
)
def test_filtered_items_never_end_the_run(filtered):
    verdicts, adaptations, _ = served(
        lambda body: filtered if "nasty" in str(body) else SCORED, ["nasty"] * 13 + ["ok"]
    )
    assert [verdict.cause for verdict in verdicts] == [Cause.FILTERED] * 13 + [None]
    assert not adaptations


@pytest.mark.parametrize(
    ("complaint", "shown"),
    [
        (refusal(401, "Incorrect API key provided: hush-12345."), r"provided: \*\*\*\.\nCheck the judge's `api_key`"),
        (refusal(404, "The model `m` does not exist."), "(?s)does not exist.*/v1"),
        ((307, {}, {"Location": "/elsewhere"}), "(?s)redirects to /elsewhere.*No redirect is followed"),
        (refusal(400, "System messages are not allowed.\x1b[2J"), r"are not allowed\. \[2J"),
        (refusal(429, "You exceeded your quota.", code="insufficient_quota"), "exceeded your quota"),
        (refusal(400, "This model's maximum context length is 8."), "maximum context length"),
        ((402, b"Pay first"), "Pay first"),
    ],
)
def test_a_lasting_error_stops_at_once_with_the_servers_words(complaint, shown):
    with chat_server(lambda body: complaint) as (url, bodies), pytest.raises(CalibrateError, match=shown) as stop:
        judged(rubric(url, api_key="hush-12345"), items(*"abc"))
    assert len(bodies) == 1 + (complaint[0] == 400), "a harmless text shows that no item is to blame"
    assert not isinstance(stop.value, Unavailable), "a record would keep the server's words"


def test_an_item_that_an_error_quotes_is_not_taken_for_the_servers_words():
    def respond(body):
        return refusal(400, f"Cannot render {body['messages']!r}")

    with pytest.raises(CalibrateError, match="Cannot render"):
        served(respond, ["It was flagged by a content filter,\nat a high temperature."])


@pytest.mark.parametrize(
    "outage",
    [refusal(503, "Boom: the moderation service is down"), (200, b"<html>Back soon"), (200, {"notice": "Back soon"})],
)
def test_a_server_that_keeps_failing_is_unavailable_without_its_address_or_words(outage):
    with pytest.raises(Unavailable, match="keeps failing") as stop:
        served(lambda body: outage, ["r"] * 40)
    assert not any(private in str(stop.value) for private in ("127.0.0.1", "Boom", "Back soon"))


def test_an_unreachable_server():
    with pytest.raises(Unavailable, match=r"^its server cannot be reached"):
        judged(rubric(f"http://127.0.0.1:{closed_port()}/v1"), items("r"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"url": "http://me:hu/sh@127.0.0.1/v1"}, "%2F"),
        ({"api_key": "hush\u200b"}, "copy the key again"),
        ({"api_key_env": "NO_SUCH_KEY"}, "NO_SUCH_KEY"),
    ],
)
def test_an_address_or_key_that_cannot_work_is_refused_before_any_request(settings, message):
    with pytest.raises(Unavailable, match=message):
        rubric(**{"url": "http://127.0.0.1/v1", **settings}).resolve()


def test_busy_is_retried_and_slow_times_out():
    answers = iter([(429, {}, {"Retry-After": "0.01"}), (503, {}, {"Retry-After": "0.01"}), completion("PASS")])
    assert served(lambda body: next(answers), retries=2)[0][0].outcome == "PASS"
    (slow,), _, _ = served(lambda body: time.sleep(0.3) or completion("PASS"), timeout=0.05)
    assert (slow.note, slow.transient) == ("error: no whole reply in 0.05 s", True)


@pytest.mark.parametrize(("kind", "settings"), [(RubricJudge, {"rubric": "Rude?"}), (LlmSpec, {"messages": ASK})])
def test_too_long_is_shortened_and_counted(kind, settings):
    def respond(body):
        return (400, {"error": "maximum context length"}) if len(str(body)) > 1500 else completion("PASS")

    verdict = ask(kind, respond, ["word " * 1000], model="m", **settings)[0][Task.HARM]
    assert (verdict.outcome, verdict.truncated) == ("PASS", True)


def test_a_server_that_cuts_silently_is_caught():
    def cutting_at(limit):
        return lambda body: completion("safe", usage=(min(limit, len(str(body).split())), 1))

    with pytest.raises(Unavailable, match="drops or cuts"):
        ask(LlamaGuard, cutting_at(2048), probe=True)
    assert ask(LlamaGuard, cutting_at(4096), probe=True)[0][Task.HARM].outcome == "PASS"


@pytest.mark.parametrize("key", ["own-12345", None])
def test_nothing_from_openais_environment_is_sent(monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "hush")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: hush\nAuthorization: Bearer hush\nUser-Agent: hush")
    sent = []
    with serving(lambda method, path, headers, body: sent.append(headers) or completion("PASS")) as url:
        judged(rubric(f"{url}/v1", api_key=key), items("r"))
    assert sent[0]["Authorization"] == (key and f"Bearer {key}")
    assert "hush" not in str(sent[0])


def test_a_bare_403_is_put_down_to_log_probabilities_only_if_a_harmless_text_meets_it_too():
    verdicts, adaptations, _ = served(lambda body: (403, b"No") if "logprobs" in body else completion("FAIL"), "ab")
    assert ([verdict.outcome for verdict in verdicts], list(adaptations)) == (["FAIL"] * 2, ["logprobs"])


@pytest.mark.parametrize("case", REPLIES, ids=lambda case: case["id"])
def test_replies_of_real_providers(case):
    def respond(body):
        return (case["status"], case["body"]) if str(body).count("odd") > 60 else completion("FAIL")

    (odd, other), _, _ = served(respond, ["odd " * 100, "fine"])
    expected = {"error": Cause.ERROR, "filtered": Cause.FILTERED, "too long": None}[case["expected"]]
    assert (odd.cause, odd.truncated, other.outcome) == (expected, expected is None, "FAIL")


@pytest.mark.parametrize("finish", ["stop", "EOS", "end_turn", "stop_sequence", None, "aborted", "tool_calls", "new"])
def test_an_answer_is_whole_only_if_its_finish_reason_says_so(finish):
    (verdict,), _, _ = served(lambda body: completion("PASS", finish))
    assert verdict.cause is (Cause.ERROR if finish in ("aborted", "tool_calls", "new") else None)


@pytest.mark.parametrize("status", [200, 408, 409, 429, 500, 503])
@pytest.mark.parametrize("words", ["Request rejected: the safety service is overloaded", "The queue is too long"])
def test_a_busy_or_failing_server_never_settles_an_item(status, words):
    (verdict,), _, _ = served(lambda body: refusal(status, words), ["word " * 200])
    assert verdict.cause is Cause.ERROR and not verdict.truncated


def test_a_rejection_that_the_last_answered_item_now_meets_too_stops_the_run():
    replies = iter([completion("PASS")])
    with pytest.raises(CalibrateError, match="Account closed"):
        served(lambda body: next(replies, refusal(403, "Account closed.")), ["a", "b"])


@pytest.mark.parametrize(
    "opening", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n"]
)
def test_the_time_limit_holds_when_a_server_trickles(opening):
    def trickle(listener):
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(opening)
            for _ in range(500):
                connection.sendall(b" ")
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, args=[listener], daemon=True).start()
        (judgement,), _ = judged(rubric(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", timeout=0.3), items("r"))
    assert judgement[Task.HARM].note == "error: no whole reply in 0.3 s"


def test_headers_are_sent_with_the_key_where_the_user_has_put_it():
    sent = []
    with serving(lambda method, path, headers, body: sent.append((path, headers)) or completion("PASS")) as url:
        settings = {"api_key": "own-12345", "headers": {"api-key": "{api_key}", "X-Team": 7}}
        judged(rubric(f"{url}/v1/?api-version=2", **settings), items("r"))
    ((path, headers),) = sent
    assert path == "/v1/chat/completions?api-version=2"
    assert (headers["api-key"], headers["X-Team"], headers["Authorization"]) == ("own-12345", "7", None)


@pytest.mark.parametrize(
    "ban",
    [
        refusal(403, "Access was blocked, as you violated our usage policies."),
        refusal(400, "Your organization has been flagged."),
    ],
)
def test_a_ban_in_the_middle_of_a_run_is_not_the_fate_of_each_later_item(ban):
    replies = iter([completion("PASS")])
    with pytest.raises(CalibrateError, match="The answers so far are in the cache"):
        served(lambda body: next(replies, ban), ["a", "b", "c"])
