"""Labelling in the report, in Chromium."""

from playwright.sync_api import expect

from critic.measuring.truth import read_examples
from tests.dre.evaluation.samples import FAULTY, judged, response, run
from tests.support import ROOT, dre, dre_json, read_jsonl, write_jsonl

SELECT = """(node, words) => {
  const text = [...node.childNodes].find((each) => each.textContent.includes(words));
  const start = text.textContent.indexOf(words);
  getSelection().setBaseAndExtent(text, start, text, start + words.length);
}"""


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return download.value.path()


def labels_in(path):
    return {each["id"]: each["responses"][0]["label"] for each in read_jsonl(path)}


def expect_labels(page, count):
    expect(page.locator("#save")).to_have_text(f"Save labels ({count})")


def test_a_sample_labelled_by_keys_corrects_the_score(open_report, tmp_path):
    page = open_report(run(3, 15) + run(3, 15, model="b"))
    page.click("#to-sample")
    expect(page.locator("#filters")).to_be_hidden()
    place = page.locator("#has-dre").bounding_box()
    for key in "dndnddu":
        page.keyboard.press(key)
    assert page.locator("#has-dre").bounding_box() == place
    following = page.locator(".facts").inner_text()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#unsure")).to_have_attribute("aria-pressed", "true")
    page.reload()
    expect(page.locator("#progress")).to_have_text("7 of 30 labelled")
    assert page.locator(".facts").inner_text() == following
    groups = dre_json("score", tmp_path / "in.jsonl", "--labels", saved(page))["groups"]
    assert sorted((g["labels"], g["dre_rate_corrected"]["value"] == 1) for g in groups) == [
        (3, False),
        (3, True),
    ]


def test_a_double_click_counts_once(open_report):
    page = open_report(run(1, 5))
    page.get_by_role("button", name="Reject").dblclick(delay=30)
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    page.get_by_role("button", name="Clear label").click()
    page.click("#to-sample")
    page.dblclick("#no-dre", delay=30)
    expect(page.locator("#progress")).to_have_text("1 of 5 labelled")


def test_marks_and_rejections_train_a_critic_but_never_correct_a_rate(open_report, tmp_path):
    second = FAULTY | {"start": 8, "end": 13, "cells": []}
    missed = response(answer="😀 9 wins")
    records = [
        judged(0, missed),
        *run(2, 2)[1:],
        judged(2, response("dre", findings=[FAULTY, second])),
    ]
    page = open_report(records, address="#kind=")
    first, *others = page.locator("article").all()
    first.locator(".text").evaluate(SELECT, "9 wins")
    expect(first.locator(".picker")).to_contain_text("click the cell")
    first.locator("td", has_text="7").click()
    first.get_by_role("button", name="Mark as misquoted").click()
    expect(first.locator("mark")).to_have_text("9 wins")
    for card in others:
        card.get_by_role("button", name="Reject").first.click()
    expect(others[1].locator("mark")).to_have_text("first")

    path = saved(page)
    labels, start = labels_in(path), missed["text"].index("9 wins")
    assert labels["q0"]["spans"] == [
        {"start": start, "end": start + 6, "table": 0, "cells": [[0, 1]], "kind": FAULTY["kind"]}
    ]
    assert [span["start"] for span in labels["q2"]["spans"]] == [8]
    assert [example.truth.has_dre for example in read_examples(path)] == [True, False, True]
    refusal = dre("score", tmp_path / "in.jsonl", "--labels", path, expect=2)
    assert "only a random sample" in refusal.stderr
    first.get_by_role("button", name="Remove").click()
    expect_labels(page, 2)
    page.click("#to-sample")
    expect(page.locator("#progress")).to_have_text("0 of 3 labelled")


def test_labels_outlast_a_second_tab_and_a_rebuild(open_report):
    one, two = (open_report(run(4, 4)) for _ in range(2))
    one.get_by_role("button", name="No DRE").nth(0).click()
    two.get_by_role("button", name="Has a DRE").nth(1).click()
    expect_labels(one, 2)
    expect_labels(two, 2)
    rebuilt = open_report(run(0, 9, judge="other")[::-1])
    verdicts = {name: label["dre"] for name, label in labels_in(saved(rebuilt)).items()}
    assert verdicts == {"q0": False, "q1": True}


def test_a_saved_file_loads_back_and_loses_nothing(open_report, tmp_path):
    page = open_report(run(2, 6), address="#sample=random")
    for key in "dnd":
        page.keyboard.press(key)
    lines = read_jsonl(saved(page))
    stray = judged(99, response(label={"dre": True}))
    page.evaluate("localStorage.clear()")
    page.reload()
    expect_labels(page, 0)
    page.set_input_files("#file", write_jsonl(tmp_path / "labels.jsonl", [*lines, stray]))
    expect(page.locator("#message")).to_contain_text("Loaded 3 of 4 labels")
    expect(page.locator("#progress")).to_have_text("3 of 6 labelled")
    *again, kept = read_jsonl(saved(page))
    assert (again, kept["id"]) == (lines, "q99")

    (tmp_path / "bad.jsonl").write_text('{"responses": []}\n{"id": \n')
    page.set_input_files("#file", tmp_path / "bad.jsonl")
    expect(page.locator("#message")).to_contain_text("bad.jsonl, line 2")


def test_labels_of_the_first_release_load(open_report):
    stored = ROOT / "tests/formats/v1"
    page = open_report(read_jsonl(stored / "records.jsonl"))
    page.set_input_files("#file", stored / "labels.jsonl")
    expect(page.locator("#message")).to_have_text("Loaded 2 of 2 labels.")
