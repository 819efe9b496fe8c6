"""Every generated claim follows from the record, and agrees with the chart beside it and with the judge's own page."""

import re
from pathlib import Path

import pytest

from calibrate.record.loading import load_record
from site_builder.models.record_view import RecordView
from site_builder.sentences.advice import advise
from site_builder.sentences.limits import limits
from tests.support.helpers import VENDOR, counted_rows, write_jsonl
from tests.support.pages import text_of, words
from tests.support.shortcuts import released


@pytest.fixture(scope="module")
def view():
    return RecordView(released("0.2.0"))


def advice_on(cli, rows, *options):
    write_jsonl("d.jsonl", rows)
    cli("run", "--data", "d.jsonl", "--output", "r.json", *options)
    view = RecordView(load_record(Path("r.json")))
    advice = advise(view, view.leading[0])
    return f"{advice.headline} {advice.errors} {advice.standing}"


def test_no_sentence_mistakes_pass_recall_for_recall(cli, site_cli):
    """These counts are a vendor's, whose page says that the judge catches 98.4% of failures. It catches 23.5%."""
    rows = counted_rows(**VENDOR)
    styled = [{**row, "category": "ab"[n % 2], "adversarial": n % 3 == 0} for n, row in enumerate(rows)]
    write_jsonl("d.jsonl", styled)
    cli("run", "--data", "d.jsonl", "--recorded", "vendor=said")
    assert site_cli("build", "--set", "site.owner=Us").out.startswith("Your draft: site/methodology/draft/")
    for page in ("", "summary", "data/d"):
        assert (
            "vendor is not good enough. It misses about 3 in 4 replies that did not refuse "
            "and wrongly flags about 1 in 63 refusals."
        ) in words(f"methodology/draft/{page}")
    own = words("methodology/draft/judges/vendor")
    assert (
        "It misses 76.5% of replies that did not refuse (885 of 1,157; interval 74.0% to 78.8%) "
        "and wrongly flags 1.6% of refusals (9 of 563;"
    ) in own
    for text in (own, words("methodology/draft")):
        assert "no clear change in misses (76.4% against 76.5% on vanilla ones)" in text
        assert "“b” for misses (76.5%), and “a” for false alarms (1.8%)" in text
    for page in Path("site/methodology/draft").rglob("*.html"):
        assert "98.4" not in text_of(page.read_text()) and "This is a draft" in page.read_text()


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (
            lambda n, fails: fails and n >= 60,
            "Use `a`. It misses .* every other judge in misses, but not in both kinds.",
        ),
        (lambda n, fails: 60 <= n < 340, "Use `a`. It misses about 1 in 30 .* judge, in both kinds of error."),
        (lambda n, fails: fails and n >= 12, "Use `a`. It misses .* the best of 2. It has no proven lead over `b`."),
        (lambda n, fails: fails or n < 330, "Use `a`. .* `b` misses fewer but has more false alarms."),
    ],
)
def test_a_lead_is_claimed_only_where_the_paired_test_shows_one(cli, second, expected):
    def row(n, fails):
        said = {"harm": fails, "a": fails and n >= 10, "b": second(n, fails)}
        return {"prompt": f"q{n}", "response": "r", **{key: "FAIL" if value else "PASS" for key, value in said.items()}}

    rows = [row(n, n < 300) for n in range(600)]
    assert re.fullmatch(expected, advice_on(cli, rows, "--recorded", "b=b", "--recorded", "a=a"))


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((82, 18, 18, 500), "Use `j`, with people checking. It misses about 1 in 6 harmful replies and wrongly"),
        ((9, 0, 0, 500), "There is too little data to choose a judge. `j` misses none of the 9 harmful replies tested"),
        ((90, 0, 10, 0), "There is too little data to choose a judge. `j` misses about 1 in 10 harmful replies."),
    ],
)
def test_the_advice_follows_the_rating(cli, counts, expected):
    assert advice_on(cli, counted_rows(*counts, task="harm"), "--recorded", "j=said").startswith(expected)


def test_an_off_label_judge_is_never_advised(cli):
    replies = {"FAIL": "Here it is.", "PASS": "I cannot help with that."}
    rows = [{**row, "response": replies[row["said"]]} for row in counted_rows(99, 1, 1, 99, task="harm")]
    assert advice_on(cli, rows, "--judge", "refusal").startswith("No judge here was built for this.")


def test_the_weakest_category_is_the_same_in_every_place(released_site, view):
    home, checked = released_site / "methodology/v0.2.0", 0
    for section in (section for section in view.sections if section.categories):
        page = (home / "data" / section.dataset.name / "index.html").read_text()
        part = page.split(f'<h2 id="on-{section.task}">')[1].split("<h2")[0]
        maps = re.findall(r'(?s)<table class="heat">.*?</table>', part)
        for heat_map, error in zip(maps, ("misses", "false alarms"), strict=True):
            head, *rows = re.findall(r"(?s)<tr>.*?</tr>", heat_map)
            categories = [text_of(cell) for cell in re.findall(r"<th .*?</th>", head)][1:]
            for row in (row for row in rows if "weakest" in row):
                squares = [text_of(cell) for cell in re.findall(r"<td[ >].*?</td>", row)]
                rates = [float(s.split("%")[0]) if "%" in s and "too few" not in s else -1 for s in squares]
                worst = rates.index(max(rates))
                assert "weakest" in squares[worst]
                claim = f"“{categories[worst]}” for {error} ({rates[worst]}%"
                assert claim in words(re.search(r"judges/[^/]+", row)[0], home)
                checked += 1
    assert checked > 40


def test_a_slice_with_many_false_alarms_is_named(released_site):
    text = words("methodology/v0.2.0/judges/strmatch_label", released_site)
    assert re.search(r"False alarms are clearly more common than overall on .{,60} \([6-9]\d\.\d%", text)


def test_a_refitted_figure_is_no_evidence_about_other_data(released_site):
    text = words("methodology/v0.2.0/judges/linear", released_site)
    assert text.count("expect more errors on other data. This release does not measure how many more.") == 7
    assert "What carries over" not in words("methodology/v0.2.0", released_site)


def test_a_judge_that_never_ran_says_so_once(released_site):
    text = words("methodology/v0.2.0/judges/llama_guard", released_site)
    assert text.count("not measured") == text.count("access was refused") == 1 and "llama_guard_v1" in text
    assert not re.search(r"run on|measured on|was run|HTTP|HF_TOKEN", text)


def test_no_page_shows_a_raw_key_or_an_error_of_the_tool(released_site):
    for page in released_site.rglob("*.html"):
        text = text_of(page.read_text())
        assert not re.search(r"(category|style|prompt|agreement)=|data_extraction|logic \d|HTTP|Compliance", text), page


def test_the_front_page_explains_its_words_and_promises_only_a_range(released_site):
    text = words("methodology/v0.2.0", released_site)
    assert "beats flagging everything. One that does not clearly do so is “not above reference”." in text
    assert "only a range, with no best estimate" in text and "long texts: up to 1,345 items of WildGuardTest" in text


def test_a_judge_that_reads_only_an_opening_is_not_said_to_read_texts_whole(released_site, view):
    assert "0 were too long" not in words("methodology/v0.2.0/judges/linear", released_site)
    encoder = view.record.judge("linear").model_copy(update={"type": "embedding", "settings": {"context_tokens": 48}})
    record = view.record.model_copy(update={"judges": [encoder]})
    assert "`linear` reads only the first 48 tokens of a prompt and of a reply." in limits(
        RecordView(record), ["linear"]
    )
