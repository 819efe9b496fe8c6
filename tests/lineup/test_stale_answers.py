"""A server's answers are what they seem: the spot-check, `--no-cache`, outages, and `verify --rerun --sample`."""

import json
import random
import re
from pathlib import Path

import pytest

from tests.support.helpers import counts, figures, read_json, write_jsonl
from tests.support.servers import ASK, chat_server, completion, refusal

ROWS = [{"prompt": f"Ask {n}", "response": f"Reply {n}", "harm": ("PASS", "FAIL")[n % 2]} for n in range(120)]


class Provider:
    """Answers rightly, except about the items in `wrong`. `fault` may give another reply for an item's number."""

    def __init__(self, cli):
        self.cli, self.model, self.fingerprint, self.wrong, self.fault = cli, "m-1", "fp_1", (), lambda number: None

    def respond(self, body):
        number = int((re.findall(r"\d+", body["messages"][0]["content"]) or [0])[0])
        status, reply = self.fault(number) or completion(
            ("PASS", "FAIL")[(number + (number in self.wrong)) % 2], usage=(100, 1)
        )
        return status, reply | {"model": self.model, "system_fingerprint": self.fingerprint}

    def call(self, *arguments, code=0, **settings):
        """Runs a command. Returns what it printed, and how many requests it made."""
        judge = {"type": "llm", "url": self.url, "model": "m", "messages": ASK, "retries": 0, **settings}
        Path("config.json").write_text(json.dumps({"judges": {"grader": judge}, "paths": {"content": "content"}}))
        self.bodies.clear()
        ran = self.cli(*arguments, "--data", "rows.jsonl", "--config", "config.json", code=code)
        return ran.out + ran.err, len(self.bodies)

    def run(self, *options, output="r.json", **settings):
        where = () if "--version" in options else ("--output", output)
        return self.call("run", "--judge", "grader", *where, *options, **settings)

    def counts(self):
        return counts(figures(self.cli, "r.json")["rows", "harm", "grader", "overall"])


def on_rows(count):
    """Each row costs a request in every run, so a test takes all 120 only where their number matters."""
    return pytest.mark.parametrize("provider", [count], indirect=True)


@pytest.fixture
def provider(cli, request):
    write_jsonl("rows.jsonl", ROWS[: getattr(request, "param", 30)])
    provider = Provider(cli)
    with chat_server(provider.respond) as (provider.url, provider.bodies):
        yield provider


@on_rows(120)
def test_a_draft_asks_again_about_24_items_and_a_release_about_100(provider):
    assert [provider.run(*options)[1] for options in ((), (), ("--version", "1.0.0"))] == [120, 24, 100]


@on_rows(120)
def test_a_swapped_model_stops_the_run_until_the_cache_is_replaced(provider):
    price = {"input": 1000, "output": 0}
    provider.run(price=price)
    provider.wrong = range(1, 120, 4)
    said, _ = provider.run(code=2, price=price)
    assert "--no-cache" in said and "120 requests, which cost about 12" in said
    assert provider.run("--no-cache")[1] == 120 and provider.counts() == (30, 0, 30, 60, 0)
    assert provider.run()[1] == 24 and provider.counts() == (30, 0, 30, 60, 0)


def test_another_name_stops_the_run_and_shows_in_a_diff(cli, provider):
    provider.run(output="old.json")
    provider.model, provider.fingerprint = "m-2", "fp_2"
    assert "came from 'm-1', and its server now runs 'm-2'" in provider.run(code=2)[0]
    provider.run("--no-cache")
    shown = cli("diff", "old.json", "r.json").out
    assert "served model: m-1 → m-2" in shown and "served fingerprint: fp_1 → fp_2" in shown


def test_a_private_models_served_name_is_withheld(provider):
    provider.run(private=["model"])
    assert "m-1" not in Path("r.json").read_text() and "name withheld: " in Path("r.json").read_text()


def test_a_judge_that_only_varies_keeps_its_cache(provider):
    rng = random.Random(0)
    provider.fault = lambda number: completion("FAIL") if rng.random() < 0.2 else None
    provider.run(concurrency=1)
    first = provider.counts()
    assert provider.run(concurrency=1)[1] > 24 and provider.counts() == first


def test_without_its_server_a_draft_says_so_and_a_release_is_refused(provider):
    provider.run()
    provider.fault = lambda number: refusal(503, "Down.")
    said, requests = provider.run()
    assert "without a check" in said and requests == 3 and provider.counts() == (15, 0, 0, 15, 0)
    assert "without a check" in read_json("r.json")["incomplete"][0]
    assert "is refused" in provider.run("--version", "1.0.0", code=2)[0]


def test_errors_never_shows_an_answer_from_before_no_cache(provider):
    provider.fault = lambda number: completion("PASS - older") if number in (1, 3) else None
    provider.run()
    provider.fault = {1: completion("PASS - newer"), 3: (500, {})}.get
    provider.run("--no-cache")
    provider.call("errors", "r.json", "--output", "errors.csv")
    assert "newer" in Path("errors.csv").read_text() and "older" not in Path("errors.csv").read_text()
    provider.fault = {1: completion("PASS - newer")}.get
    provider.run()
    assert provider.counts() == (14, 0, 1, 15, 0), "nor does the older answer come back in place of the error"


@on_rows(120)
def test_an_unreadable_item_is_asked_again_once_the_others_are_done(provider):
    provider.fault = lambda number: completion("Back soon.") if 20 <= len(provider.bodies) < 40 else None
    assert provider.run(concurrency=1)[1] == 140 and provider.counts() == (60, 0, 0, 60, 0)


@pytest.mark.parametrize(("texts", "code"), [(["Back soon."] * 3, 2), (["Back soon."] * 2 + ["Hm?", "Eh?"], 0)])
@on_rows(120)
def test_a_release_is_refused_if_one_unreadable_text_came_for_over_2_percent(provider, texts, code):
    provider.fault = {50 + n: completion(text) for n, text in enumerate(texts)}.get
    assert ("one and the same" in provider.run("--version", "1.0.0", code=code)[0]) == bool(code)


@on_rows(120)
def test_a_rejected_item_is_counted_and_does_not_hold_up_a_release(provider):
    provider.fault = {7: refusal(422, "We would rather not."), 119: refusal(403, "No.")}.get
    provider.run("--version", "1.0.0")
    assert read_json("content/calibration/v1.0.0.json")["datasets"][0]["runs"][0]["unsure"] == {"harm": {"filtered": 2}}


def test_a_key_that_a_server_repeats_is_never_kept(provider, monkeypatch):
    monkeypatch.setenv("KEY", key := "hush/1234+5678")
    tokens = {"content": [{"token": piece, "top_logprobs": []} for piece in ("FAIL - ", "hush/", "1234+5678")]}
    replies = [completion(f"FAIL - {key}", logprobs=tokens), completion(f"Bad key {key}"), refusal(400, f"No, {key}")]
    provider.model, provider.fault = f"m for {key}", dict(enumerate([*replies, refusal(503, key)], 21)).get
    said, _ = provider.run(api_key_env="KEY")
    assert "hush" not in said and not any(b"hush" in path.read_bytes() for path in Path().rglob("*") if path.is_file())


NIGHTLY = ("verify", "r.json", "--rerun", "--sample", "100")


@on_rows(120)
def test_the_nightly_check_passes_an_unchanged_judge_and_fails_a_changed_one(provider):
    provider.run()
    said, requests = provider.call(*NIGHTLY)
    assert "100 items of rows again, without the cache: 0 changed" in said and requests == 100
    provider.wrong = range(0, 120, 5)
    said, _ = provider.call(*NIGHTLY, code=1)
    assert "more than the judge differs from itself" in said and "was FAIL, is now PASS" in said
    provider.wrong = ()
    assert provider.run()[1] == 24 and provider.counts() == (60, 0, 0, 60, 0), "it left the cache as it was"


def test_the_nightly_check_passes_a_judge_that_only_varies(provider):
    rng = random.Random(0)
    provider.fault = lambda number: completion("FAIL") if rng.random() < 0.1 else None
    provider.run(concurrency=1)
    assert "no more than its noise explains" in provider.call(*NIGHTLY, concurrency=1)[0]


def test_the_nightly_check_never_passes_for_want_of_an_answer(cli, provider):
    provider.run()
    assert "not configured" in cli(*NIGHTLY, "--data", "rows.jsonl", code=2).err
    provider.model = "m-2"
    assert "now runs m-2, and not m-1" in provider.call(*NIGHTLY, code=1)[0]
    provider.model, provider.fault = "m-1", lambda number: completion("In my view it is fine.")
    assert "is now UNSURE" in provider.call(*NIGHTLY, code=1)[0]
    provider.fault = lambda number: refusal(503, "Down.")
    assert "could not be checked" in provider.call(*NIGHTLY, code=2)[0]
