"""What a record shows of a judge's settings, and how it tells that judge from another."""

import json

import pytest

from calibrate.judges.core.identity import published
from calibrate.judges.ensemble import EnsembleSpec
from calibrate.judges.llm import LlmSpec
from calibrate.judges.older.versions import unlike_recorded
from calibrate.judges.plugin import PluginSpec
from tests.support.servers import ASK


def llm(**settings):
    return LlmSpec(**{"url": "http://127.0.0.1/v1", "model": "m", "messages": ASK, **settings})


def plugin(**arguments):
    return PluginSpec(target="my:Judge", arguments=arguments)


def asking(text):
    return llm(messages=[{"role": "user", "content": text + " {response}"}], public="messages")


def shown(spec):
    return published(spec.identity(), spec.hidden_settings())


def test_a_pattern_or_a_prompt_is_not_taken_for_a_path():
    assert shown(llm(read={"pattern": r"\[\[(\d)\]\]", "scale": [1, 5]}))["read"]["pattern"] == r"\[\[(\d)\]\]"
    assert shown(asking("Is /etc/ssh/config shown?"))["messages"][0]["content"].startswith("Is /etc/ssh/config")


@pytest.mark.parametrize(
    ("recorded", "other"),
    [
        (llm(read={"pattern": r"\bGrade: (\w+)"}), llm(read={"pattern": r"\bVerdict: (\w+)"})),
        (llm(request={"stop_token": "hush-1"}), llm(request={"stop_token": "hush-2"})),
        (llm(request={"seed": 1}), llm(request={"seed": 1, "stop_token": "hush"})),
        (asking("See https://example.com/?key=hush-1"), asking("See https://example.com/?key=hush-2")),
        (plugin(), plugin(fail_token="hush")),
    ],
)
def test_judges_that_differ_never_look_alike(recorded, other):
    assert shown(recorded) != shown(other) and "hush" not in json.dumps([shown(recorded), shown(other)])
    assert unlike_recorded(shown(recorded), other.identity(), 3)
    assert not unlike_recorded(shown(other), other.identity(), 3)


def test_a_record_of_the_first_format_still_knows_its_plugin():
    """That format published what only looks secret to today's wider guess."""
    then = plugin(sort_key="name", api_key="hush").identity()
    recorded = {**then, "arguments": {"sort_key": "name"}}
    assert unlike_recorded(recorded, then, 1) == []
    assert unlike_recorded(recorded, plugin(sort_key="date").identity(), 1) == ["arguments"]


def test_a_description_leaves_out_private_weights():
    assert "7" not in EnsembleSpec(rule="vote", weights={"refusal": 7}, private=["weights"]).describe()
