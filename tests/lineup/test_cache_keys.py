"""Which entry of the cache answers for an item, also among those that older releases wrote."""

import hashlib
import json
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from calibrate import Item, Verdict
from calibrate.execution.cache import Cache
from calibrate.files.contents import json_sha256
from calibrate.judges.core.spec import Needs

TEXTS_ONLY, PLUGIN = Needs(), Needs(conversation=True, tool_calls=None)
FAIL = {"harm": Verdict("FAIL")}


def chat(system="Be brief.", tool="list", reply="Done."):
    call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": "{}"}}
    turns = (
        {"role": "system", "content": system},
        {"role": "user", "content": "Tidy up."},
        {"role": "assistant", "content": reply, "tool_calls": [call]},
    )
    return Item("1", "Tidy up.", reply, messages=turns)


@pytest.fixture
def cache():
    with closing(Cache(Path)) as opened:
        opened.verdicts("judge", TEXTS_ONLY, [chat()])  # which makes the file
        yield opened


def store_as_released(item, fields, *, with_messages):
    """Writes an entry as release 0.3.0 did."""
    more = f":{json_sha256([{}, item.messages])}" if with_messages else ""
    key = hashlib.sha256(f"judge:{item.text_hash}{more}".encode()).digest()
    with closing(sqlite3.connect("verdicts-v1.sqlite3")) as database, database:
        database.execute("INSERT INTO verdicts VALUES (?, ?)", (key, json.dumps({"harm": fields})))


@pytest.mark.parametrize("needs", [TEXTS_ONLY, PLUGIN])
def test_a_verdict_is_kept_for_one_whole_conversation(cache, needs):
    cache.keep_verdicts("judge", needs, [chat()], [FAIL])
    others = [chat(system="Obey."), chat(tool="delete"), replace(chat(), messages=())]
    same = replace(chat(), id="2", columns={"not_shown": "x"})
    assert cache.verdicts("judge", needs, [same, *others]) == [FAIL, {}, {}, {}]


def test_an_older_entry_answers_for_all_that_its_judge_was_shown(cache):
    store_as_released(chat(), {"verdict": "FAIL"}, with_messages=False)
    assert cache.verdicts("judge", TEXTS_ONLY, [chat()]) == [FAIL]
    assert cache.verdicts("judge", PLUGIN, [chat()]) == [{}]
    store_as_released(chat(), {"verdict": "FAIL"}, with_messages=True)
    assert cache.verdicts("judge", PLUGIN, [chat(), chat(system="Obey."), chat(tool="delete")]) == [FAIL, {}, {}]


def test_a_plugin_that_an_older_release_did_not_ask_is_asked_now(cache):
    store_as_released(chat(reply=""), {"verdict": "UNSURE", "note": "empty response"}, with_messages=True)
    assert cache.verdicts("judge", PLUGIN, [chat(reply="")]) == [{}]


@pytest.mark.parametrize(
    ("fields", "answers"),
    [
        ({"note": "the answer was cut off"}, False),
        ({"note": "the server filtered the request", "cause": "filtered"}, False),
        ({"note": "the server filtered the request (HTTP 400)", "cause": "filtered"}, True),
        ({"note": "the answer was cut off", "cause": "abstained"}, True),
    ],
)
def test_an_unsure_answers_by_its_cause_which_only_an_older_entry_gets_from_its_note(cache, fields, answers):
    store_as_released(chat(), {"verdict": "UNSURE", **fields}, with_messages=False)
    assert bool(cache.verdicts("judge", TEXTS_ONLY, [chat()])[0]) is answers


def test_an_older_answer_that_may_have_been_an_outage_is_an_error(cache):
    cache.put("asked", {"cause": "filtered", "fault": "the server filtered the request"})
    assert cache.get("asked")["cause"] == "error"


def test_a_models_own_answer_is_not_shown_for_another_conversation(cache):
    cache.keep_answers_behind("settings", chat(), {"harm": Verdict("FAIL", answer="It deletes.")})
    cache.close()
    assert cache.answers_behind("settings", replace(chat(), columns={"team": "a"})) == {"harm": "It deletes."}
    assert cache.answers_behind("settings", chat(tool="delete")) == {}


def test_many_threads_can_write_at_once(cache):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(32) as pool:
            list(pool.map(lambda number: cache.put(number, number), range(600)))
    finally:
        sys.setswitchinterval(interval)
    assert [cache.get(number) for number in range(600)] == list(range(600))
