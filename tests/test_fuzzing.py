"""Text made of each parser's own marks, in any order, gives a result or a clear refusal."""

import asyncio
import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from critic.model import prompt
from dre import InputError, Table
from dre.audit.auditing import audit_blocks
from dre.audit.document import locator
from dre.audit.readers.html import read_html
from dre.audit.readers.markdown import read_markdown
from dre.audit.results import Audit
from dre.audit.sources import Source
from dre.judges.annotator.reply import read_reply
from dre.judges.cells import CellsJudge
from dre.lessons.pack import Pack
from dre.lessons.proposing import NoEdit, read_edit
from dre.llm import CallFailed
from dre.tables.read import parse_table
from tests.support import CREWS

TABLE = Table(**CREWS)
MANY = settings(max_examples=300)


def made_of(*marks):
    return st.lists(st.sampled_from(marks) | st.text(max_size=2), max_size=30).map("".join)


def json_with(*keys):
    leaves = (
        st.none()
        | st.integers(-1, 9)
        | st.sampled_from(["", "9", "Tern", "delete", "reading", "incorrect_citation"])
    )
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner),
    ).map(json.dumps)


@MANY
@given(
    made_of("<judgment>", "</judgment>", "clean", "incorrect_citation", "<think>", "</think>", "\n")
)
def test_a_critics_reply_counts_only_with_one_judgment(text):
    if prompt.read_reply(text, "reason"):
        assert text.rpartition("</think>")[2].count("<judgment>") == 1


@MANY
@given(json_with("findings", "analysis", "kind", "quote", "cells", "row", "column", "wrong_words"))
def test_an_annotators_findings_lie_in_the_text(reply):
    with suppress(CallFailed):
        for finding in read_reply(reply, TABLE, "So. ", "Tern has 9 wins.")[0]:
            assert 0 <= finding.start < finding.end <= 20


@MANY
@given(json_with("action", "name", "description", "category", "body"))
def test_a_builders_reply_gives_a_whole_lesson_or_none(reply):
    with suppress(NoEdit):
        assert read_edit(reply, Pack()).lesson.body


@MANY
@given(
    made_of(
        "a",
        "1",
        ",",
        ";",
        "|",
        "\t",
        '"',
        "\n",
        "\r",
        "---",
        "<table>",
        "<tr>",
        "<td rowspan=0>",
        "[",
        "]",
        "{",
    )
)
def test_any_text_gives_a_rectangle_or_a_refusal(text):
    with suppress(InputError):
        table = parse_table(text)
        assert {len(row) for row in table.rows} <= {len(table.header)}


@MANY
@given(
    st.sampled_from([read_markdown, read_html]),
    made_of(
        *(
            "Tern has ",
            "9 wins",
            "1,310",
            "0%",
            ". ",
            "\n",
            "\n\n",
            "# ",
            "1. ",
            "[1]",
            "Table 1: ",
        ),
        *("| Crew | Wins |\n|-|-|\n", "| Tern | 9 |\n", "|", "```vega\n", '{"mark":1,"data":', "}"),
        *(
            '{"values":[{"Crew":"Tern","Wins":9}]}',
            "Sources",
            "<table>",
            "</table>",
            "<tr>",
            "<td>",
        ),
        *("<sup>", "</sup>", "<ol>", "<li>", "<script>", "<![", "&#", "![", "](x)"),
    ),
)
def test_any_reports_findings_lie_in_it(read, text):
    audit = Audit()
    with suppress(InputError):
        blocks = read(text, locator("r", text))
        asyncio.run(audit_blocks(blocks, [Source("crews", TABLE)], CellsJudge(), audit))
    for problem in audit.problems:
        assert 1 <= problem.place.line <= text.count("\n") + text.count("\r") + 1
