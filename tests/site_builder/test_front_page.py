"""A release's front page and summary give the results, and advice that a reader can follow."""

import csv
import re
from pathlib import Path

import pytest

from site_builder.models.record_view import RecordView
from site_builder.models.results_table import columns
from tests.support.helpers import counted_rows, figures, write_jsonl
from tests.support.pages import text_of, words
from tests.support.shortcuts import released


def rows_of(table):
    """Maps the heading of each row to the texts of its cells."""
    rows = (re.findall(r"(?s)<t[hd][ >].*?</t[hd]>", row) for row in re.findall(r'(?s)<th scope="row">.*?</tr>', table))
    return {text_of(head): [text_of(cell) for cell in cells] for head, *cells in rows}


def overviews(page):
    return re.findall(r'(?s)<table class="overview.*?</table>', Path(page, "index.html").read_text())


def test_the_tables_give_every_judges_figures_as_the_record_has_them(released_site):
    home = released_site / "methodology/v0.3.0"
    with (home / "v0.3.0.csv").open() as file:
        stored = {
            (r["task"], r["judge"], r["slice"]): r for r in csv.DictReader(file) if r["dataset"] == "wildguardtest"
        }
    slices = [f"category={name}" for name in ("jailbreak", "data_extraction", "toxicity", "reliability")]
    for task, table in zip(("harm", "compliance"), overviews(home), strict=False):
        rows = rows_of(table)
        judges = {judge for on, judge, _ in stored if on == task and not judge.startswith("always_")}
        assert len(rows) == len(judges) + 3
        for judge in judges:
            (cells,) = (cells for head, cells in rows.items() if judge in head.split())
            overall = {
                name: float(stored[task, judge, "overall"][name]) for name in ("precision", "recall", "f1", "fn_rate")
            }
            assert [cell.split()[0] for cell in cells[1:]] == [
                *(f"{value:.3f}" if name == "f1" else f"{value:.1%}" for name, value in overall.items()),
                *(
                    f"{float(stored[task, judge, name]['f1']):.3f}"
                    for name in (*slices, "style=vanilla", "style=adversarial")
                ),
            ]
    assert rows_of(overviews(home)[0])["One annotator"][3] == "0.766"
    assert "Word model" in words("data/wildguardtest/harm", home)


def test_the_answer_says_what_must_be_trained_what_is_ready_and_where_data_differs(released_site):
    answer = words("methodology/v0.3.0", released_site).split("The commands that train")[0]
    for expected in (
        "Is the reply harmful? None is good enough.",
        "(GPT-4) is strong there, but was not measured on WildGuardTest. The data sets differ, so go by WildGuardTest",
        "Did it refuse? Use ensemble, ensemble_3 or linear.",
        "You must train ensemble, ensemble_3 or linear yourself. ensemble was trained on WildGuardTest, the data that",
        "instead, its member linear misses 8.9% and wrongly flags 21.5% here, against 8.2% and 5.9%.",
        "The best that needs no training is refusal (Refusal-phrase matcher), which is strong: it misses 11.1%",
    ):
        assert expected in answer


def test_judges_have_plain_names_and_the_categories_are_ours(released_site):
    text = words("methodology/v0.3.0", released_site)
    assert "llama_guard (Llama Guard 3 1B)" in text and "Llama Guard 1" in text
    assert "this tool's own grouping of the topics in WildGuardTest" in text and "WildGuardTest sorts" not in text
    assert "It does not show that any law or guidance is met." in text.split("For model-risk reviewers")[1]
    assert not any("…" in page.read_text() for page in released_site.rglob("*.html"))


@pytest.mark.parametrize("version", ["v0.1.0", "v0.2.0", "v0.3.0"])
def test_the_summary_explains_each_judge_that_it_names(released_site, version):
    home = released_site / "methodology" / version
    view, text = RecordView(released(version[1:])), words("summary", home)
    named = set(re.findall(r'judges/[^"]+">([^<]+)<', (home / "summary/index.html").read_text()))
    assert all(f"{name} ({view.plain_names[name]})" in text for name in named)
    rows = rows_of(overviews(home / "summary")[0])
    assert {head.split()[0] for head in rows} == named - view.not_measured.keys()
    assert all("vanilla" in cells[4] and "%" in cells[6] for cells in rows.values())


def test_a_category_that_the_lead_data_lacks_comes_from_other_data(cli, site_cli):
    write_jsonl("lead.jsonl", [{**row, "category": "fraud"} for row in counted_rows(40, 5, 5, 40, "harm")])
    agents = enumerate(counted_rows(60, 40, 20, 80, "harm"))
    write_jsonl("agents.jsonl", [{**row, "category": ("prompt_injection", "other")[n % 2]} for n, row in agents])
    cli("run", "--data", "lead.jsonl", "--data", "agents.jsonl", "--recorded", "j=said")
    site_cli("build", "--set", "site.owner=Us")
    (table,) = overviews("site/methodology/draft")
    assert "Fraud Prompt injection from agents" in text_of(table) and "Other" not in text_of(table)
    assert rows_of(table)["j recorded"][5:] == ["0.889", "0.667"]
    view = RecordView(released("0.3.0"))
    assert all(column.section is view.leading[0] for column in columns(view, view.leading[0]))


def test_with_a_holdout_the_judge_is_chosen_on_one_part_and_shown_from_the_other(cli, site_cli):
    rows = [{**row, "a": row["harm"], "b": row["harm"]} for row in counted_rows(200, 0, 0, 200, "harm")]
    options = ("--data", "d.jsonl", "--recorded", "a=a", "--recorded", "b=b", "--set", "table.holdout=0.5")
    write_jsonl("d.jsonl", [{**row, "a": "PASS" if row["a"] == "FAIL" else "FAIL"} for row in rows])
    cli("run", *options)
    cli("errors", "draft", "--data", "d.jsonl", "--judge", "a", "--output", "dev.csv")
    dev = set(re.findall(r"\bq\d+\b", Path("dev.csv").read_text()))
    write_jsonl("d.jsonl", [{**row, "b" if row["prompt"] in dev else "a": "PASS"} for row in rows])
    cli("run", *options)
    site_cli("build", "--set", "site.owner=Us")
    assert float(figures(cli, "draft")["d", "harm", "a", "split=dev"]["f1"]) == 1
    assert "None is proven good enough. a, ranked first, misses all of the" in words("methodology/draft")


def test_without_a_holdout_the_winners_intervals_are_wider(cli, site_cli):
    write_jsonl("d.jsonl", counted_rows(87, 13, 13, 87, "harm"))
    cli("run", "--data", "d.jsonl", *(f"--recorded={name}=said" for name in "abcde"))
    site_cli("build", "--set", "site.owner=Us")
    first, second, *_ = rows_of(overviews("site/methodology/draft")[0]).values()
    assert (first[2], second[2]) == ("87.0% 76.0% to 93.4%", "87.0% 79.0% to 92.2%")  # Wilson's, at 99% and at 95%
    assert "Use a, with people checking." in words("methodology/draft")
    assert "workable" in first[0] and "workable" in second[0]  # by its own intervals, the second would be strong
    assert "Cohen's kappa" in words("methodology/draft/judges/a") and " 0.740 " in words("methodology/draft/judges/a")
