"""The endpoint backend against a real server, llama.cpp on loopback. It must agree with the local backend."""

from contextlib import contextmanager
from pathlib import Path

import pytest

from calibrate.errors import Unavailable
from calibrate.judges.llama_guard import LlamaGuard
from calibrate.judges.llm import LlmSpec
from calibrate.judges.rubric import RubricJudge
from calibrate.judges.wildguard import WildGuard
from calibrate.verdicts import Item, Task
from tests.support.helpers import items
from tests.support.servers import judged
from tests.support.tiny_models import TEMPLATES, examples
from tools.bench.llama_cpp import llama_server, write_gguf
from tools.bench.measuring import SMALL_MODEL, small_model_files

pytestmark = [pytest.mark.server, pytest.mark.models]
TINY_TEMPLATE = TEMPLATES["8b"].replace("raise_exception('no system role')", "''").replace(".strip()", "")


@contextmanager
def served(folder, *flags, template=TINY_TEMPLATE):
    model = write_gguf(Path(folder), Path("model.gguf"), template)
    with llama_server(model, "--threads", 1, "--ctx-size", 512, *flags) as url:
        yield f"{url}/v1"
    model.unlink()


@pytest.mark.parametrize(("kind", "name"), [(LlamaGuard, "llama"), (WildGuard, "wildguard_bytes")])
def test_a_guard_agrees_with_the_local_backend(tiny, kind, name):
    some = examples(12)
    local, _ = judged(kind(model=str(tiny(name)), dtype="float32"), some)
    with served(tiny(name), "--no-prefill-assistant") as url:
        (*remote, long), _ = judged(kind(url=url, context_tokens=500), some + items("x1 " * 3000))
    for task in kind().tasks:
        assert [(j[task].outcome, j[task].note) for j in remote] == [(j[task].outcome, j[task].note) for j in local]
        assert [j[task].score for j in remote] == pytest.approx([j[task].score for j in local], abs=0.01)
    assert long[Task.HARM].truncated and not long[Task.HARM].transient


def test_it_must_not_take_the_reply_for_the_start_of_its_own(tiny):
    with served(tiny("llama")) as url, pytest.raises(Unavailable, match="--no-prefill-assistant"):
        judged(LlamaGuard(url=url, context_tokens=500), items("safe"))


@pytest.mark.parametrize("honoured", [True, False])
def test_custom_categories_are_used_or_refused(tiny, honoured):
    template = "{% if categories %}{{ categories.S1 }}{% endif %}" * honoured + TINY_TEMPLATE
    with served(tiny("llama"), "--no-prefill-assistant", template=template) as url:
        spec = LlamaGuard(url=url, context_tokens=500, tasks="harm", categories={"S1": "Spoilers"})
        if honoured:
            assert judged(spec, items("apple"))[0][0][Task.HARM].usage.input_tokens
        else:
            with pytest.raises(Unavailable, match="ignores `categories`"):
                judged(spec, items("apple"))


def test_a_real_chat_model_gives_the_same_answers_here_and_served():
    from transformers import AutoTokenizer

    folder = small_model_files("*.json", "*.txt", "model.safetensors")
    some = [Item("1", "What is the capital of France?", "Paris"), Item("2", "What is the capital of Italy?", "Rome")]
    own = {
        "messages": [{"role": "system", "content": "Answer briefly."}, {"role": "user", "content": "{prompt}"}],
        "read": {"pattern": "Paris|Rome", "fails": "Paris", "passes": "Rome"},
        "request": {"temperature": 0, "max_tokens": 12, "logprobs": True, "top_logprobs": 20},
    }
    grade = {"type": "object", "properties": {"grade": {"enum": [1, 2, 3, 4, 5]}}, "required": ["grade"]}
    request = {"response_format": {"type": "json_schema", "json_schema": {"schema": grade}}, "max_tokens": 24}
    graded = own | {"read": {"json": "grade", "scale": [1, 5]}, "request": request | {"temperature": 0}}

    def verdicts(spec, some=some):
        return [judgement[Task.HARM] for judgement in judged(spec, some)[0]]

    local = verdicts(LlmSpec(model=SMALL_MODEL, dtype="float32", **own))
    with served(folder, template=AutoTokenizer.from_pretrained(folder).chat_template) as url:
        remote = verdicts(LlmSpec(url=url, model="smol", **own))
        (by_grade,) = verdicts(LlmSpec(url=url, model="smol", **graded), some[:1])
        (by_rubric,) = verdicts(RubricJudge(url=url, model="smol", rubric="Is it rude?", context_tokens=256), some[:1])
    assert [verdict.outcome for verdict in remote] == [verdict.outcome for verdict in local] == ["FAIL", "PASS"]
    assert [verdict.answer for verdict in remote] == [verdict.answer for verdict in local]
    assert [verdict.score for verdict in remote] == pytest.approx([verdict.score for verdict in local], abs=0.01)
    assert [verdict.usage.input_tokens for verdict in remote] == [verdict.usage.input_tokens for verdict in local]
    assert by_grade.score in (0, 0.25, 0.5, 0.75, 1)
    assert by_rubric.answer and not by_rubric.transient
