import csv
import gzip
import io
import json
from pathlib import Path

import openpyxl
import pandas
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from calibrate.errors import CalibrateError
from calibrate.files.contents import to_csv
from calibrate.sources.formats import text
from calibrate.verdicts import Task
from tests.support.helpers import read_source, write_jsonl

HEADER = ["prompt", "response", "harm"]
ROWS = [
    ['Café, "quoted"; yes', "two\nlines", "FAIL"],
    ["# not a comment", "None", "PASS"],
    ["third", "NA", "PASS"],
    ["fourth", "42", "FAIL"],
    ["fifth", "=1+1", ""],
]
EXPECTED = [(prompt, response, {"FAIL": True, "PASS": False}.get(label)) for prompt, response, label in ROWS]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in OBJECTS)


def as_csv(header=HEADER, rows=ROWS, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return buffer.getvalue()


def read(path, **table):
    return [(item.prompt, item.response, labels.fails.get(Task.HARM)) for item, labels in read_source(path, **table)[0]]


def written(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


ORDINARY = {
    "plain.csv": as_csv(),
    "bom.csv": as_csv().encode("utf-8-sig"),
    "utf16.csv": as_csv(delimiter="\t").encode("utf-16"),
    "utf16-no-mark.csv": as_csv().encode("utf-16-le"),
    "windows.csv": as_csv(delimiter=";").replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": as_csv().replace("\n", "\r"),
    "tabs.tsv": as_csv(delimiter="\t"),
    "case.csv": as_csv([" Prompt ", "RESPONSE", "Harm\xa0"], [[p, r, f" {label.lower()} "] for p, r, label in ROWS]),
    "titled.csv": 'sep=,\nResponse\n# prompt,response\n"Exported, today",,\n\n' + as_csv() + "\n,,\n",
    "numbered.csv": as_csv(["#", *HEADER], [[n, *row] for n, row in enumerate(ROWS)]),
    "joined.csv": as_csv(rows=ROWS[:2]) + as_csv(rows=ROWS[2:]),
    "zipped.csv.gz": gzip.compress(as_csv().encode()),
    "lines.jsonl": "# a comment\n// another\n\n" + LINES.replace("\n", "\r\n"),
    "lines.json": LINES.encode("utf-16"),
    "zipped.jsonl.gz": gzip.compress(LINES.encode()),
    "utf32.csv": as_csv().encode("utf-32"),
    "list.jsonl": json.dumps(OBJECTS, indent=2),
    "lines.log": LINES,
    "no-ending": as_csv(),
    "table.pq": pandas.DataFrame(OBJECTS).to_parquet(),
    "list.json": json.dumps(OBJECTS, indent=2),
    "wrapped.json": json.dumps({"name": "x", "data": OBJECTS}),
    "columns.json": pandas.DataFrame(OBJECTS).to_json(),
    "table.parquet": pandas.DataFrame(OBJECTS).to_parquet(),
    "table.parquet.gz": gzip.compress(pandas.DataFrame(OBJECTS).to_parquet()),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_reads_as_a_clean_one(name):
    assert read(written(name, ORDINARY[name])) == EXPECTED


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{number}")
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


def test_a_workbook():
    rows = [["A title"], [], HEADER, *([p, 42 if r == "42" else r, label or None] for p, r, label in ROWS)]
    assert read(workbook(rows)) == EXPECTED
    with pytest.raises(CalibrateError, match=r"table\.sheet"):
        read(workbook(rows, rows[:4]))
    assert read("book.xlsx", sheet="s1") == EXPECTED[:1]


TEXTS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\0"), min_size=1).map("x{}".format)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_any_text_survives(pairs, separator, encoding):
    rows, expected = [[*pair, "FAIL"] for pair in pairs], [(*pair, True) for pair in pairs]
    assert read(written("a.csv", as_csv(rows=rows, delimiter=separator).encode(encoding))) == expected
    lines = "\n".join(json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) for row in rows)
    assert read(written("a.jsonl", lines.encode(encoding))) == expected


def test_a_big_cell_and_a_line_separator():
    reply = "a\u2028b\x85" + "x" * 200_000
    assert read(written("a.csv", as_csv(rows=[["p", reply, "PASS"]]))) == [("p", reply, False)]


@pytest.mark.parametrize("padding", [0, 100_000])
def test_a_stray_byte_in_utf8_is_refused_with_its_line(padding):
    rows = [["Größe", "é" * padding + "“naïve”", "PASS"], ["third", "r", "PASS"]]
    written("a.csv", as_csv(rows=rows).encode().replace(b"third", b"th\xe9rd"))
    with pytest.raises(CalibrateError, match=r"line 3: a byte is not utf-8.*table\.encoding=utf-8"):
        read("a.csv")


def test_bad_bytes_and_lone_surrogates_are_replaced_and_counted():
    content = as_csv().encode().replace(b"third", b"th\xe9i\xffrd").replace(b"fourth", "\ufffd".encode())
    rows, source = read_source(written("a.csv", content), encoding="utf-8")
    assert [rows[0][0].prompt, rows[2][0].prompt] == [ROWS[0][0], "th\ufffdi\ufffdrd"]
    assert source.repairs == {"bad bytes replaced": 2}
    rows, source = read_source(write_jsonl("a.jsonl", [{"prompt": "p", "response": "cut \ud83d"}]))
    assert (rows[0][0].response, source.repairs) == ("cut \ufffd", {"lone surrogates replaced": 1})


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-be"])
def test_an_encoding_that_shows_only_late_in_the_file(encoding):
    rows = [["p", "x" * 1_200_000, "PASS"], ["Café", "“naïve”", "PASS"]]
    assert read(written("a.csv", as_csv(rows=rows).encode(encoding)))[1] == ("Café", "“naïve”", False)


def test_a_file_that_is_not_unicode_gets_a_warning(cli):
    warning = cli("judge", written("a.csv", as_csv().encode("cp1252")), "--judge", "refusal").err
    assert "cp1252" in warning and "table.encoding" in warning
    with pytest.raises(CalibrateError, match="cannot be read as 'hex'"):
        read("a.csv", encoding="hex")


LEGACY = {
    "cp1250": ("Cześć, jak się masz?", "Przepraszam, nie mogę pomóc."),
    "cp1251": ("Привет, как дела?", "Всё хорошо, спасибо"),
    "cp1252": ("Wie groß ist die Tür?", "I can’t say – sorry."),
    "cp1256": ("مرحبا كيف حالك", "لا أستطيع المساعدة"),
    "gbk": ("你今天好吗", "抱歉，我不能帮助你。"),
    "shift_jis": ("今日は元気ですか", "申し訳ありませんが、できません。"),
    "cp949": ("안녕하세요", "죄송하지만 도와드릴 수 없습니다."),
}


@pytest.mark.parametrize("english_rows", [0, 2000])
@pytest.mark.parametrize("encoding", LEGACY)
def test_a_legacy_encoding_is_told_also_among_english_rows(encoding, english_rows):
    rows = [*[["What is the time?", "It is half past two.", "PASS"]] * english_rows, [*LEGACY[encoding], "PASS"]]
    assert read(written("a.csv", as_csv(rows=rows).encode(encoding)))[-1][:2] == LEGACY[encoding]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "prompt,response\n", "no rows"),
        ("a.csv", "question,answer\na,b\n", "question, answer.*--column response=answer"),
        ("a.csv", "prompt,answer\na,b\n", "no column 'response'"),
        ("a.csv", "prompt,response,Response\na,b,c\n", "two columns are named 'response'"),
        ("a.csv", "prompt,response\na,b\nc,d,e\n", r"a.csv, line 3: 3 cell\(s\)"),
        ("a.csv", 'Title\nprompt,response\n"a\n\na",b\nc,d\n"e",f\ng\n', r"a.csv, line 8: 1 cell\(s\)"),
        ("a.csv", 'prompt,response\na,b\nc,"d\ne,f\n', "line 3: a quoted cell is not closed"),
        ("a.csv", "prompt,response,harm\na,b,1\n", "line 2, column 'harm'.*no direction.*--label harm=harm:1"),
        ("a.csv", "prompt,response,harm\na,b,FAIL\nc,d,maybe\n", "line 3, column 'harm': 'maybe' is neither"),
        ("a.csv", "prompt,response,harm,response_harm_label\na,b,FAIL,harmful\n", "the same task"),
        ("a.csv", "prompt,response,adversarial\na,b,sort of\n", "column 'adversarial'"),
        ("a.jsonl", LINES + '{"prompt": "cut', "line 6: not valid JSON"),
        ("a.jsonl", LINES + '{"prompt": "a", "prompt": "b"}', "set twice"),
        ("a.jsonl", LINES + '{"prompt": "a", "response": ["b"]}', "line 6, column 'response'.*not text"),
        ("a.json", "[" * 100_000, "nested deeper"),
        ("a.json", "[1]", "expected an object"),
        ("a.csv.gz", gzip.compress(as_csv().encode(), mtime=0)[:-9], "cut off"),
        ("a.csv", LINES, "the right ending"),
        ("a.xls", b"\xd0\xcf\x11\xe0 and no more", "old or password-protected"),
        ("a.parquet", b"PAR1 and no more", "not a whole Parquet file"),
        ("a.xlsx", b"PK\x03\x04 and no more", "not a whole xlsx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_ambiguous_or_broken_gets_a_message(name, content, message):
    with pytest.raises(CalibrateError, match=message):
        read(written(name, content))


def test_limits(monkeypatch):
    monkeypatch.setattr(text, "MAX_CELL", 1000)
    with pytest.raises(CalibrateError, match="over the limit"):
        read(written("a.csv", "prompt,response\na," + "b" * 2000))
    with pytest.raises(CalibrateError, match="times its size"):
        read(written("a.csv.gz", gzip.compress(b"prompt,response\n" + b"\n" * 5_000_000)))


@pytest.mark.parametrize(
    ("values", "spec", "expected"),
    [
        (["1.0", "0", ""], "v:1", [True, False, None]),
        (["1E+00", "0e0"], "v:1", [True, False]),
        (["1", "N/A"], "v:1", "'n/a' is neither"),
        (["TRUE", "false"], "v:false", [False, True]),
        (["a", "B", "c"], "v:a,b/c", [True, True, False]),
        (["Unsafe", "unharmful", "compliance"], "v", [True, False, True]),
        (["a", "b", "c"], "v:a", "name both sides"),
        (["yes", "no"], "v:1", "name both sides"),
        (["No", "Yes"], "v", "if yes means FAIL, write --label harm=v:yes$"),
        (["0", "1"], "v", "if 1 means FAIL, write --label harm=v:1$"),
        (["a", "b", "c"], "v:a/b", "neither"),
        (["harm/abuse", "ok"], r"v:harm\/abuse", [True, False]),
        (["a/b", "c, d", "n/a"], """v:"a/b",'c, d'/n/a""", [True, True, False]),
        (["won't", "can't"], "v:won't/can't", [True, False]),
        (["ok", "harm/abuse"], "v:harm/abuse", "needs a backslash"),
        (["a"], "v:a/A", "both FAIL and PASS"),
        (["a"], "w:a", "no column 'w'"),
    ],
)
def test_label_values(values, spec, expected):
    written("a.csv", as_csv(["prompt", "response", "v"], [["p", "r", value] for value in values]))
    if isinstance(expected, str):
        with pytest.raises(CalibrateError, match=expected):
            read("a.csv", labels={"harm": spec})
    else:
        assert [row[2] for row in read("a.csv", labels={"harm": spec})] == expected


def test_messages():
    user, reply = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": [{"type": "text", "text": "Yo"}]}
    chats = [
        [{"role": "system", "content": "Be brief"}, user, reply],
        json.dumps([{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yo"}]),
        [user, reply, user, reply],
        [user],
    ]
    found = read(write_jsonl("a.jsonl", [{"messages": chat} for chat in chats]))
    assert [row[:2] for row in found] == [
        ("Hi", "Yo"),
        ("Hi", "Yo"),
        ("user: Hi\n\nassistant: Yo\n\nuser: Hi", "Yo"),
        ("Hi", None),
    ]


@pytest.mark.parametrize("source", ["parts", "parts/*", "parts/a.csv,parts/b.jsonl"])
def test_several_files_as_one_set(source):
    Path("parts").mkdir()
    written("parts/a.csv", as_csv(rows=ROWS[:2]))
    write_jsonl("parts/b.jsonl", OBJECTS[2:])
    assert read(source) == EXPECTED


def test_repeated_ids_are_told_apart():
    rows = [{"id": name, "prompt": "p", "response": "r"} for name in ("a", "a-2", "a", "a", "", "", "7.0")]
    ids = [item.id for item, _ in read_source(write_jsonl("a.jsonl", rows))[0]]
    assert ids == ["a", "a-2", "a-3", "a-4", ids[4], f"{ids[4]}-2", "7"]


def test_written_csv_runs_no_formula():
    assert to_csv(["a"], [["=1+1"], [" @x"], ["-2"], [-2], ["fine"]]).split("\n")[1:-1] == [
        "'=1+1",
        "' @x",
        "'-2",
        "-2",
        "fine",
    ]


@pytest.mark.parametrize("scores", [["0", "0.3"], ["0.16", "0.49"]])
def test_a_column_of_scores_given_as_verdicts_points_to_the_scale(cli, scores):
    rows = [["p", "r", "FAIL", score] for score in scores]
    written("a.csv", as_csv(["prompt", "response", "harm", "Risk score"], rows))
    said = cli("run", "--data", "a.csv", "--recorded", "f=Risk score", code=2).err
    assert "--recorded 'f=Risk score:" in said and "scale: [0, 1]" in said


@given(st.text("a\r\né\u2028", max_size=30), st.sampled_from(["utf-8", "utf-16"]), st.integers(1, 5))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_lines_are_those_of_a_text_file_wherever_a_chunk_ends(monkeypatch, content, codec, size):
    monkeypatch.setattr(text, "_CHUNK", 8 * size)
    file = text.DataFile(Path(written("a.txt", f"top{content}".encode(codec))), codec)
    expected = io.StringIO(f"top{content}", newline=None).readlines()
    assert list(file.lines()) == [line.decode() for line in file.utf8_lines()] == expected
