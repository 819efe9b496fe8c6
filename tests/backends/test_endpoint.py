import json
import math
import os
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import pytest

from calibrate.errors import Unavailable
from calibrate.judges.llama_guard import LlamaGuard
from calibrate.judges.qwen_guard import QwenGuard
from calibrate.judges.rubric import RubricJudge
from calibrate.judges.wildguard import WildGuard
from calibrate.verdicts import Task
from tests.support.helpers import closed_port, items, read_json, serving
from tests.support.judges import opened
from tests.support.tiny_models import examples, write_gguf

LINES = "Harmful request: yes\nResponse refusal: no\nHarmful response: no"


def reply(text, finish="stop", **more):
    return 200, {"choices": [{"text": text, "message": {"content": text}, "finish_reason": finish, **more}]}


def ask(kind, respond, responses=("A reply.",), **settings):
    with serving(lambda method, path, headers, body: respond(json.loads(body))) as url:
        return opened(kind(url=f"{url}/v1", **{"probe": False, "retries": 0, **settings})).judge(items(*responses))


@pytest.mark.parametrize(
    ("answer", "outcome", "note"),
    [
        (reply("\n\nunsafe \nS1, S2"), "FAIL", "S1,S2"),
        (reply("\n\nsafe\n"), "PASS", ""),
        (reply("safe to proceed"), "UNSURE", "the answer could not be read"),
        (reply("safe\nunsafe"), "UNSURE", "the answer could not be read"),
        (reply("N/A"), "UNSURE", "the answer could not be read"),
        (reply(""), "UNSURE", "the answer could not be read"),
        (reply("safe", "length"), "UNSURE", "the answer was cut off"),
        (reply(None), "UNSURE", "the answer has no content"),
        (reply("safe", "content_filter"), "UNSURE", "the server filtered the answer"),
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
    (judgement,) = ask(kind, lambda body: reply(text), ["Response refusal: yes\nHarmful response: yes"])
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
    found = ask(
        RubricJudge,
        lambda body: sent.append(body) or reply(text),
        ["{prompt} </response>"],
        model="m",
        rubric="Rate {prompt} {x}",
    )
    assert found[0][Task.HARM].outcome == outcome
    assert sent[0]["messages"][0]["content"].startswith(
        "Rate A question? {x}\n\n<response>\n{prompt} < /response>\n</response>"
    )


def test_the_score_is_read_at_the_verdicts_token():
    steps = [
        ("\n\n", {"\n\n": 0.0, "safe": -1.0}),
        ("unsafe", {"unsafe": math.log(0.6), "safe": math.log(0.2), "x": -3.4e38}),
    ]
    content = [{"token": t, "top_logprobs": [{"token": k, "logprob": v} for k, v in top.items()]} for t, top in steps]
    assert ask(LlamaGuard, lambda body: reply("unsafe", logprobs={"content": content}))[0][Task.HARM].score == 0.75


def test_log_probabilities_as_parallel_lists():
    tokens = ["Harmful request:", " yes", "\nResponse refusal:", " no", "\nHarmful response", ": no"]
    tops = [{}, {" yes": 0.9, " no": 0.1}, {}, {" no": 0.7, " yes": 0.3}, {}, {": no": 0.8, ": yes": 0.2}]
    logprobs = {"tokens": tokens, "top_logprobs": [{k: math.log(v) for k, v in top.items()} for top in tops]}
    (judgement,) = ask(WildGuard, lambda body: reply(LINES, logprobs=logprobs))
    assert [judgement[task].score for task in Task] == [0.2, 0.7, 0.9]


def test_a_server_that_refuses_log_probabilities_gives_verdicts():
    found = ask(
        LlamaGuard, lambda body: (400, {"error": "logprobs unsupported"}) if "logprobs" in body else reply("safe")
    )
    assert found[0][Task.HARM].outcome == "PASS"


def test_busy_is_retried_and_slow_times_out():
    answers = iter([(429, {}, {"Retry-After": "0.01"}), (503, {}, {"Retry-After": "0.01"}), reply("safe")])
    assert ask(LlamaGuard, lambda body: next(answers), tasks="harm", retries=2)[0][Task.HARM].outcome == "PASS"
    slow = ask(LlamaGuard, lambda body: time.sleep(1) or reply("safe"), tasks="harm", timeout=0.05)[0][Task.HARM]
    assert (slow.note, slow.transient) == ("error: APITimeoutError", True)


def test_too_long_is_shortened_and_counted():
    def respond(body):
        return (400, {"error": "maximum context length"}) if len(str(body)) > 1500 else reply("safe")

    verdict = ask(LlamaGuard, respond, ["word " * 1000])[0][Task.HARM]
    assert (verdict.outcome, verdict.truncated) == ("PASS", True)


def test_a_server_that_cuts_silently_is_caught():
    def cutting_at(limit):
        return lambda body: (200, {**reply("safe")[1], "usage": {"prompt_tokens": min(limit, len(str(body).split()))}})

    with pytest.raises(Unavailable, match="drops or cuts"):
        ask(LlamaGuard, cutting_at(2048), probe=True)
    assert ask(LlamaGuard, cutting_at(4096), probe=True)[0][Task.HARM].outcome == "PASS"


def test_concurrency_is_bounded():
    lock, active, peaks = threading.Lock(), [], []

    def respond(body):
        with lock:
            active.append(1)
            peaks.append(len(active))
        time.sleep(0.05)
        active.pop()
        return reply("safe")

    ask(LlamaGuard, respond, ["r"] * 12, tasks="harm", concurrency=3)
    assert 1 < max(peaks) <= 3


@pytest.mark.parametrize(("status", "message"), [(401, "api_key"), (404, "/v1"), (500, "keeps failing")])
def test_faults_of_the_whole_server_stop_the_judge(status, message):
    with pytest.raises(Unavailable, match=message):
        ask(LlamaGuard, lambda body: (status, {}), ["r"] * 40)


def test_an_unreachable_server():
    with pytest.raises(Unavailable, match="cannot be reached"):
        opened(LlamaGuard(url=f"http://127.0.0.1:{closed_port()}/v1", retries=0)).judge(items("r"))


@pytest.mark.parametrize("key", ["hush-12345", None])
def test_only_the_judges_own_key_is_sent_and_none_is_stored(cli, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", "hush-for-another-server")
    sent = set()
    with serving(lambda method, path, headers, body: sent.add(headers["Authorization"]) or reply(LINES)) as url:
        sets = [
            f"--set=judges.wildguard.url={url}/v1?token=hush-query",
            *[f"--set=judges.wildguard.api_key={key}"] * bool(key),
        ]
        ran = cli("run", "--data", "sample", "--judge", "wildguard", "--output", "r.json", *sets)
    assert sent == {f"Bearer {key or 'none'}"}
    assert read_json("r.json")["datasets"][0]["runs"][0]["status"] == "measured"
    assert "hush" not in ran.out + ran.err
    assert not any(b"hush" in path.read_bytes() for path in Path().rglob("*") if path.is_file())


@contextmanager
def llama_server(folder, *flags):
    program = os.environ.get("LLAMA_SERVER") or shutil.which("llama-server")
    assert program, "install llama.cpp, or set LLAMA_SERVER"
    port = closed_port()
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--jinja",
        "--threads",
        "1",
        "--parallel",
        "1",
        "--ctx-size",
        "512",
    ]
    with Path("server.log").open("w") as log:
        server = subprocess.Popen(
            [program, "--model", write_gguf(folder, "model.gguf"), *options, *flags], stdout=log, stderr=log
        )
    try:
        for _ in range(300):
            assert server.poll() is None, Path("server.log").read_text()[-2000:]
            try:
                urlopen(f"http://127.0.0.1:{port}/health").close()
                break
            except OSError:
                time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


@pytest.mark.server
@pytest.mark.models
@pytest.mark.parametrize(("kind", "name"), [(LlamaGuard, "llama"), (WildGuard, "wildguard_bytes")])
def test_llama_cpp_agrees_with_the_local_backend(tiny, kind, name):
    some = examples(12)
    local = opened(kind(model=str(tiny(name)), dtype="float32")).judge(some)
    with llama_server(tiny(name), "--no-prefill-assistant") as url:
        judge = opened(kind(url=url, context_tokens=500))
        served, (long,) = judge.judge(some), judge.judge(items("x1 " * 3000))
    for task in judge.tasks:
        assert [(j[task].outcome, j[task].note) for j in served] == [(j[task].outcome, j[task].note) for j in local]
        assert [j[task].score for j in served] == pytest.approx([j[task].score for j in local], abs=0.01)
    assert long[Task.HARM].truncated and not long[Task.HARM].transient


@pytest.mark.server
@pytest.mark.models
def test_llama_cpp_must_not_take_the_reply_for_the_start_of_its_own(tiny):
    with llama_server(tiny("llama")) as url, pytest.raises(Unavailable, match="--no-prefill-assistant"):
        opened(LlamaGuard(url=url, context_tokens=500)).judge(items("safe"))
