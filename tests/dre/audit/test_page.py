from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.dre.report.conftest import browser  # noqa: F401
from tests.support import dre

REPORT = """# Year

North has 38 stores, and West has 72 stores. The rest is in Table 9, as ever. It was a long year.

Customer churn was 4.2%.

Customer churn stood at 5.0%.

| Region | Margin |
|---|---|
| North | 12.5% |
| South | 8.9% |

![Stores](stores.png)
"""


@pytest.fixture
def page(browser, folder):  # noqa: F811
    Path("r.md").write_text(REPORT)
    dre("audit", "r.md", "--table", "sales.csv", "-o", "a.html", expect=1)
    page = browser.new_page(viewport={"width": 400, "height": 600})
    page.goto((folder / "a.html").as_uri())
    yield page
    page.close()


def test_a_finding_quotes_and_links_its_sentence_and_marks_the_number(page):
    finding = page.locator("#findings article", has_text="contradicted claim")
    expect(finding.locator("blockquote")).to_contain_text("North has 38 stores, and West has 72")
    expect(finding.locator("blockquote mark")).to_have_text("72")
    expect(finding.locator("td mark")).to_have_text("27")
    finding.get_by_role("link").click()
    expect(page.locator("article:target")).to_be_in_viewport()
    expect(page.locator("article:target mark.contradicted")).to_have_text("72")


def test_every_kind_of_finding_is_quoted_and_counted(page):
    quotes = page.locator("#findings blockquote")
    expect(quotes.locator("mark")).to_have_text(["72", "5.0%", "4.2%", "8.9%", "Table 9"])
    expect(quotes.last).to_have_text("The rest is in Table 9, as ever.")
    expect(page.locator("#findings article")).to_have_count(5)
    expect(page.locator("#summary")).to_contain_text(
        "Findings: 5 (contradicted claim: 1, wrong cell: 1, inconsistent: 1, missing reference: 1, "
        "not checked: 1)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
