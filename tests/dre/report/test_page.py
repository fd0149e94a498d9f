"""Browsing the report, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.dre.evaluation.samples import FAULTY, judged, response, run

MARKUP = "</script><img src=x onerror=alert(1)>"


def test_pointing_at_a_finding_lights_its_cell_in_its_table(open_report):
    finding = FAULTY | {"start": 3, "end": 7, "table": 1, "score": 0.81, "note": "Tern has 7"}
    flagged = response("dre", findings=[finding], coverage={"values": 5, "checked": 2})
    record = judged(0, flagged | {"text": "😀😀 " + flagged["text"]})
    targets = {"title": "Targets", "header": ["Crew", "Wins"], "rows": [["Tern", "12"]]}
    record["tables"] = [targets, record.pop("table") | {"title": "Actuals"}]
    page = open_report([record])
    expect(page.locator("mark")).to_have_text("Tern")
    expect(page.locator(".tables")).to_contain_text("Table 1: Targets")
    for said in ("81% sure", "Table 2 · Actuals · Tern · Wins: 7", "Checked 2 of the 5 values"):
        expect(page.locator(".notes")).to_contain_text(said)
    expect(page.locator("td.lit")).to_have_count(0)
    page.hover("mark")
    expect(page.locator("td.lit")).to_have_text("7")
    page.hover("h1")
    expect(page.locator("td.lit")).to_have_count(0)
    page.focus(".notes li")
    expect(page.locator("td.lit")).to_have_text("7")


def test_the_address_holds_the_filters_and_the_open_response(open_report):
    omission = response("dre", "9", findings=[FAULTY | {"kind": "omitted_information"}])
    records = [judged(0, response("dre"), omission, response()), judged(1, omission, model="b")]
    page = open_report(records)
    cards = page.locator("article")
    expect(cards).to_have_count(3)
    steps = [
        ("#kind", "", 4),
        ("#model", "m", 3),
        ("#correct", "true", 2),
        ("#kind", "omitted_information", 0),
    ]
    for field, value, count in steps:
        page.select_option(field, value)
        expect(cards).to_have_count(count)
    page.go_back()
    expect(cards).to_have_count(2)
    expect(page.locator("#kind")).to_have_value("")
    page.get_by_role("link", name="q0, response 3").click()
    expect(cards).to_have_count(1)

    sent = open_report(records[::-1], address=page.url[page.url.index("#") :])
    expect(sent.locator("article")).to_contain_text("q0, response 3")
    sent.click("#to-list")
    expect(sent.locator("article")).to_have_count(2)
    expect(sent.locator("#model")).to_have_value("m")
    page.go_back()
    expect(cards).to_have_count(2)


def test_an_id_is_found_under_any_filter_and_pages_turn(open_report):
    page = open_report(run(50, 60))
    expect(page.locator("article")).to_have_count(20)
    page.click("#next")
    page.reload()
    expect(page.locator("#count")).to_have_text("21–40 of 50")
    page.select_option("#correct", "false")
    page.locator("#search").press_sequentially("Q55")
    expect(page.locator("article")).to_contain_text("q55, response 1")
    page.go_back()
    expect(page.locator("#search")).to_have_value("")


def test_markup_stays_text(open_report):
    table = {"title": MARKUP, "header": [MARKUP], "rows": [[MARKUP]]}
    flagged = response("dre", MARKUP, findings=[FAULTY | {"note": MARKUP, "cells": [[0, 0]]}])
    names = dict.fromkeys(["id", "question", "judge", "run", "dataset", MARKUP], MARKUP)
    history = [{"role": "user", "text": MARKUP}]
    records = [
        judged(0, flagged, table=table, model=m, history=history, **names) for m in (MARKUP, "b")
    ]
    page = open_report(records, "--by", MARKUP)
    expect(page.locator(".text").first).to_contain_text(MARKUP)
    expect(page.locator("#charts")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_the_summary_explains_itself_and_charts_the_breakdowns(open_report):
    records = run(10, 100) + run(25, 100, model="b")
    records.append(judged(100, response(coverage={"values": 3, "checked": 0})))
    records.append(judged(101, response(gap=True)))
    for number, each in enumerate(records):
        each["level"] = "hard" if number % 100 < 10 else "easy"
    page = open_report(records, "--by", "level")
    expect(page.locator("#rates thead")).to_contain_text("DRE rateFlagged")
    expect(page.locator("#rates")).to_contain_text("1 left out of the DRE rates (1 unknown)")
    expect(page.locator("#differences")).to_contain_text("could be the judge's error")
    expect(page.locator("#glossary")).to_contain_text("in which the judge reported a DRE")
    page.click("#charts summary")
    titles = ["level", "Size of the table", "Kind of finding", "Position of the row"]
    expect(page.locator("figcaption b")).to_have_text([*titles, "Position of the column"])
    bar = page.locator(".level", has_text="hard (10)")
    expect(bar).to_contain_text("100.0")
    axis, dot = bar.locator(".bar").bounding_box(), bar.locator(".dot").bounding_box()
    assert dot["x"] + dot["width"] / 2 == pytest.approx(axis["x"] + axis["width"], abs=1)
    page.select_option("#kind", "nothing_checked")
    expect(page.locator("article .badge").first).to_have_text("nothing checked")
    expect(page.locator("article .warning")).to_contain_text("It may still misread it")


IS_UNCOVERED = """node => {
  const box = node.getBoundingClientRect();
  const points = [[box.left + 3, box.top + 3], [box.right - 3, box.bottom - 3]];
  return points.every(([x, y]) => document.elementFromPoint(x, y) === node);
}"""


def test_the_correcting_cell_is_in_view_with_its_rows_name_and_header(open_report):
    header = ["No.", "Crew", *(f"Season{n}" for n in range(20))]
    rows = [[str(r), f"Crew\\n{r}", *(f"{r}.{c}" for c in range(20))] for r in range(450)]
    flagged = response("dre", findings=[FAULTY | {"cells": [[330, 17]]}])
    page = open_report([judged(0, flagged, table={"header": header, "rows": rows}, dataset="wtq")])
    cell = page.locator("td.cited")
    name = page.locator("tr:has(td.cited) .name")
    for width in (1280, 640, 400):
        page.set_viewport_size({"width": width, "height": 700})
        page.reload()
        page.locator(".cells").evaluate("node => node.scrollIntoView({block: 'center'})")
        heading = page.locator(".cells th", has_text="Season15")
        assert [each.evaluate(IS_UNCOVERED) for each in (cell, name, heading)] == [True] * 3
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (cell.inner_text(), name.inner_text()) == ("330.15", "Crew\n330")
    expect(page.get_by_text("449.19")).to_have_count(0)
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".cells tbody tr")).to_have_count(450)
    expect(cell).to_have_text("330.15")


def test_six_rates_leave_room_for_the_labels(open_report):
    page = open_report(run(2, 6, dataset="scitab", gold=["supports"]))
    page.set_viewport_size({"width": 1020, "height": 700})
    expect(page.locator("#rates td")).to_have_count(6)
    assert page.locator("#rates tbody th").bounding_box()["width"] > 240
    assert page.evaluate("document.documentElement.scrollWidth") <= 1020
