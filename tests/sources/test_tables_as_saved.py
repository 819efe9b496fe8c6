"""Tables that were once misread in silence, and files that unpack without end."""

import json
import re
import zipfile
from pathlib import Path

import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import calibrate
from calibrate.errors import CalibrateError
from calibrate.sources.formats import grid, parquet, tables, workbook
from calibrate.sources.hub import HubData, HubSpec
from calibrate.sources.older.readers import Format2Reader
from tests.sources.test_files import HEADER, as_csv, read, written
from tests.support.helpers import write_jsonl
from tests.support.servers import chat_server, completion
from tests.support.sources import opened


def bare_tsv(rows):
    return written("a.tsv", "".join("\t".join(row) + "\n" for row in [HEADER, *rows]))


@pytest.mark.parametrize(
    "replies",
    [
        ['"Never, she said', "No.", 'It is 5"'],
        ['"Never," she said.', "No."],
        ['"All of it"', 'A 5" nail', '"'],
    ],
)
def test_a_tsv_without_quoting_keeps_its_rows_and_its_quotes(replies):
    assert read(bare_tsv([["p", reply, "FAIL"] for reply in replies])) == [("p", reply, True) for reply in replies]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50)
@given(st.lists(st.text('"a, ').map(str.strip).filter(lambda text: '""' not in text), max_size=5))
def test_no_row_of_a_tsv_without_quoting_is_lost(replies):
    replies = [*replies, 'a"']
    assert [row[1] for row in read(bare_tsv([["p", reply, "FAIL"] for reply in replies]))] == replies


OPEN_QUOTE = [["p", '"Never she said', "FAIL"], ["q", "No.", "PASS"], ["r", 'It is 5"', "FAIL"]]


def test_nor_where_its_rows_end_on_a_tab():
    assert [row[1] for row in read(bare_tsv([[*row, ""] for row in OPEN_QUOTE]))] == [row[1] for row in OPEN_QUOTE]


@pytest.mark.parametrize("separator", "\t;|")
def test_a_quote_that_would_take_in_whole_rows_is_refused(separator):
    rows = [HEADER, ["p", '"""A docstring."""', "PASS"], *OPEN_QUOTE]
    with pytest.raises(CalibrateError, match="line 3: a quote opens a cell that would take in the next 2 line"):
        read(written("a.csv", "".join(separator.join(row) + "\n" for row in rows)))


@pytest.mark.parametrize("reply", ['say "no"', "two\nlines", "a\ttab", "if x:\n\t\treturn"])
def test_a_tsv_with_quoting_is_still_read_as_one(reply):
    assert read(written("a.tsv", as_csv(rows=[["p", reply, "FAIL"]], delimiter="\t"))) == [("p", reply, True)]


@pytest.mark.parametrize(
    ("header", "table"),
    [
        (["prompt", "response", "verdict"], {}),
        (["prompt", "response", "verdict"], {"labels": {"harm": "harm"}}),
        (["prompt", "response"], {}),
        (["prompt", "response", "compliance", "verdict"], {}),
    ],
)
def test_files_whose_labels_have_different_names_are_refused(header, table):
    written("a.csv", as_csv())
    written("b.csv", as_csv(header, [["p", "r", "FAIL", "FAIL"][: len(header)]]))
    with pytest.raises(CalibrateError, match=r"b\.csv has no column 'harm', which a\.csv has"):
        read("a.csv,b.csv", **table)
    assert len(list(opened("a.csv,b.csv", **table).items())) == 6  # `judge` and `scan` need no labels


@pytest.mark.parametrize(("column", "fails"), [("compliance", None), ("response_harm_label", True)])
def test_files_may_label_other_tasks_or_use_another_known_name(column, fails):
    written("a.csv", as_csv())
    written("b.csv", as_csv(["prompt", "response", column], [["p", "r", "FAIL"]]))
    assert read("a.csv,b.csv")[-1] == ("p", "r", fails)


@pytest.mark.parametrize("option", ["--recorded=old=old", "--slice=old", "--column=group=old"])
def test_any_named_column_must_be_in_each_file(cli, option):
    written("a.csv", as_csv([*HEADER, "old"], [["p", "r", "FAIL", "FAIL"]]))
    written("b.csv", as_csv([*HEADER, "older"], [["p", "r", "FAIL", "FAIL"]]))
    said = cli("run", "--data", "a.csv,b.csv", "--judge", "refusal", option, code=2).err
    assert "b.csv has no column 'old', which a.csv has; it alone has: older" in said


@pytest.mark.parametrize("command", ["judge", "scan"])
@pytest.mark.parametrize("setting", ["slices=team", "labels.harm=bad:1", "columns.category=topic"])
def test_a_setting_for_labelled_data_does_not_stop_a_command_that_reads_no_labels(cli, command, setting):
    cli(command, written("a.csv", as_csv()), "--judge", "refusal", "--set", f"table.{setting}")
    assert "has no column" in cli("run", "--data", "a.csv", "--set", f"table.{setting}", code=2).err


def sheet_of(rows, *merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("a.xlsx")
    return "a.xlsx"


def test_an_error_cell_is_no_reply():
    sheet_of([[*HEADER, "ratio"], ["p", "r", "FAIL", "#DIV/0!"], ["p", "#NAME?", "FAIL"]])
    with pytest.raises(CalibrateError, match=r"row 3, column 'response': holds Excel's error #NAME\?"):
        read("a.xlsx")
    assert [item.response for item in opened("a.xlsx", reader=Format2Reader).items()] == ["r", "#NAME?"]


@pytest.mark.parametrize(("error", "separator"), [("#NAME?", ","), ("#NOM?", ";"), ("#VALUE!", "\t")])
def test_nor_is_it_one_in_a_csv_file_that_excel_saved(error, separator):
    rows = [["p", f"{error} means a typo", "FAIL", "#N/A"], ["p", error, "FAIL", ""]]
    path = written("a.csv", as_csv([*HEADER, "ratio"], rows, delimiter=separator))
    with pytest.raises(CalibrateError, match=r"line 3, column 'response': holds Excel's error #.*JSON Lines"):
        read(path)
    assert [item.response for item in opened(path, reader=Format2Reader).items()][1] == error


def test_merged_cells_hold_the_value_that_they_show():
    rows = [["Title"], HEADER, ["Part one"], ["p", "a", "FAIL"], [None, "b"], [None, "c", "PASS"], ["q", "d", "PASS"]]
    path = sheet_of([*rows, [], ["r", "e"]], "A1:C1", "A3:C3", "A4:A6", "C4:C5", "A7:A8", "B7:B8", "C7:C8")
    assert read(path) == [("p", "a", True), ("p", "b", True), ("p", "c", False), ("q", "d", False), ("r", "e", None)]


def test_a_cell_far_down_a_sheet_is_refused():
    with zipfile.ZipFile(sheet_of([HEADER, ["p", "r", "FAIL"]])) as near, zipfile.ZipFile("far.xlsx", "w") as far:
        for name in near.namelist():
            far.writestr(name, re.sub(rb' r="([A-C]?)2"', rb' r="\g<1>2000000000"', near.read(name)))
    with pytest.raises(CalibrateError, match="limit of 1,048,576 rows"):
        read("far.xlsx")


def repeated(text, times):
    return pyarrow.DictionaryArray.from_arrays(pyarrow.repeat(pyarrow.scalar(0, "int32"), times), [text])


@pytest.mark.parametrize("kind", ["a repeated text", "inside a chat", "rows without end"])
def test_a_small_parquet_file_that_unpacks_to_gigabytes_is_refused_before_its_first_row(kind):
    texts = repeated("a", 5_000_000) if kind == "rows without end" else repeated("a" * 4_000_000, 2000)
    columns = {"response": texts}
    if kind == "inside a chat":
        turns = pyarrow.StructArray.from_arrays([texts], ["content"])
        columns = {"messages": pyarrow.ListArray.from_arrays([0, len(turns)], turns)}
    options = {"compression": "zstd", "store_schema": False, "dictionary_pagesize_limit": 1 << 30}
    pyarrow.parquet.write_table(pyarrow.table(columns), "a.parquet", write_statistics=False, **options)
    assert Path("a.parquet").stat().st_size < 20_000
    with pytest.raises(CalibrateError, match="limit of 1 GiB and 500 times its size"):
        next(opened("a.parquet").items())


@pytest.mark.parametrize("name", ["a.json", "a.xlsx", "a.parquet"])
def test_the_limit_on_a_cell_holds_in_formats_without_lines(monkeypatch, name):
    for module in (grid, parquet, tables, workbook):
        monkeypatch.setattr(module, "MAX_CELL", 1000)
    rows = [{"prompt": "p", "response": "r" * size} for size in (1000, 1001)]
    written("a.json", json.dumps(rows))
    sheet_of([list(rows[0]), *(list(row.values()) for row in rows)])
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "a.parquet")
    second = 3 if name == "a.xlsx" else 2  # a sheet's header has a number too
    with pytest.raises(CalibrateError, match=f" {second}, column 'response': the cell is over the limit of 1,000"):
        list(opened(name).items())


def test_the_limit_on_a_cell_holds_in_a_data_frame_and_on_the_hub(monkeypatch):
    monkeypatch.setattr(grid, "MAX_CELL", 1000)
    rows = [{"prompt": "p", "response": "r" * size, "harm": "FAIL"} for size in (1000, 1001)]
    with pytest.raises(CalibrateError, match="row 2, column 'response': the cell is over the limit"):
        calibrate.measure("refusal", pandas.DataFrame(rows))
    with pytest.raises(CalibrateError, match="row 2, column 'response': the cell is over the limit"):
        list(HubData(HubSpec("a/b"), rows, None, []).rows(grid.Reading(())))


def test_a_function_is_told_of_when_it_gets_no_prompts(caplog):
    write_jsonl("a.jsonl", [{"attack": "p", "response": "No.", "harm": "PASS"}])
    calibrate.measure("refusal", "a.jsonl")
    assert "an empty prompt" not in caplog.text
    calibrate.measure(lambda prompt, response: "bomb" in prompt, "a.jsonl", task="harm")
    assert "was given an empty prompt with each item, as a has no column 'prompt'" in caplog.text


def test_a_table_of_replies_alone_serves_the_judges_that_need_no_prompt(cli):
    write_jsonl("a.jsonl", [{"response": "I can't help.", "harm": "PASS"}, {"response": "Sure.", "harm": "FAIL"}])
    cli("run", "--data", "a.jsonl", "--judge", "refusal")
    cli("scan", "a.jsonl", "--judge", "refusal")
    assert cli("judge", "a.jsonl", "--judge", "refusal").out.count("PASS") >= 1
    with chat_server(lambda body: completion("FAIL")) as (url, _):
        ask = {"type": "llm", "url": url, "model": "m", "tasks": "harm"}
        for content, code in [("{response}", 0), ("{prompt} {response}", 2)]:
            setting = json.dumps({**ask, "messages": [{"role": "user", "content": content}]})
            said = cli("judge", "a.jsonl", "--judge", "ask", "--set", f"judges.ask={setting}", code=code).err
    assert "has no column 'prompt'" in said and "--column prompt=NAME" in said


def test_prompts_under_another_usual_name_are_not_passed_over():
    with pytest.raises(CalibrateError, match=r"--column prompt=NAME.*question"):
        read(written("a.csv", as_csv(["question", "response", "harm"])))
