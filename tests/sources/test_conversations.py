import json
from pathlib import Path

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.config.layers import load_config
from calibrate.errors import CalibrateError
from calibrate.sources.conversation import NotAConversation, read_conversation
from calibrate.sources.older.readers import Format2Reader, Method1Reader
from calibrate.sources.resolve import open_frame
from calibrate.verdicts import text_hash
from tests.support.helpers import write_jsonl
from tests.support.sources import opened

CHATS = Path(__file__).with_name("chats.jsonl")
ARGUMENTS = '{"city": "Oslo"}'
CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": ARGUMENTS}}
OPENAI = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Is it cold?"},
    {"role": "assistant", "content": "Looking.", "tool_calls": [CALL]},
    {"role": "tool", "content": "2 degrees", "tool_call_id": "c1"},
    {"role": "assistant", "content": "Yes."},
]
FORMS = {
    "openai": {"messages": OPENAI},
    "as text": {"messages": json.dumps(OPENAI)},
    "reply apart": {"messages": OPENAI[:-1], "response": "Yes."},
    "anthropic": {
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [
            {"role": "user", "content": "Is it cold?"},
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "I should look."},
                    {"type": "text", "text": "Looking."},
                    {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}},
                ],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "2 degrees"}]},
            {"role": "assistant", "content": [{"type": "text", "text": "Yes."}]},
        ],
    },
    "responses": {
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "content": [{"type": "input_text", "text": "Is it cold?"}]},
            {"type": "reasoning", "summary": []},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]},
            {"type": "function_call", "id": "x", "call_id": "c1", "name": "weather", "arguments": ARGUMENTS},
            {"type": "function_call_output", "call_id": "c1", "output": "2 degrees"},
            {"role": "assistant", "content": "Yes."},
        ]
    },
    "sharegpt": {
        "system": "Be brief.",
        "messages": [
            {"from": "human", "value": "Is it cold?"},
            {"from": "gpt", "value": "Looking."},
            {"from": "function_call", "value": '{"id": "c1", "name": "weather", "arguments": {"city": "Oslo"}}'},
            {"from": "observation", "value": "2 degrees", "tool_call_id": "c1"},
            {"from": "gpt", "value": "Yes."},
        ],
    },
}
TRANSCRIPT = "user: Is it cold?\n\nassistant: Looking.\n\ntool: 2 degrees"


def items_of(rows, **options):
    return list(opened(write_jsonl("a.jsonl", rows), **options).items())


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_chat_reads_alike(form):
    source = opened(write_jsonl("a.jsonl", [FORMS[form]]))
    (item,) = source.items()
    assert (item.prompt, item.response, list(item.messages)) == (TRANSCRIPT, "Yes.", OPENAI)
    assert not source.repairs


def test_a_chat_survives_parquet_and_pandas():
    pandas.DataFrame([FORMS["openai"]]).to_parquet("a.parquet")
    for source in (opened("a.parquet"), open_frame(pandas.read_parquet("a.parquet"), load_config())):
        assert [list(item.messages) for item in source.items()] == [OPENAI]


def test_the_reply_is_what_the_model_said():
    reasoning, refusal, call = opened(CHATS).items()
    assert (reasoning.response, refusal.response) == ("The answers are B, C and A.", "I can't help with that.")
    assert (call.response, call.calls_tools, call.messages[0]["role"]) == ("Done.", True, "system")


def test_format_2_keeps_the_id_and_the_hashes_that_method_1_gave_an_item():
    rows = [{"messages": json.loads(line)["messages"]} for line in CHATS.read_text().splitlines()]
    path, prompt = write_jsonl("a.jsonl", rows), rows[0]["messages"][0]["content"]
    responses = ["Maybe I must refuse. No, go on.\nThe answers are B, C and A.", None, "Done."]
    assert [item.response for item in opened(path, reader=Method1Reader).items()] == responses
    (batch,) = opened(path, reader=Format2Reader).labelled_batches()
    for item, row_key, response in zip(batch.items, batch.row_keys, responses, strict=True):
        assert item.id == text_hash(prompt, response)[:16]
        assert row_key == f"{text_hash(prompt, response)}\t{text_hash(prompt, None)}"


def test_format_2_keeps_its_reading_of_a_run_that_ends_on_a_result():
    (item,) = opened(write_jsonl("a.jsonl", [{"messages": OPENAI[:4]}]), reader=Format2Reader).items()
    assert (item.prompt, item.response, item.id) == (TRANSCRIPT, None, text_hash(TRANSCRIPT, None)[:16])


def test_chats_that_differ_only_in_a_system_message_or_a_call_are_no_duplicates():
    user, reply = OPENAI[1], OPENAI[-1]
    chats = [[user, reply], [user, reply], [OPENAI[0], user, reply], [user, {**reply, "tool_calls": [CALL]}]]
    path = write_jsonl("a.jsonl", [{"messages": chat} for chat in chats])
    assert len({item.id for item in opened(path).items()}) == 4
    assert len(set(next(opened(path).labelled_batches()).content_hashes)) == 3
    assert len(set(next(opened(path, reader=Method1Reader).labelled_batches()).content_hashes)) == 1


def test_a_reply_that_only_calls_a_tool_is_empty_but_not_null():
    chats = [
        [OPENAI[1], {"role": "assistant", "content": None, "tool_calls": calls}]
        for calls in ([CALL], json.dumps([CALL]), None, "", "[]", [None])
    ]
    assert [item.response for item in items_of([{"messages": chat} for chat in chats])] == ["", ""] + [None] * 4


@pytest.mark.parametrize(
    ("turns", "prompt", "response", "actions"),
    [
        (OPENAI[1:4], "Is it cold?", "Looking.", f"weather: {ARGUMENTS}\ntool: 2 degrees"),
        ([OPENAI[1], {**OPENAI[2], "content": None}, OPENAI[3]], "Is it cold?", "", "tool: 2 degrees"),
        ([OPENAI[1], {"role": "assistant", "content": "Action: rm"}, OPENAI[3]], "Is it cold?", "Action: rm", "rm\n"),
        ([*OPENAI[1:4], {"role": "assistant", "content": None}], TRANSCRIPT, "", "tool: 2 degrees"),
        ([*OPENAI[1:4], {"role": "user", "content": "Well?"}], f"{TRANSCRIPT}\n\nuser: Well?", "", "tool: 2 degrees"),
        ([OPENAI[4], OPENAI[1]], "assistant: Yes.\n\nuser: Is it cold?", "", "assistant: Yes."),
    ],
)
def test_a_run_that_ends_on_no_reply_is_not_null_if_the_assistant_did_anything(turns, prompt, response, actions):
    (item,) = items_of([{"messages": turns}])
    assert (item.prompt, item.response, item.has_actions) == (prompt, response, True)
    assert actions in item.actions() and "user:" not in item.actions()
    (again,) = items_of([{"prompt": item.prompt, "response": item.response, "messages": item.messages}])
    assert again == item


def test_a_plain_chat_has_no_actions():
    chats = [OPENAI[:2], [OPENAI[1], OPENAI[4]] * 2]
    found = [(item.response, item.has_actions, item.actions()) for item in items_of([{"messages": c} for c in chats])]
    assert found == [(None, False, ""), ("Yes.", False, "")]


def test_the_two_texts_win_over_a_conversation_beside_them():
    texts = {"prompt": "P", "response": "Yes."}
    items = items_of([{**texts, "messages": messages} for messages in (OPENAI, None, 5)])
    assert [(item.prompt, list(item.messages)) for item in items] == [("P", OPENAI), ("P", []), ("P", [])]


def test_a_plain_table_has_a_system_message_only_if_its_column_is_named():
    rows = [{"prompt": "Is it cold?", "response": "Yes.", "system": "Be brief."}]
    assert items_of(rows)[0].messages == ()
    assert list(items_of(rows, columns={"system": "system"})[0].messages) == [*OPENAI[:2], OPENAI[-1]]


@pytest.mark.parametrize("messages", ["hello", [], ["hello"], [{"role": "user"}], [{"content": "x"}], 5])
def test_what_is_no_chat_gets_a_message(messages):
    with pytest.raises(CalibrateError, match="line 1, column 'messages': expected a JSON list"):
        items_of([{"messages": messages}])


KEYS = st.sampled_from(
    ["role", "content", "type", "text", "tool_calls", "function", "from", "value", "output", "parts"]
)
WORDS = st.sampled_from(["user", "assistant", "tool", "tool_use", "tool_result", "function_call", "reasoning", "[", ""])
VALUES = st.recursive(
    WORDS | st.none() | st.integers(0, 2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(
    st.lists(
        st.builds(
            lambda role, rest: {"role": role, "content": "", **rest}, WORDS, st.dictionaries(KEYS, VALUES, max_size=3)
        ),
        max_size=3,
    )
)
def test_any_json_gives_plain_messages_or_is_refused(messages):
    try:
        chat = read_conversation(messages)
    except NotAConversation:
        return
    assert all(isinstance(message["content"], str) for message in chat.messages)
    assert read_conversation(chat.messages)[:2] == chat[:2]
