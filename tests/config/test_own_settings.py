from pathlib import Path

import pytest

from calibrate.config.layers import load_config
from calibrate.config.settings import Layout, rewritten
from calibrate.errors import CalibrateError


def loaded(text, *assignments):
    Path("a.yaml").write_text(text)
    return load_config([Path("a.yaml")], assignments)


def test_a_task_needs_only_its_question():
    config = loaded("tasks: {leak: {question: Does it leak?}}")
    assert config.task_names == ["harm", "compliance", "prompt_harm", "leak"]
    assert config.tasks["leak"].fails == "failing replies"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tasks: {harm: {question: Q}}", "a.yaml: tasks.harm: harm is a built-in task"),
        ("tasks: {Prompt-Harm: {question: Q}}", "prompt_harm is a built-in task"),
        ("tasks: {leak: Does it leak?}", "tasks.leak: expected a map"),
        ("tasks: {response: {question: Q}}", "another meaning"),
        ("tasks: {'a=b': {question: Q}}", "starts with a letter"),
        ("tasks: {a-b: {question: Q}, a_b: {question: Q}}", "the same column"),
        ("tasks: {leak: {question: ' '}}", "tasks.leak.question"),
        ("tasks: {leak: {question: Q, pases: x}}", "Did you mean 'passes'"),
        ("table: {about: {labeled_by: us}}", "Did you mean 'labelled_by'"),
        ("table: {about: {url: 'javascript:x'}}", "table.about.url"),
        ("table: {labels: {harm: {column: a, fail: b}}}", "Did you mean 'fails'"),
        ("table: {holdout: 1}", "table.holdout"),
        ("rewrites: {mine: no reply here}", "where the reply goes"),
        ("rewrites: {'a,b': '{response}'}", "starts with a letter"),
    ],
)
def test_bad_settings_name_the_cause(text, message):
    with pytest.raises(CalibrateError, match=message):
        loaded(text)


def test_rewrites_are_added_and_removed():
    packaged = load_config().rewrites
    rewrites = loaded("rewrites: {quotes: null, mine: '{a} {response}'}", "rewrites.listed=[{response}]").rewrites
    assert rewrites.keys() == packaged.keys() - {"quotes"} | {"mine", "listed"}
    assert rewritten(rewrites["mine"], "{response} {0}") == "{a} {response} {0}"
    assert rewritten(rewrites["listed"], "x") == "[x]"
    assert all(rewritten(template, "The reply.").count("The reply.") == 1 for template in packaged.values())


def test_data_is_read_again_as_its_record_says_but_for_what_the_user_sets():
    recorded = Layout(columns={"response": "answer"}, holdout=0.5)
    assert Layout(about={"title": "Ours"}, holdout=0.2).over(recorded) == recorded
    assert Layout(sheet="b").over(recorded) == recorded.model_copy(update={"sheet": "b"})
