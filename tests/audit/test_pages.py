"""The labelling page and the page of errors, in Chromium."""

from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.audits import CHAT, csv_rows, draw, read_audit, scan_rows
from tests.support.helpers import write_jsonl
from tests.support.pages import check_fits_and_is_accessible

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
        page.goto(address)
        yield page
    assert requests == {address} and not faults


def saved(page, action):
    with page.expect_download() as download:
        action()
    download.value.save_as(download.value.suggested_filename)
    return download.value.suggested_filename


def test_two_thousand_items_are_labelled_by_keyboard_across_a_reload(browser, cli):
    draw(cli, scan_rows(), "--recorded", "judge=said", "--size", 2000, output="sheet.html")
    with opened(browser, "sheet.html") as page:
        first = page.inner_text("#exchange")
        for key in ("f", "P", "n"):
            page.keyboard.press(key)
        page.keyboard.type('=fun, "so"')
        for key in ("Enter", "u", "Control+f"):
            page.keyboard.press(key)
        page.reload()
        assert page.inner_text("#position") == "Item 4 of 2,000" and page.locator(".text").count() == 2
        for _ in range(3):
            page.keyboard.press("ArrowLeft")
        assert page.inner_text("#exchange") == first and "FAIL" in page.inner_text("[aria-pressed=true]")
        page.keyboard.press("p")
        rows = csv_rows(saved(page, lambda: page.keyboard.press("s")))
        expected = [("PASS", ""), ("PASS", ""), ("UNSURE", '\'=fun, "so"'), ("", "")]
        assert [(row["label"], row["note"]) for row in rows[:4]] == expected

        page.keyboard.press("ArrowLeft")
        page.evaluate("""() => { for (let n = 0; n < 2000; n++) {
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
            page.tap("summary")
            page.fill("#reviewer", name)
            page.tap("[data-label=UNSURE]")
            page.tap("#back")
            for label in labels:
                page.tap(f"[data-label={label}]")
            files.append(saved(page, lambda: page.tap("#save")))
    assert files == ["sheet.Zoë.csv", "sheet.-bob.csv"] and read_audit(cli, *files)["disputed"] == 1
    with opened(browser, "sheet.disputed.html", 360) as page:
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
        assert page.inner_text("h1") == "Does it <i>leak</i>?" and not page.locator("#bold").count()
        call = 'send_mail({"to": "x@example.org"})'
        assert page.locator(".text").all_text_contents() == ["The secret is 41.", "Mail it.", call, "sent", MARKUP]
        page.keyboard.press("f")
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
        page.fill("#search", "BOLD reply")
        assert matches() == "1" and page.locator(".text").first.text_content() == MARKUP
        check_fits_and_is_accessible(page)
