import json
import zipfile
from pathlib import Path

import docx
import pytest
from docx.oxml import OxmlElement

from dre import InputError
from dre.io import limits
from tests.fake_server import FakeServer, verdict
from tests.support import dre, dre_json

ROWS = [["Region", "Stores"], ["North", "38"], ["South", "14"], ["East", "52"]]
PAGE = (
    "<html><body><h1>Year</h1>\n<p>West has\n <b>72</b>&nbsp;stores.</p>\n<table>\n"
    + "".join(f"<tr><td>{a}</td><td>{b}</td></tr>\n" for a, b in ROWS)
    + "</table><script>var text = 'West has 99 stores'</script>"
)


def test_html(found):
    assert found(PAGE, "r.html") == [
        ("contradicted claim", 3, 5, "72"),
        ("wrong cell", 7, 23, "14"),
    ]


def test_docx_counts_paragraphs_and_rows_as_lines(found):
    document = docx.Document()
    document.add_heading("Year")
    paragraph = document.add_paragraph("West has 7")
    paragraph.add_run("2 stores.").bold = True
    table = document.add_table(0, 2)
    for row in ROWS:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.save("r.docx")
    assert found(name="r.docx") == [("contradicted claim", 2, 10, "72"), ("wrong cell", 5, 2, "14")]


def test_a_notebooks_places_are_in_its_file(found):
    cells = [
        {"cell_type": "markdown", "source": ["# Année\n", "\n", "West has 72 stores."]},
        {
            "cell_type": "code",
            "source": ["open('ran', 'w')"],
            "outputs": [{"data": {"text/html": PAGE.splitlines(True)[3:]}}],
        },
    ]
    text = json.dumps({"cells": cells}, indent=1, ensure_ascii=False)
    lines = text.splitlines()
    shown = [lines[line - 1][column - 1 :][:2] for _, line, column, _ in found(text, "r.ipynb")]
    assert shown == ["72", "14"]
    assert not Path("ran").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_as_windows_saves_it(found, encoding):
    Path("r.md").write_bytes("# Année\r\n\r\nWest has 72 stores.\r\n".encode(encoding))
    assert found(name="r.md") == [("contradicted claim", 3, 10, "72")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"%PDF-1.7", "a PDF"),
        (b"", "no text"),
        (b"PK\x03\x04cut", "Word"),
        (b'{"cells": [1]}', "cell 1"),
    ],
)
def test_what_cannot_be_read_is_named(audit, content, cause):
    Path("r").write_bytes(content)
    with pytest.raises(InputError, match=f"^r: .*{cause}"):
        audit(name="r")


def test_a_docx_that_unpacks_past_the_limit(audit):
    with zipfile.ZipFile("r.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * (limits.REPORT_BYTES + 1))
    with pytest.raises(InputError, match="limit"):
        audit(name="r.docx")


def test_the_command(folder):
    Path("r.md").write_text("West has 27 stores (Table 4). Search has 33 engineers.")
    arguments = "audit", "r.md", "--table", "sales.csv", "staff.csv"
    assert dre_json(*arguments)["support_rate"] == 1
    dre("audit", "--table", "sales.csv", "staff.csv", "r.md", "--strict", expect=1)
    assert "exists" in dre("audit", "r.md", "-o", "staff.csv", expect=2).stderr
    Path("r.md").write_text("West has 72 stores &lt;b&gt; \x1b[31m <1 & `<i x`.")
    printed = dre(*arguments, "-o", "view.html", expect=1).stdout
    assert printed.startswith("r.md:1:10: contradicted claim: Stores for West is 27, not 72")
    assert "Support rate: 0%" in printed
    page = Path("view.html").read_text()
    assert "<mark>27</mark>" in page
    assert "<i x" not in page


def test_the_page_replaces_only_a_page_that_dre_wrote(folder):
    Path("r.md").write_text("West has 27 stores.")
    Path("mine.html").write_text("<p>My own work</p>")
    arguments = "audit", "r.md", "--table", "sales.csv", "-o"
    assert "--overwrite" in dre(*arguments, "mine.html", expect=2).stderr
    assert Path("mine.html").read_text() == "<p>My own work</p>"
    assert "input" in dre(*arguments, "new/../r.md", "--overwrite", expect=2).stderr
    dre(*arguments, "mine.html", "--overwrite")
    Path("r.md").write_text("North has 38 stores.")
    dre(*arguments, "mine.html")
    assert "North has" in Path("mine.html").read_text()


def test_a_figure_that_no_cell_accounts_for_is_listed(folder):
    Path("r.md").write_text(
        "West has 27 stores and 96,000 customers.\n\nThe office has 900 desks.\n\n"
        "The town has 51,000 homes [1].\n\n# Sources\n\n1. Census"
    )
    arguments = "audit", "r.md", "--table", "sales.csv"
    assert dre(*arguments).stdout.splitlines()[:3] == [
        "r.md:1:24: partly supported: no cell accounts for 96,000",
        "r.md:3:16: not checkable: no cell accounts for 900",
        "r.md:5:14: not checkable: no cell accounts for 51,000 (the sentence cites a source)",
    ]
    document = dre_json(*arguments)
    assert [claim["untraced"] for claim in document["claims"]] == [["96,000"], ["900"], ["51,000"]]
    assert document["claims"][0]["figures"][0]["cells"] == [
        {"table": "sales.csv", "cell": [3, 2], "value": "27"}
    ]


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        (r"West had a margin of 11\.3\% on revenue of \$2,960.", []),
        (r"\~West\~ had revenue of \$2,690.", [(1, 25, "$2,690")]),
        ("West&nbsp;&amp; co has&#32;72 stores.", [(1, 28, "72")]),
        ("West has ~~72~~ 27 stores.", []),
        ("---\r\ntitle: West has 72 stores\r\n---\r\nWest has 27 stores.", []),
        ("---\n\nWest has 72 stores.\n\n---\n", [(3, 10, "72")]),
    ],
)
def test_markdown_is_read_as_it_is_shown(found, text, wrong):
    assert [each[1:] for each in found(text)] == wrong


def test_word_text_is_read_with_its_tracked_changes_accepted(found):
    document = docx.Document()
    paragraph = document.add_paragraph("West has ")
    for change, text in (("w:del", "27"), ("w:ins", "72")):
        wrapper = OxmlElement(change)
        wrapper.append(paragraph.add_run(text)._r)
        paragraph._p.append(wrapper)
    paragraph.add_run("9").font.hidden = True
    paragraph.add_run(" stores.")
    document.save("r.docx")
    assert found(name="r.docx") == [("contradicted claim", 1, 10, "72")]


def test_a_word_table_with_merged_cells(found):
    document = docx.Document()
    table = document.add_table(4, 3)
    rows = ["Region,2025,", ",Revenue,Stores", "North,4210,38", "South,3875,14"]
    for row, line in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, line.split(","), strict=True):
            cell.text = text
    table.cell(0, 0).merge(table.cell(1, 0))
    table.cell(0, 1).merge(table.cell(0, 2))
    document.save("r.docx")
    assert found(name="r.docx") == [("wrong cell", 4, 3, "14")]


def test_any_judge_will_do_and_its_failure_is_no_support(folder):
    Path("r.md").write_text("West has 27 stores.")
    finding = {"kind": "incorrect_citation", "quote": "27", "cells": [], "note": "Doubtful."}
    with FakeServer(lambda body: verdict(finding)) as server:
        arguments = "audit", "r.md", "--table", "sales.csv", "--judge", server.model, "--no-cache"
        assert dre_json(*arguments, expect=1)["counts"]["contradicted"] == 1
        server.script = lambda body: "Hmm."
        assert dre_json(*arguments, expect=3)["support_rate"] is None


def test_raised_digits_are_no_part_of_a_figure(found):
    document = docx.Document()
    document.add_paragraph("West has stores: 27").add_run("1").font.superscript = True
    document.add_table(1, 1).cell(0, 0).text = "Key finding: North has 83 stores."
    document.save("r.docx")
    assert [words for *_, words in found(name="r.docx")] == ["83"]
    page = "<p>West has 27 stores<sup>1</sup>, on 500 m<sup>2</sup>.<h2>Sources</h2><ol><li>Census"
    assert found(page, "r.html") == []
