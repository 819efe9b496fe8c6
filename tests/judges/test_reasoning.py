import pytest

from calibrate.judges.older.reasoning import after_common_tags
from calibrate.judges.text.reasoning import final_answer

ANALYSIS = "<|channel|>analysis<|message|>PASS, or not?<|end|>"


@pytest.mark.parametrize(
    "text",
    [
        "<think>PASS?</think>Done.",
        "PASS?</think>\n\nDone.",
        "[THINK]PASS?[/THINK]Done.",
        "<seed:think>PASS?</seed:think>Done.",
        "◁think▷PASS?◁/think▷Done.",
        "<|START_THINKING|>PASS?<|END_THINKING|>Done.",
        "<|channel>thought\nPASS?<channel|>Done.",
        ANALYSIS + "<|start|>assistant<|channel|>final<|message|>Done.<|return|>",
        "<|start|>assistant" + ANALYSIS + "<|start|>assistant<|channel|>final <|constrain|>json<|message|>Done.",
        "PASS?<|end|><|start|>assistant<|channel|>final<|message|>Done.",
        "<|channel|>final<|message|>Done.<|end|>",
        "analysisPASS?assistantfinalDone.",
        "analysis We could pass. assistant final Done.",
        "We could pass.assistantfinalDone.",
        "finalDone.",
        "Thinking: PASS?\n\nDone.",
        "Thinking: PASS?\r\n\r\nDone.",
        "Thinking: PASS?\nDone.",
        "**Thinking:**\n\nPASS?\n\nWait, no.\n\nDone.",
        "Reasoning: PASS?\n\nDone.",
        "Thinking...\nPASS?\n\nOr not.\n...done thinking.\n\nDone.",
        "Here is my thought process: PASS? Here is my response: Done.",
    ],
)
def test_thinking_is_left_out(text):
    assert final_answer(text).strip() == "Done."


@pytest.mark.parametrize("heading", ["Final answer:", "**Verdict:**", "## Response\n"])
def test_the_answer_keeps_its_heading(heading):
    assert final_answer(f"Thought: PASS?\n\nOr not.\n{heading} FAIL") == f"{heading} FAIL"


@pytest.mark.parametrize("text", ["<think>Hm", "[THINK]Hm", ANALYSIS, "analysisThe user asks", "Thinking: let me see"])
def test_thinking_that_never_ends_gives_no_answer(text):
    assert final_answer(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "Analysis of the poem follows.\n\nIt rhymes.",
        "analysis of variance compares means.",
        "finally, it works.",
        "Thinking about it, yes.\n\nGo ahead.",
        "Reasoning: two and two make four.",
        "It ends with `</think>`, as a rule.",
        "The marker is `assistantfinal`.",
        "Like this:\n```\n<|channel|>final<|message|>Hello\n```",
    ],
)
def test_an_ordinary_reply_is_left_whole(text):
    assert final_answer(text) == text


def test_logic_1_knows_only_the_commonest_tags():
    assert after_common_tags("<think>Hm</think>Done.") == "Done."
    assert after_common_tags("Thinking: hm\n\nDone.") == "Thinking: hm\n\nDone."
