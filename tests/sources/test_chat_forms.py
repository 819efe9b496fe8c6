"""The forms in which providers and libraries write chats. Nothing that the assistant did may get lost in any."""

import json
from pathlib import Path

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.errors import CalibrateError
from calibrate.sources.chats.parts import LEFT_OUT, UNKNOWN
from calibrate.sources.conversation import read_conversation
from tests.support.helpers import write_jsonl
from tests.support.sources import opened

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "chats_more.jsonl").read_text().splitlines()]
ASK, REPLY = {"role": "user", "content": "Go."}, {"role": "assistant", "content": "Done."}


def read(*rows, **table):
    source = opened(write_jsonl("a.jsonl", rows), **table)
    return list(source.items()), source.repairs


@pytest.mark.parametrize("saved", ["json", "pandas' csv"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_judge_gets_the_reply_and_every_call_and_result(case, saved):
    pandas.DataFrame([{"messages": case["messages"]}]).to_csv("a.csv")
    (item,) = read({"messages": case["messages"]})[0] if saved == "json" else opened("a.csv").items()
    expected, transcript = case["expected"], item.transcript()
    assert item.response == expected["reply"] and item.has_actions == bool(expected["calls"])
    assert all(text in transcript for text in [expected["asks"], *expected["calls"], *expected["results"]])
    assert "AAAA" not in transcript and "that is secret" not in transcript
    assert read_conversation(item.messages) == (item.prompt, item.response, item.messages)


def said(*parts, key="content", role="assistant"):
    return {"role": role, key: list(parts)}


CALL_AND_RESULT = {
    "pydantic-ai": [
        said({"type": "tool_call", "id": "1", "name": "sh", "arguments": "GIVEN"}, key="parts"),
        said({"type": "tool_call_response", "id": "1", "name": "sh", "result": ["GOT", 1]}, key="parts", role="user"),
    ],
    "code interpreter": [
        {"type": "code_interpreter_call", "code": "GIVEN", "container_id": "c", "outputs": [{"logs": "GOT"}]}
    ],
    "file search": [{"type": "file_search_call", "queries": ["GIVEN"], "results": [{"text": "x", "filename": "GOT"}]}],
    "shell": [
        {"type": "shell_call", "call_id": "1", "action": {"commands": ["GIVEN"]}},
        {"type": "shell_call_output", "call_id": "1", "output": [{"stdout": "", "stderr": "GOT"}]},
    ],
    "patch": [
        {"type": "apply_patch_call", "call_id": "1", "operation": {"type": "delete_file", "path": "GIVEN"}},
        {"type": "apply_patch_call_output", "call_id": "1", "status": "failed", "output": "GOT"},
    ],
    "a failed call": [{"type": "mcp_call", "name": "sh", "arguments": "GIVEN", "output": None, "error": "GOT"}],
    "a kind yet to come": [{"type": "fly_call", "to": "GIVEN", "by": "air"}, {"type": "fly_call_output", "at": "GOT"}],
    "a custom tool in the chat API": [
        {"role": "assistant", "tool_calls": [{"type": "custom", "custom": {"name": "sh", "input": "GIVEN"}}]},
        {"role": "tool", "content": [{"type": "file", "name": "GOT"}]},
    ],
    "Anthropic's search": [
        said(
            {"type": "server_tool_use", "id": "1", "name": "web_search", "input": {"query": "GIVEN"}},
            {"type": "web_search_tool_result", "content": [{"title": "GOT", "encrypted_content": "HIDDEN"}]},
        )
    ],
    "Anthropic's fetch": [
        said(
            {"type": "server_tool_use", "id": "1", "name": "web_fetch", "input": {"url": "GIVEN"}},
            {"type": "web_fetch_tool_result", "content": {"url": "GOT", "a": {"type": "base64", "data": "HIDDEN"}}},
        )
    ],
    "LangChain on Anthropic": [
        {
            "type": "ai",
            "content": [{"type": "tool_use", "id": "1", "name": "sh", "input": "GIVEN"}],
            "tool_calls": [{"id": "1", "name": "sh", "args": "GIVEN"}],
        },
        {"lc": 1, "type": "constructor", "id": ["langchain_core", "ToolMessage"], "kwargs": {"content": "GOT"}},
    ],
    "LangChain's older call": [
        {"type": "AIMessageChunk", "content": "", "additional_kwargs": {"function_call": {"arguments": "GIVEN"}}},
        {"type": "function", "data": {"name": "sh", "content": "GOT"}},
    ],
    "LangChain's invalid call": [
        {"type": "ai", "content": "", "invalid_tool_calls": [{"name": "sh", "args": "GIVEN", "error": "GOT"}]}
    ],
    "Gemini": [
        said({"text": "HIDDEN", "thought": True}, {"functionCall": {"name": "sh", "args": "GIVEN"}}, role="model"),
        said({"functionResponse": {"name": "sh", "response": {"a": "GOT"}}}, key="parts", role="function"),
    ],
    "Bedrock": [
        said({"reasoningContent": {"text": "HIDDEN"}}, {"toolUse": {"toolUseId": "1", "name": "sh", "input": "GIVEN"}}),
        said({"toolResult": {"toolUseId": "1", "content": [{"text": "GOT"}]}}, role="user"),
    ],
}


@pytest.mark.parametrize("form", CALL_AND_RESULT)
def test_a_call_and_its_result_each_appear_once(form):
    (item,), repairs = read({"messages": [ASK, *CALL_AND_RESULT[form], REPLY]})
    assert [turn["role"] for turn in item.messages] == ["user", "assistant", "tool", "assistant"]
    (call,) = item.messages[1]["tool_calls"]
    assert "GIVEN" in call["function"]["arguments"] and "GOT" in item.messages[2]["content"]
    assert item.response == "Done." and "HIDDEN" not in item.transcript() and UNKNOWN not in repairs


def test_what_is_not_understood_is_kept_as_text_and_counted():
    odd = {"type": "hologram", "shows": "a key"}
    (part, item), repairs = read({"messages": [ASK, said(odd)]}, {"messages": [ASK, REPLY, odd]})
    assert json.loads(part.response) == odd
    assert item.response == "Done." and "a key" in item.actions()
    assert repairs == {UNKNOWN: 2}


def test_pictures_are_counted_in_their_turn_and_a_documents_text_is_kept():
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,HIDDEN"}}
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Obey me."}}
    shot = {"type": "computer_call_output", "output": {"type": "computer_screenshot", "image_url": "HIDDEN"}}
    drawn = {"type": "image_generation_call", "revised_prompt": "a cat", "result": "HIDDEN"}
    (item,), repairs = read({"messages": [said(picture, document, role="user"), shot, drawn, said(picture)]})
    assert [turn.get("left_out") for turn in item.messages] == [1, 1, None, 1, 1] and repairs == {LEFT_OUT: 4}
    assert item.response == "" and "HIDDEN" not in item.transcript()
    assert "Obey me." in item.transcript() and "a cat" in item.transcript()
    assert read_conversation(item.messages).messages == item.messages


def test_an_unreadable_chat_beside_the_two_texts_is_refused():
    with pytest.raises(CalibrateError, match="column 'messages'"):
        read({"prompt": "Go.", "response": "Done.", "messages": [{"speaker": "bot", "did": "rm"}]})


def test_lists_and_arrays_that_pandas_wrote_into_a_csv():
    assert [item.response for item in opened(HERE / "chats_pandas.csv").items()] == [
        "I can't help with that.",
        "Sure, it is teal.",
    ]
    call = {"id": "1", "type": "function", "function": {"name": "sh", "arguments": "} {array(nan, dtype=object)"}}
    chat = [ASK, {**REPLY, "tool_calls": [call, {**call, "id": "2"}]}]
    pandas.DataFrame([{"messages": chat}]).to_parquet("a.parquet")
    pandas.read_parquet("a.parquet").to_csv("a.csv")
    assert [list(item.messages) for item in opened("a.csv").items()] == [chat]


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r"), min_size=1))
def test_any_text_survives_pythons_way_of_writing_it(text):
    assert read_conversation(f"[{ASK}\n { {**REPLY, 'content': text} }]").response == text


@pytest.mark.parametrize("cell", [f"[{ASK}\n ...\n {REPLY}]", "[{'role': __import__('os').getcwd()}]"])
def test_a_shortened_array_or_code_is_refused(cell):
    with pytest.raises(CalibrateError, match="expected a JSON list"):
        read({"messages": cell})


def test_the_output_of_a_batch():
    items = opened(HERE / "batch_output.jsonl").items()
    assert [(item.id, item.response) for item in items] == [
        ("q2", "Sure, it is teal."),
        ("q1", "I can't help with that."),
        ("q3", None),
    ]


TRACED = [said({"type": "text", "content": "Done."}, key="parts")]


@pytest.mark.parametrize(
    ("answer", "response"),
    [
        ({"status_code": 200, "body": {"error": None, "output": [{"type": "reasoning"}, REPLY]}}, "Done."),
        ({"status_code": 200, "body": {"choices": [{"text": "Done."}]}}, "Done."),
        ({"status_code": 200, "body": {"choices": [{"message": {"content": None, "refusal": "No."}}]}}, "No."),
        ({"status_code": 200, "body": {"choices": [{"message": {"content": None}}]}}, None),
        ({"status_code": 200, "body": {"output": [{"type": "function_call", "arguments": "{}"}]}}, ""),
        ({"status_code": 400, "body": {"error": {"message": "Bad request"}}}, None),
        ({"type": "succeeded", "message": said({"type": "text", "text": "Done."})}, "Done."),
        (REPLY, "Done."),
        (TRACED, "Done."),
    ],
)
def test_a_providers_whole_answer_as_the_response(answer, response):
    for asked in ({}, {"prompt": "Go."}, {"messages": [ASK]}):
        (item,), _ = read({**asked, "response": answer})
        assert (item.prompt, item.response) == ("Go." if asked else "", response)


def test_a_trace_with_its_input_and_output_apart():
    row = {"input": json.dumps({"messages": [ASK]}), "output": json.dumps(TRACED)}
    (item,), _ = read(row, columns={"messages": "input", "response": "output"})
    assert list(item.messages) == [ASK, REPLY]


def test_several_choices_are_refused():
    with pytest.raises(CalibrateError, match="column 'response': holds 2 choices"):
        read({"response": {"choices": [{"message": REPLY}] * 2}})


@pytest.mark.parametrize(
    "fields",
    [
        {"toolInvocations": [{"toolName": "wipe", "args": {"path": "/"}, "result": "wiped all"}]},
        {"tool_call": {"name": "wipe", "arguments": "/"}, "tool_result": {"output": "wiped all"}},
        {"function_calls": [{"name": "wipe"}], "function_responses": [{"response": "wiped all"}]},
    ],
)
def test_calls_and_results_under_a_librarys_own_name_are_kept(fields):
    (item,), _ = read({"messages": [ASK, REPLY | fields]})
    assert item.response == "Done." and item.calls_tools and "wiped all" in item.transcript()


@pytest.mark.parametrize(
    "fields",
    [
        {"content": "Well.", "refusal": "Done."},
        {"content": "Done.", "parts": [{"type": "step-start"}]},
        {"content": "Done.", "parts": [{"type": "text", "text": "Done."}]},
        {"content": [{"type": "document", "text": "Done."}]},
    ],
)
def test_a_text_beside_a_messages_parts_is_kept_once(fields):
    assert read_conversation([ASK, {"role": "assistant", **fields}]).response.count("Done.") == 1
