import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import dre, dre_json, missing, record, write_jsonl

MARKUP = "</script><img src=x onerror=alert(1)>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    names = filter(None, [os.environ.get("DRE_CHROMIUM"), "chromium", "google-chrome"])
    path = next(filter(None, map(shutil.which, names)), None) or missing("Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def open_report(browser, tmp_path):
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda sent: sent.url.endswith("r.html") or problems.append(sent.url))

    def opener(records):
        dre("annotate", write_jsonl(tmp_path / "in.jsonl", records), "-o", tmp_path / "out.jsonl")
        dre("report", tmp_path / "out.jsonl", "-o", tmp_path / "r.html")
        page.goto((tmp_path / "r.html").as_uri())
        return page

    yield opener
    assert not problems
    page.close()


def test_pointing_at_a_finding_lights_its_cell(open_report):
    page = open_report([record("😀😀 Marlin has a rating of 0.704.")])
    expect(page.locator("mark")).to_have_text("0.704")
    expect(page.locator("td.lit")).to_have_count(0)
    page.hover("mark")
    expect(page.locator("td.lit")).to_have_text("0.714")
    page.hover("h1")
    expect(page.locator("td.lit")).to_have_count(0)
    page.focus(".notes li")
    expect(page.locator("td.lit")).to_have_text("0.714")
    expect(page.locator("svg.dre_rate circle")).to_have_attribute("cx", "100.0%")


def test_filters(open_report):
    omission = "The Westwater crews are Heron and Osprey. Answer: 2"
    page = open_report(
        [
            record("Tern has 9 wins. Answer: 3", omission, "Answer: 3", model="a", gold=["3"]),
            record(omission, model="b", gold=["3"]),
        ]
    )
    cards = page.locator("article")
    expect(cards).to_have_count(3)
    for field, value, count in [
        ("#kind", "", 4),
        ("#model", "a", 3),
        ("#correct", "true", 2),
        ("#kind", "incorrect_citation", 1),
        ("#kind", "omitted_information", 0),
    ]:
        page.select_option(field, value)
        expect(cards).to_have_count(count)


def test_markup_stays_text(open_report):
    table = {"title": MARKUP, "header": [MARKUP], "rows": [[MARKUP]]}
    page = open_report([record(MARKUP, table=table, model=MARKUP, question=MARKUP)])
    expect(page.locator(".text")).to_have_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_ten_thousand_responses_are_shown_a_page_at_a_time(open_report):
    page = open_report([record(*["Tern has 9 wins."] * 10, id=f"q{n}") for n in range(1000)])
    expect(page.locator("article")).to_have_count(20)
    page.click("#next")
    expect(page.locator("#count")).to_have_text("21–40 of 10000")
    page.fill("#search", "q999")
    expect(page.locator("#count")).to_have_text("1–10 of 10")


def test_labels_from_the_page_correct_the_score(open_report, tmp_path):
    lines = [record(f"Tern has 9 wins. {n}", f"Fine {n}", model=m) for m in "ab" for n in range(15)]
    page = open_report(lines)
    page.click("#review")
    expect(page.locator("#kind")).to_be_hidden()
    for card in range(6):
        page.locator("article").nth(card).get_by_role("button", name="it has a DRE").click()
    page.reload()
    page.click("#review")
    expect(page.locator('[aria-pressed="true"]')).to_have_count(6)
    with page.expect_download() as download:
        page.click("#save")
    groups = dre_json("score", tmp_path / "out.jsonl", "--labels", download.value.path())["groups"]
    assert [(g["labels"], g["dre_rate_corrected"]["value"]) for g in groups] == [(3, 1), (3, 1)]
