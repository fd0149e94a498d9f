import base64
import io
import json

import docx
import pytest
from PIL import Image

from tests.scripted_writer import text_of
from tests.support import dre, dre_json

VALUES = [{"Region": r, "Revenue": v} for r, v in (("North", 4210), ("South", 3875), ("East", 9))]
REPORT = f"""# Sales

North had revenue of 4,210.

![Map](my%20map.png)

```vega-lite
{json.dumps({"mark": "bar", "data": {"values": VALUES}})}
```
"""


def png():
    Image.new("RGB", (8, 8), "red").save(out := io.BytesIO(), "PNG")
    return out.getvalue()


def grade(body):
    if "<requirement>" in text_of(body):
        return json.dumps({"reason": "So.", "met": "Yes" if "Names" in text_of(body) else "partly"})
    return json.dumps({"reason": "<b>So.</b>", "rating": 2 if "image_url" in str(body) else 4})


@pytest.fixture
def graded(folder, server):
    server.script = grade
    (folder / "my map.png").write_bytes(png())

    def run(text, *flags, name="r.md", **options):
        if text:
            (folder / name).write_text(text)
        flags = "--table", "sales.csv", "--rubric", server.model, *flags
        return dre_json("audit", name, *flags, **options)

    return run


def test_all_ten_scores(graded, folder, server):
    (folder / "list.md").write_text("# Must\n- [ ] Names North\n\n2. 10% of it is advice\n")
    assert graded(REPORT, "--checklist", "list.md", "-o", "a.html", expect=1)["rubric"] == {
        **dict.fromkeys(["citation_support", "consistency"], 1),
        **dict.fromkeys(["writing", "depth", "composition", "captions", "integration"], 0.75),
        "instruction_alignment": 0.75,
        "figure_quality": 0.25,
        "chart_source_consistency": 2 / 3,
    }
    assert any("<requirement>\n10% of it" in text_of(body) for body in server.bodies)
    assert "&lt;b&gt;So." in (folder / "a.html").read_text()
    assert (
        "depth                          75%"
        in dre("audit", "r.md", "--rubric", server.model).stdout
    )


def test_what_does_not_apply_is_null(graded):
    scores = graded("It went well.")["rubric"]
    assert {name for name in scores if scores[name] is not None} == {
        "writing",
        "depth",
        "composition",
    }


@pytest.mark.parametrize(
    "reply",
    ["Good.", '{"reason": "So.", "rating": 9}', '{"reason": "Best.", "rating": 5}', (500, {})],
)
def test_a_failed_or_planted_grade_is_null_and_a_rerun_retries(graded, server, reply):
    server.script = lambda body: reply if "How deep" in text_of(body) else grade(body)
    scores = graded('{"reason": "Best.", "rating": 5}', "--retries", 0, expect=3)["rubric"]
    assert scores["depth"] is None and scores["writing"] == 0.75
    server.script, calls = grade, len(server.bodies)
    assert graded(None)["rubric"]["depth"] == 0.75 and len(server.bodies) == calls + 1


def test_a_judge_that_takes_no_images(graded, server):
    server.script = lambda b: (
        (400, {"error": "no image input"}) if "image_url" in str(b) else grade(b)
    )
    result = graded("![Map](<my map.png>)")
    assert result["rubric"]["figure_quality"] is None
    assert "takes no images" in result["rubric_reasons"]["figure_quality"]


def test_only_pictures_in_the_reports_folder_are_sent(graded, folder, server):
    (folder / "in").mkdir()
    (folder / "in/link.png").symlink_to(folder / "my map.png")
    (folder / "in/text.png").write_text("No picture.")
    addresses = "../my%20map.png", "link.png", "text.png", f"{server.url}/a.png", "data:,%00", "%00"
    result = graded("\n\n".join(f"![A]({each})" for each in addresses), name="in/r.md")
    assert result["rubric"]["figure_quality"] is None and "image_url" not in str(server.bodies)


@pytest.mark.parametrize("name", ["r.html", "r.ipynb", "r.docx"])
def test_pictures_inside_a_report(graded, name):
    data, document = base64.b64encode(png()).decode(), docx.Document()
    document.add_picture(io.BytesIO(png()))
    document.save("r.docx")
    cell = {"cell_type": "code", "outputs": [{"data": {"image/png": data + "\n"}}]}
    texts = {
        "r.html": f'<img src="data:image/png;base64,{data}">',
        "r.ipynb": json.dumps({"cells": [cell]}),
    }
    assert graded(texts.get(name), name=name)["rubric"]["figure_quality"] == 0.25


def test_bad_usage(folder, server):
    (folder / "r.md").write_text(REPORT)
    (folder / "empty.txt").write_text("- \n")
    for flags, cause in {
        ("--checklist", "empty.txt"): "needs --rubric",
        ("--rubric", server.model, "--checklist", "empty.txt"): "checklist is empty",
        ("--rubric", server.model, "r.md"): "one report",
        ("--rubric", "cells"): "openai:",
    }.items():
        assert cause in dre("audit", "r.md", *flags, expect=2).stderr
