import json
from pathlib import Path

import pytest
from filelock import FileLock
from PIL import Image

from tests.dre.report.conftest import browser  # noqa: F401
from tests.fake_server import completion
from tests.scripted_writer import scripted, text_of
from tests.support import dre, dre_json

SALES = """Region,Revenue,Stores
North,"4,210",38
South,"3,875",41
East,"5,140",52
West,"2,960",27
"""
RIGHT, WRONG = "North had revenue of 4,210 [1].", "North had revenue of 4,270 [1]."
CHART = {
    "sql": 'SELECT "Region", "Revenue" FROM sales',
    "caption": "Revenue by region",
    "mark": "bar",
    "x": "Region",
    "y": ["Revenue"],
    "y_title": "Revenue",
}
WITH_CHART = {"figures": [{"kind": "chart", "shows": "Revenue"}]}


def plan(*headings, title="Sales", **fields):
    notes = [{"text": "Say how it went.", "sources": [1]}]
    sections = [{"heading": each, "notes": notes} | fields for each in headings or ["One"]]
    return {"title": title, "sections": sections}


def staged(pattern):
    (path,) = Path("r.work").glob(f"*/{pattern}")
    return path


def report():
    return Path("r.md").read_text()


@pytest.fixture
def write(server, tmp_path, monkeypatch):
    """Runs the command. It gets a new script if any part of one is given."""
    monkeypatch.chdir(tmp_path)
    Path("sales.csv").write_text(SALES)

    def run(*flags, expect=0, task="Review sales.", outline=None, chart=None, **sections):
        if outline or chart or sections:
            server.script = scripted(outline or plan(), {"Revenue": chart}, sections)
        server.bodies.clear()
        command = "write", task, "--table", "sales.csv", "--model", server.model, "-o", "r.md"
        return dre(*command, *flags, expect=expect)

    return run


def test_a_wrong_number_is_sent_back_and_corrected(write, server):
    done = write(One=[WRONG, RIGHT])
    assert "Revenue for North is 4,210, not 4,270" in text_of(server.bodies[-1])
    assert RIGHT in report() and "1 traced to cells" in done.stdout
    assert staged("*.draft-1.md").read_text().strip() == WRONG
    assert "4,270" in staged("*.findings-1.txt").read_text()


@pytest.mark.parametrize("rewrites", [0, 3])
def test_what_stays_contradicted_is_marked_and_exits_1(write, server, rewrites):
    done = write("--rewrites", rewrites, One=WRONG, expect=1)
    assert len(server.bodies) == 2 + rewrites
    assert "4,270 [⚠ contradicted: Revenue for North is 4,210, not 4,270] [1]." in report()
    assert "r.md:5: contradicted: Revenue for North" in done.stdout
    assert "r.md:5:22: contr" in dre("audit", "r.md", "--table", "sales.csv", expect=1).stdout


def test_the_best_draft_is_kept_and_a_dead_reference_is_named(write, server):
    done = write(One=[f"{RIGHT} See Figure 4.", WRONG, "```\n```"])
    assert "There is no Figure 4" in text_of(server.bodies[2])
    assert f"{RIGHT} See Figure 4." in report() and "there is no Figure 4" in done.stdout
    assert "an earlier draft has fewer findings" in done.stderr


def test_an_untraced_number_is_sent_back_once(write, server):
    done = write(One=f"{RIGHT} The weather cost us 913,377 visitors [1].")
    assert len(server.bodies) == 3 and "r.md:5: untraced: 913,377" in done.stdout


def test_a_section_sees_a_summary_and_is_held_to_those_before(write, server):
    first, second = "Fare income was $28.1m.", "Fare income was $29.4m."
    write(
        outline=plan("Summary", "Finances"),
        Summary=f"{first} More.",
        Finances=[second, "So it went."],
    )
    assert f"<earlier>\nSummary: {first}\n" in text_of(server.bodies[-1])
    assert "is contradicted" in staged("section-2*findings-1.txt").read_text()


def test_a_model_that_echoes_its_request_fails(write):
    assert "repeats the request" in write(One="Go.\n</section>", expect=3).stderr


def test_a_wrong_title_is_marked_too(write):
    done = write(outline=plan(title="North had revenue of 4,270"), One="It went well.", expect=1)
    assert "vouches for none" in done.stderr
    assert report().startswith("# North had revenue of 4,270 [⚠ contradicted")


def test_stages_resume_from_their_files_and_take_edits(write, server):
    script = {"outline": plan("One", "Two"), "One": RIGHT, "Two": [(500, {}), "Fine."]}
    assert "Stopped" in write("--no-cache", "--until", "plan", **script).stdout
    assert len(server.bodies) == 1 and not Path("r.md").exists()
    staged("plan.json").write_text(json.dumps(plan("One", "Two", title="Mine")))
    assert "No report was written" in write("--no-cache", "--retries", 0, expect=3).stderr
    write("--no-cache")
    assert len(server.bodies) == 1 and report().startswith("# Mine")
    staged("section-2*.md").write_text("My own words.")
    write("--no-cache")
    assert not server.bodies and "My own words." in report()
    staged("plan.json").write_text("{")
    assert "plan.json: Invalid JSON" in write(expect=2).stderr
    assert staged("plan.json").read_text() == "{"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I cannot.", "no JSON object"),
        ('```json\n{"title": "T",}\n```', "line 1 column 15"),
        (completion("{", "length"), "cut off"),
        ({"title": "T", "sections": []}, "field 'sections'"),
        (plan("Sources"), "a list of sources"),
        (plan(notes=[{"text": "A", "sources": [2]}]), "there is no source 2"),
        (plan(figures=[{"kind": "image", "shows": "A", "source": 1}]), "source 1 is no image"),
        (plan(queries=[{"title": "A", "sql": "SELECT 99 FROM sales"}]), "not typed"),
    ],
)
def test_an_unusable_plan_goes_back_and_a_rerun_tries_anew(write, server, reply, cause):
    done = write(outline=[reply, reply, reply, plan()], One=RIGHT, expect=3)
    assert "no usable plan in 3 attempts" in done.stderr and cause in done.stderr
    assert cause in server.bodies[-1]["messages"][-1]["content"]
    write()
    assert len(server.bodies) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sql": "SELECT 'North' AS Region, 99 AS Revenue"}, "not typed"),
        ({"sql": "SELECT * FROM 'sales.csv'"}, "disabled"),
        ({"sql": "SELECT * FROM sales WHERE Stores > 99"}, "no rows"),
        ({"sql": "SELECT 'All' AS Region, Revenue FROM sales"}, "several rows"),
        ({"y": ["Profit"]}, "no column 'Profit'"),
        ({"y": ["Region"]}, "column of numbers"),
        ({"caption": "North had revenue of 4,270"}, "caption is contradicted"),
    ],
)
def test_a_chart_that_cannot_be_made_is_left_out(write, change, cause):
    done = write(outline=plan(**WITH_CHART), chart=CHART | change, One=RIGHT, expect=3)
    assert "'Revenue' was left out" in done.stderr and cause in done.stderr
    assert RIGHT in report() and "Figure" not in report()


def test_loose_json_is_read_and_a_chart_can_be_audited_later(write, server):
    outline = f"The {{plan}}:\n```json\n{json.dumps(plan(queries=None, **WITH_CHART))}\n```\nOk?"
    write(outline=outline, chart=CHART | {"y": "Revenue", "series": None}, One="See Figure 1.")
    server.script = lambda body: '{"reason": "So.", "rating": "3"}'
    flags = "--table", "sales.csv", "--rubric", server.model
    assert dre_json("audit", "r.md", *flags)["rubric"]["chart_source_consistency"] == 1
    Path("sales.csv").write_text(SALES.replace("2,960", "3,333"))
    scores = dre_json("audit", "r.html", *flags, expect=1)["rubric"]
    assert scores["chart_source_consistency"] == 0.75


def test_a_computed_result_is_evidence_and_a_renamed_column_is_not(write, server):
    rows = "".join(f"{n},{('Oslo', 'Lima')[n % 2]},{n * 37 % 101}\n" for n in range(1, 500))
    Path("orders.csv").write_text(f"Order,City,Units\n{rows}")
    total = sum(n * 37 % 101 for n in range(2, 500, 2))
    queries = [
        {
            "title": "Units",
            "sql": 'SELECT City, sum(Units) AS "Total units" FROM orders GROUP BY 1',
        },
        {"title": "Revenue", "sql": "SELECT Region, lead(Revenue) OVER () AS Revenue FROM sales"},
    ]
    text = f"Oslo had total units of {total:,} [2].\n\nNorth had revenue of 3,875 [1]."
    done = write("orders.csv", outline=plan(queries=queries), One=text, expect=1)
    assert "first 60 of its 499 rows" in text_of(server.bodies[0])
    assert "1 traced to cells, 0 to documents, 0 untraced, 1 contradicted" in done.stdout
    assert "sum(Units)" in Path("r.html").read_text()


@pytest.mark.parametrize("sees_images", [True, False])
def test_documents_and_images_are_sources(write, server, sees_images):
    memo = "The survey reached 7,719 homes.\n\n| Depot </source> | Vans |\n|-|-|\n| Quay | 614 |\n"
    for name in ("memo.md", "copy.md"):
        Path(name).write_text(memo)
    Image.new("RGB", (30, 20), "red").save("shop.jpg")
    outline = plan(figures=[{"kind": "image", "shows": "Figure 7: The shop", "source": 3}])
    text = "We surveyed 7,719 homes [2]. Quay has 614 vans [2]. We met 9,183 people [2]."
    script, refusal = scripted(outline, {}, {"One": text}), (400, {"error": "no image input"})
    server.script = lambda b: refusal if "image_url" in str(b) and not sees_images else script(b)
    done = write("--source", "memo.md", "copy.md", "shop.jpg")
    assert ("image_url" in str(server.bodies[-1])) == sees_images
    assert ("takes no images" in done.stderr) != sees_images
    assert "&lt;/source>" in text_of(server.bodies[0])
    assert "1 traced to cells, 1 to documents, 1 untraced" in done.stdout
    assert "**Figure 1.** The shop [2]." in report()
    assert "1. memo.md\n2. shop.jpg\n" in report()
    assert Image.open("r.figures/figure-1.png").size == (30, 20)


def test_a_judge_that_fails_passes_nothing(write, server):
    script = scripted(plan(), {}, {"One": WRONG})
    server.script = lambda body: "Hm." if "<segment>" in str(body) else script(body)
    assert "the judge gave no verdict" in write("--judge", server.model, expect=3).stderr
    assert not Path("r.md").exists()


@pytest.mark.parametrize("name", ["r.md", "r.html", "r.figures/figure-1.png", "r.work"])
def test_a_users_file_is_refused_before_any_call(write, server, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("Mine.")
    assert name in write(One=RIGHT, expect=2).stderr
    assert not server.bodies and Path(name).read_text() == "Mine."


def test_an_edit_during_the_run_is_kept(write, server):
    script = scripted(plan(), {}, {"One": RIGHT})
    server.script = lambda body: Path("r.html").write_text("Mine.") and script(body)
    write(expect=2)
    assert Path("r.html").read_text() == "Mine." and not Path("r.md").exists()


def test_a_finished_report_gives_way_only_to_overwrite(write, server):
    Image.new("RGB", (30, 20)).save("shop.png")
    shown = plan(figures=[{"kind": "image", "shows": "The shop", "source": 2}])
    write("shop.png", outline=shown, One=RIGHT)
    first, picture = report(), Path("r.figures/figure-1.png")
    assert "another task" in write(task="Another.", One=RIGHT, expect=2).stderr
    assert "is an input" in write("--source", "r.md", "--overwrite", expect=2).stderr
    assert "may not be in" in write("--source", picture, "--overwrite", expect=2).stderr
    Path("r.md").write_text(f"My edit.\n{first}")
    assert "would be lost" in write("shop.png", expect=2).stderr
    Path("r.figures/mine.png").write_text("Mine.")
    write("--overwrite", task="Another.")
    assert not picture.exists() and Path("r.figures/mine.png").exists()
    write("shop.png", expect=2)
    write("shop.png", "--no-cache", "--overwrite")
    assert report() == first and not server.bodies  # the first run's stages were still there
    with FileLock("r.work/.lock"):
        assert "another run" in write("shop.png", expect=2).stderr


@pytest.mark.parametrize(
    ("flags", "task", "cause"),
    [
        ((), " ", "the task is empty"),
        ((), "sales.csv", "Give the task first"),
        (("-o", "r.html"), "Go.", "name the report REPORT.md"),
        (("--source", "gone.md"), "Go.", "gone.md"),
        (("--source", "bad.png"), "Go.", "bad.png: not a readable PNG"),
    ],
)
def test_bad_input(write, server, flags, task, cause):
    Path("bad.png").write_text("No picture.")
    assert cause in write(*flags, task=task, expect=2).stderr and not server.bodies


def test_the_page_shows_a_numbers_cell_and_loads_nothing(write, browser):  # noqa: F811
    text = f"**{RIGHT}** <script>document.title = 'ran'</script> See Figure 1."
    write(outline=plan(title="<b>Sales</b>", **WITH_CHART), chart=CHART, One=text)
    page, requests = browser.new_context(offline=True).new_page(), []
    page.on("request", lambda sent: requests.append(sent.url))
    page.goto(address := Path("r.html").resolve().as_uri())
    assert page.title() == page.inner_text("h1") == "<b>Sales</b>"
    assert page.evaluate("document.images[0].naturalWidth") > 300
    page.click("button.quoted")
    assert page.inner_text(":popover-open mark") == "4,210"
    page.keyboard.press("Escape")
    page.click("text=Data")
    assert CHART["sql"] in page.inner_text(":popover-open") and requests == [address]
    assert "Claims: 1 supported" in dre("audit", "r.html", "--table", "sales.csv").stdout
