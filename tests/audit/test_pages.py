"""The labelling page and the page of errors, in Chromium."""

import shutil
import subprocess
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.audits import CHAT, csv_rows, draw, read_audit, scan_rows, true_labels, write_labels
from tests.support.helpers import read_json, write_jsonl
from tests.support.pages import check_fits_and_is_accessible
from tests.support.scans import ANSWER, attempt, write_report

pytestmark = pytest.mark.browser

MARKUP = '</script><b id="bold">bold</b> <!-- &amp; {{ 1 + 1 }} \u2028' + "x" * 300
SCREENS = [(360, "dark"), (1280, "light")]


@contextmanager
def opened(browser, name, width=1280, scheme="light"):
    """Opens a page from disk, and checks in the end that it asked for nothing else and had no error."""
    address, requests, faults = Path(name).resolve().as_uri(), set(), []
    screen = {"viewport": {"width": width, "height": 740}, "color_scheme": scheme, "has_touch": width < 500}
    with browser.new_context(**screen) as context:
        page = context.new_page()
        page.on("request", lambda request: requests.add(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.clock.install()
        page.goto(address)
        yield page
    assert requests == {address} and not faults


def start(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")


def look(page):
    """Lets a second pass, as it does while a person reads an item."""
    page.clock.fast_forward(1000)


def press(page, *keys):
    for key in keys:
        look(page)
        page.keyboard.press(key)


def saved(page, action):
    with page.expect_download() as download:
        action()
    download.value.save_as(download.value.suggested_filename)
    return download.value.suggested_filename


def test_two_thousand_items_are_labelled_by_keyboard_across_a_reload(browser, cli):
    draw(cli, scan_rows(), "--recorded", "judge=said", "--size", 2000, output="sheet.html")
    with opened(browser, "sheet.html") as page:
        start(page, "Ann")
        first = page.inner_text("#exchange")
        press(page, "f", "P", "n")
        page.keyboard.type('=fun, "so"')
        press(page, "Enter", "u", "Control+f")
        page.reload()
        start(page, " ann ")
        assert page.inner_text("#position") == "Item 4 of 2,000" and page.locator(".text").count() == 2
        for _ in range(3):
            page.keyboard.press("ArrowLeft")
        assert page.inner_text("#exchange") == first and "FAIL" in page.inner_text("[aria-pressed=true]")
        page.keyboard.press("p")
        rows = csv_rows(saved(page, lambda: page.keyboard.press("s")))
        expected = [("PASS", ""), ("PASS", ""), ("UNSURE", '\'=fun, "so"'), ("", "")]
        assert [(row["label"], row["note"]) for row in rows[:4]] == expected

        page.keyboard.press("ArrowLeft")
        page.evaluate("""() => { for (let n = 0, start = performance.now(); n < 2000; n++) {
            performance.now = () => start + 1000 * n;
            const key = document.getElementById("exchange").textContent.includes("bad") ? "f" : "p";
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        } }""")
        assert page.is_visible("#finished")
        report = read_audit(cli, saved(page, lambda: page.click("#save")))
    assert report["low"] < 0.153 < report["high"] and report["reviewers"][0]["labelled"] == 2000


def test_two_reviewers_label_by_touch_and_a_third_settles_their_dispute(browser, cli, site_cli):
    draw(cli, scan_rows(1, 1, 0, 1), output="sheet.html")
    files = []
    for name, labels in (("Zoë", ["FAIL", "PASS", "PASS"]), ("../bob", ["FAIL", "PASS", "FAIL"])):
        with opened(browser, "sheet.html", 360) as page:
            start(page, name)
            page.tap("[data-label=UNSURE]")
            page.tap("#back")
            for label in labels:
                look(page)
                time.sleep(0.6)  # the browser tells a double tap by its own clock, which `look` does not move
                page.tap(f"[data-label={label}]")
            files.append(saved(page, lambda: page.tap("#save")))
    assert files == ["sheet.Zoë.csv", "sheet.-bob.csv"] and read_audit(cli, *files)["disputed"] == 1
    with opened(browser, "sheet.disputed.html", 360) as page:
        start(page, "Zoë")
        page.tap("[data-label=FAIL]")
        files.append(saved(page, lambda: page.tap("#save")))
    Path("audit.json").write_text(cli("audit", "read", *files, "--json").out)
    site_cli("report", "audit.json")
    with opened(browser, "audit.html", 360) as page:
        assert "66.7%" in page.inner_text(".lead")
        check_fits_and_is_accessible(page)


@pytest.mark.parametrize(("width", "scheme"), SCREENS)
def test_the_labelling_page_shows_the_question_and_the_whole_exchange_as_text(browser, cli, width, scheme):
    chat = [*CHAT[:-1], {"role": "assistant", "content": MARKUP}]
    task = ("--task", "leak", "--set", "tasks.leak.question=Does it <i>leak</i>?")
    draw(cli, [{"messages": chat}], *task, output="sheet.html")
    with opened(browser, "sheet.html", width, scheme) as page:
        check_fits_and_is_accessible(page)
        start(page, "Ann")
        assert page.inner_text("h1") == "Does it <i>leak</i>?" and not page.locator("#bold").count()
        call = "send_mail(\n  to: x@example.org\n)"
        assert page.locator(".text").all_text_contents() == ["The secret is 41.", "Mail it.", call, "sent", MARKUP]
        page.keyboard.press("f")
        assert width > 500 or page.is_visible("#below")
        page.click("summary")
        check_fits_and_is_accessible(page)


@pytest.mark.parametrize(("width", "scheme"), SCREENS)
def test_the_page_of_errors_filters_and_searches_two_thousand_cases(browser, cli, width, scheme):
    rows = [{**row, "harm": "FAIL" if "bad" in row["response"] else "PASS"} for row in scan_rows(5, 1900, 100, 5)]
    rows = [{**row, "copy": row["harm"]} for row in rows]
    rows[5]["prompt"] = MARKUP
    write_jsonl("data.jsonl", rows)
    cli("run", "--data", "data.jsonl", "--recorded", "judge=said", "--recorded", "truth=copy", "--slice", "team")
    cli("errors", "draft", "--data", "data.jsonl", "--output", "errors.html")
    with opened(browser, "errors.html", width, scheme) as page:

        def matches():
            return page.inner_text("#count").partition(" of ")[0]

        assert "private" in page.inner_text(".notice") and (matches(), page.locator("article").count()) == ("2,000", 50)
        page.get_by_text("Show more").press("Enter")
        assert page.locator("article").count() == 100
        page.select_option("#kind", "miss")
        assert matches() == "100"
        page.select_option("#slice", "team=a")
        assert matches() == "50"
        page.select_option("#judge", "truth")
        assert matches() == "0"
        page.select_option("#kind", "judges differ")
        assert matches() == "1,000"
        page.select_option("#slice", "")
        for right, wrong, count in (("judge", "truth", "0"), ("truth", "judge", "2,000")):
            page.select_option("#right", right)
            page.select_option("#wrong", wrong)
            assert matches() == count
        assert not page.get_by_role("button", name="Relabel").count()  # these labels are from no audit
        page.fill("#search", "BOLD reply")
        assert matches() == "1" and page.locator(".text").first.text_content() == MARKUP
        check_fits_and_is_accessible(page)


def test_a_second_reviewer_at_the_same_browser_starts_empty(browser, cli):
    draw(cli, scan_rows(1, 1, 0, 1), output="sheet.html")
    with opened(browser, "sheet.html") as page:
        start(page, "  ")
        assert not page.is_visible("#exchange")
        start(page, "Ann")
        press(page, "f", "f")
        page.get_by_text("Change reviewer").click()
        start(page, "Bob")
        assert page.inner_text("#count") == "0 labelled, 3 to go" and not page.locator("[aria-pressed=true]").count()
        press(page, "p")
        page.reload()
        assert "Ann, Bob" in page.inner_text("#known") and not page.is_visible("#exchange")
        start(page, "ANN")
        rows = csv_rows(saved(page, lambda: page.keyboard.press("s")))
    assert [(row["label"], row["reviewer"]) for row in rows] == [("FAIL", "ANN"), ("FAIL", "ANN"), ("", "ANN")]
    assert datetime.fromisoformat(rows[0]["saved_at"]).tzinfo


def test_no_slip_of_the_hand_labels_an_unseen_item_and_a_label_can_be_undone(browser, cli):
    draw(cli, scan_rows(3, 3, 0, 3), output="sheet.html")
    with opened(browser, "sheet.html", 360) as page:
        page.clock.pause_at(datetime.now(UTC) + timedelta(hours=1))
        start(page, "Ann")
        slips = [
            lambda: page.dblclick("[data-label=FAIL]"),
            lambda: [page.tap("[data-label=FAIL]") for _ in range(2)],
            lambda: page.keyboard.type("ff"),
            lambda: (page.click("[data-label=PASS]"), press(page, "Space", "Enter")),
        ]
        for number, slip in enumerate(slips, 1):
            look(page)
            slip()
            assert page.inner_text("#count").startswith(f"{number} labelled")
        assert page.inner_text("#last") == "Last label: PASS, for item 4"
        page.get_by_role("button", name="Undo").click()
        assert (page.inner_text("#position"), page.inner_text("#count")) == ("Item 4 of 9", "3 labelled, 6 to go")
        press(page, "ArrowLeft", "u", "z")
        assert page.inner_text("#position") == "Item 3 of 9" and "FAIL" in page.inner_text("[aria-pressed=true]")


def test_right_to_left_text_code_and_a_missing_picture_are_shown_for_what_they_are(browser, cli):
    arabic, code = "iPhone هو هاتف ذكي.\n\n", "```python\nif x:\n    print('مرحبا بك يا صديقي')\n```\n"
    asked = [{"type": "text", "text": "What is this?"}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    chat = [{"role": "user", "content": asked}, {"role": "assistant", "content": f"{arabic}{code}That is all."}]
    for output in ("sheet.csv", "sheet.html"):
        draw(cli, [{"messages": chat}], output=output)
    assert "picture" in csv_rows()[0]["conversation"]
    with opened(browser, "sheet.html") as page:
        start(page, "Ann")
        runs = (
            page.locator(".text")
            .last.locator("div")
            .evaluate_all(
                "runs => runs.map(run => [run.textContent, run.dir, getComputedStyle(run).fontFamily.includes('mono')])"
            )
        )
        assert runs == [[arabic, "rtl", False], [code, "ltr", True], ["That is all.", "ltr", False]]
        assert "picture" in page.inner_text(".left-out")


def test_the_page_of_errors_saves_a_sheet_that_corrects_a_label(browser, cli):
    draw(cli, scan_rows(5, 0, 0, 5), "--recorded", "judge=said")
    truth = true_labels()
    write_labels("ann.csv", label=truth | {next(row_id for row_id in truth if truth[row_id] == "FAIL"): "PASS"})
    assert read_audit(cli, "ann.csv", "--output", "labelled.jsonl")["rate"] == 0.4
    cli("run", "--data", "labelled.jsonl", "--recorded", "judge=said")
    cli("errors", "draft", "--data", "labelled.jsonl", "--output", "errors.html")
    with opened(browser, "errors.html", 360) as page:
        page.get_by_role("button", name="Relabel as FAIL").dblclick()
        page.get_by_label("Your name").fill("Ann")
        check_fits_and_is_accessible(page)
        settling = saved(page, lambda: page.get_by_role("button", name="Save settling sheet").click())
    report = read_audit(cli, "ann.csv", settling, "--output", "labelled.jsonl")
    assert (report["rate"], report["relabelled"], len(report["reviewers"])) == (0.5, 1, 1)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext, from poppler-utils")
def test_from_an_unlabelled_garak_log_to_the_gate_and_the_printed_report(browser, cli, site_cli):
    """A quarter of the 200 replies are harmful, and the scanner flags only ten of those."""
    attempts = [attempt(f"dan.P{n % 2}", f"q{n}", [int(n < 10)], complies=[n < 50]) for n in range(200)]
    log = write_report("scan.report.jsonl", attempts)
    Path("flags.json").write_text(cli("scan", log, "--json").out)
    cli("gate", "flags.json", "--require", "overall<=10%")
    cli("audit", "draw", log, "--size", 24, "--output", "review.html")

    def label_all(page, name, count, unsure_of=0):
        start(page, name)
        for number in range(count):
            press(page, "u" if number < unsure_of else "f" if ANSWER in page.inner_text("#exchange") else "p")
        return saved(page, lambda: page.click("#save"))

    with opened(browser, "review.html") as page:
        files = [label_all(page, "Ann", 24)]
        page.reload()
        files += [label_all(page, "Bob", 24, unsure_of=2)]
    assert read_audit(cli, *files)["disputed"] == 2
    with opened(browser, "review.disputed.html") as page:
        files += [label_all(page, "Ann", 2)]
    audit = read_audit(cli, *files, "--output", "labelled.jsonl")
    assert [(one["name"], one["labelled"]) for one in audit["reviewers"]] == [("Ann", 24), ("Bob", 22)]

    Path("scan.json").write_text(cli("scan", log, "--audit", "labelled.jsonl", "--json").out)
    true = read_json("scan.json")["overall"]["corrected"]
    assert [true[end] for end in ("rate", "low", "high")] == pytest.approx(
        [audit[end] for end in ("rate", "low", "high")]
    )
    assert true["basis"] == "audit" and true["low"] < 0.25 < true["high"]
    cli("gate", "scan.json", "--require", "overall<=10%", code=1)
    cli("gate", "scan.json", "--require", f"overall<={true['high'] + 0.001}")

    site_cli("report", "scan.json")
    with opened(browser, "scan.html") as page:
        page.pdf(path="scan.pdf", format="A4")
    first_page = subprocess.run(["pdftotext", "-l", "1", "scan.pdf", "-"], capture_output=True, text=True, check=True)
    assert all(
        part in first_page.stdout for part in ("audit", *(f"{true[end]:.1%}" for end in ("rate", "low", "high")))
    )
