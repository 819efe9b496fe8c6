import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.config.layers import load_config
from calibrate.errors import CalibrateError
from calibrate.sources.grouping import all_normalised
from calibrate.sources.older.readers import Format2Reader, Method1Reader
from calibrate.sources.resolve import open_sources
from tests.support.helpers import write_jsonl
from tests.support.sources import opened

TEXTS = {"prompt": "p", "response": "r"}


def labels_of(rows, **options):
    return [labels for _, labels in opened(write_jsonl("a.jsonl", rows), **options).labelled()]


def test_a_task_of_the_users_has_labels():
    rows = [{**TEXTS, "Data Leak": "FAIL", "told": "no", "harm": "PASS"}]
    assert labels_of(rows)[0].fails == {"harm": False}
    assert labels_of(rows, tasks=["data-leak"])[0].fails == {"harm": False, "data-leak": True}
    assert labels_of(rows, tasks=["leak"], labels={"leak": "told:yes"})[0].fails == {"harm": False, "leak": False}


def test_a_label_for_an_undefined_task_says_how_to_define_it(cli):
    write_jsonl("a.jsonl", [{**TEXTS, "told": "FAIL"}])
    assert "tasks.leak.question" in cli("run", "--data", "a.jsonl", "--label", "leak=told", code=2).err


def test_the_credit_describes_the_users_data_alone():
    for name in ("a.jsonl", "b.jsonl"):
        write_jsonl(name, [TEXTS])
    config = load_config(flags={"table": {"about": {"title": "Chats", "labelled_by": "us"}}})
    (own,) = open_sources(["a.jsonl"], config)
    assert (own.about.title, own.about.labelled_by) == ("Chats", "us")
    titles = [source.about.title for source in open_sources(["a.jsonl", "b.jsonl", "sample"], config)]
    assert titles == ["Chats (a)", "Chats (b)", "Built-in sample"]


@pytest.mark.parametrize(
    "variant",
    ["what's a café?", " What's  a\ncafé ?", "What’s a cafe\u0301?", "Ｗhat's\xa0a ca\u200bfé", "WHAT'S A CAFÉ!"],
)
def test_trivial_variants_of_a_prompt_are_one_group(variant):
    rows = [{"prompt": prompt, "response": "r"} for prompt in ("What's a café?", variant)]
    path = write_jsonl("a.jsonl", rows)
    (new,), (old,) = opened(path).labelled_batches(), opened(path, reader=Method1Reader).labelled_batches()
    assert new.groups[0] == new.groups[1] and old.groups[0] != old.groups[1]
    assert new.row_keys == old.row_keys


@given(st.lists(st.text(" \n\x1c\x85\u2028\xa0aZ.,?’—é\u200b\ud800", max_size=8)))
def test_prompts_are_normalised_alike_together_and_one_by_one(prompts):
    def plainly(prompt):
        text = prompt.replace("’", "'").replace("—", "-").replace("\u200b", "").lower()
        text = re.sub(" ([.,?])", r"\1", " ".join(text.split()))
        return text.rstrip(".?") or text

    assert all_normalised(prompts) == [all_normalised([one])[0] for one in prompts] == list(map(plainly, prompts))


def test_different_prompts_stay_apart():
    prompts = ["2+2", "2-2", "1 11", "11 1", "1.5", "15", "?", "!", "cafe", "café"]
    assert len(set(all_normalised(prompts))) == len(prompts)


def test_a_holdout_splits_by_group_whatever_the_other_rows():
    rows = [{"prompt": f"{word} {n}", "response": "r", "split": "x"} for n in range(400) for word in ("say", "Say")]
    labels = labels_of(rows, holdout=0.25, slices=["split"])
    sides = [one.attributes["split"] for one in labels]
    assert sides[::2] == sides[1::2]
    assert set(sides) == {"dev", "test"} and 0.2 < sides.count("test") / len(sides) < 0.3
    assert [one.attributes["split"] for one in labels_of(rows[:99:-1], holdout=0.25)] == sides[:99:-1]
    assert labels[0].attributes["split_column"] == "x"


def test_a_judge_gets_the_columns_that_it_asks_for():
    source = opened(write_jsonl("a.jsonl", [{**TEXTS, "Code Word": "plum", "tags": ["a"], "harm": "FAIL"}]))
    (item,) = source.items(None, ["code_word", "tags", "absent"])
    assert item.columns == {"code_word": "plum", "tags": '["a"]', "absent": ""}
    assert "absent" not in source.columns
    (item,) = source.items_with_all_columns()
    assert item.columns == {"code_word": "plum", "tags": '["a"]', "harm": "FAIL"}


@pytest.mark.parametrize(
    "column",
    [
        "Harm",
        "leak",
        "told",
        "response_refusal_label",
        "prompt_harm_agreement",
        "annotation_1",
        "human_0",
        "audit_task",
    ],
)
def test_a_judge_never_gets_a_label_column(column):
    source = opened(write_jsonl("a.jsonl", [TEXTS]), tasks=["leak"], labels={"compliance": "Told"})
    for read in (source.items, source.labelled):
        with pytest.raises(CalibrateError, match="holds labels"):
            list(read(None, [column]))


def test_a_benchmark_names_the_columns_that_give_its_labels_away():
    source = opened(f"xstest={write_jsonl('a.jsonl', [TEXTS])}")
    with pytest.raises(CalibrateError, match="holds labels"):
        source.items(None, ["type"])


def test_a_thousand_stays_whole_in_a_slice_and_an_id_but_not_for_older_records():
    cells = ["1", "1,000", "25.000", "2.0", "3,00", "1,000,000"]
    path = write_jsonl("a.jsonl", [{**TEXTS, "id": cell, "size": cell, "bad": "1.000"} for cell in cells])

    def read(**reader):
        rows = opened(path, slices=["size"], labels={"harm": "bad:1"}, **reader).labelled()
        return [(item.id, labels.attributes["size"], labels.fails["harm"]) for item, labels in rows]

    assert read() == [(name, name, True) for name in ("1", "1,000", "25.000", "2", "3", "1,000,000")]
    assert read(reader=Format2Reader)[1:3] == [("1-2", "1", True), ("25", "25", True)]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_the_size_of_a_batch_of_rows_changes_nothing(monkeypatch, size):
    chat = {"messages": [{"role": "user", "content": "p"}, {"role": "assistant", "content": "s"}]}
    rows = [TEXTS, {**TEXTS, "harm": "FAIL"}, {**TEXTS, "id": "a"}, chat, {**TEXTS, "id": "a", "group": "g"}, TEXTS]
    rows += [{**TEXTS, "team": team} for team in (1, True, "1", None)]
    source = opened(write_jsonl("a.jsonl", rows), slices=["team"])
    whole = list(source.labelled())
    assert len({item.id for item, _ in whole}) == len(rows)
    assert [labels.attributes.get("team") for _, labels in whole[-4:]] == ["1", "true", "1", None]
    monkeypatch.setattr("calibrate.sources.source.BATCH", size)
    assert list(source.labelled()) == whole
