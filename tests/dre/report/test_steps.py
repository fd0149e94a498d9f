import json

from tests.scripted_agent import BY_CLUB, QUERY, WRONG, chart, in_turn
from tests.support import dre, read_jsonl, record, write_jsonl


def test_steps_are_shown_and_a_finding_points_into_a_result(open_report, server, tmp_path):
    markup = "SELECT '<img src=x>' AS Crew, 99 AS Wins"
    replies = f"```sql\n{markup}\n```", "```sql\nSELECT Score\n```", QUERY, WRONG
    server.script = in_turn(chart(sql=f"{BY_CLUB} LIMIT 1"), *replies)
    source = write_jsonl(tmp_path / "q.jsonl", [record(question="Which club has most points?")])
    made, judged = tmp_path / "made.jsonl", tmp_path / "judged.jsonl"
    dre("generate", source, "-o", made, "--model", server.model, "--evidence", "free")
    dre("annotate", made, "-o", judged)
    (line,) = read_jsonl(judged)
    page = open_report([line])

    steps = page.locator(".step")
    assert page.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)")
    assert "<img src=x>" in steps.nth(1).locator("td").first.inner_text()
    assert "no evidence" in steps.nth(1).inner_text()
    assert "Binder Error" in steps.nth(2).inner_text()
    assert steps.nth(3).locator("td.cited").inner_text() == "2119"
    assert page.locator(".text .pointer").count() == 4
    assert page.locator(".text").text_content() == line["responses"][0]["text"]
    assert "Drew a chart" in page.locator("#agents").inner_text()

    page.locator("article").get_by_text("Has a DRE").click()
    with page.expect_download() as download:
        page.click("#save")
    (saved,) = json.loads(download.value.path().read_text())["responses"]
    assert saved["agent_steps"] == line["responses"][0]["agent_steps"]


def test_the_page_of_one_question_has_no_rates(server, tmp_path):
    (table := tmp_path / "t.csv").write_text("Crew,Wins\nTern,7\nHeron,9\n")
    command = "ask", table, "How many wins has Tern?", "--model", server.model, "-o"
    dre(*command, tmp_path / "r.html")
    assert '<body class="no-rates">' in (tmp_path / "r.html").read_text()
    assert "is an input" in dre(*command, table, expect=2).stderr
