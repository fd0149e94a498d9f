import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support import dre, missing, write_jsonl

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    names = filter(None, [os.environ.get("DRE_CHROMIUM"), "chromium", "google-chrome"])
    path = next(filter(None, map(shutil.which, names)), None) or missing("Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def open_report(browser, tmp_path):
    """Builds a report from annotated records, and opens it in a new tab of one profile."""
    context, problems = browser.new_context(offline=True), []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("request", lambda sent: "r.html" in sent.url or problems.append(sent.url))

    def opener(records, *flags, address=""):
        source = write_jsonl(tmp_path / "in.jsonl", records)
        dre("report", source, "-o", tmp_path / "r.html", *flags)
        page = context.new_page()
        page.goto((tmp_path / "r.html").as_uri() + address)
        return page

    yield opener
    context.close()
    assert not problems
