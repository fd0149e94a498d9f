"""Each parser of outside text gives a sound result or a clear refusal.

A model's reply is built valid and then mutated, since random text never gets past the first check.
Each such test also reads the valid reply, so that it fails if the parser refuses everything.
"""

import asyncio
import json
import re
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
from dre.judges.annotator.checks import read_checks
from dre.judges.annotator.reply import read_reply
from dre.judges.cells import CellsJudge
from dre.lessons import proposing
from dre.lessons.pack import Pack
from dre.lessons.proposing import NoEdit, read_edit
from dre.llm import CallFailed
from dre.tables.read import parse_table
from tests.support import CREWS

TABLE = Table(**CREWS)
BEFORE, SEGMENT = "So. ", "Tern has 9 wins."
JUDGMENTS = ["clean", "incorrect_citation", "omitted_information"]
ODD_VALUES = [
    *(None, True, -1, 0, 1, 3, 99, 1.5, [], {}),
    *("", " ", "9", "So", "Tern has", "../x", "delete", "missing", "omitted_information"),
]
MANY = settings(max_examples=150)


def made_of(*marks):
    return st.lists(st.sampled_from(marks) | st.text(max_size=2), max_size=30).map("".join)


def mutated(data, value):
    """The JSON value with one of its parts replaced, removed or repeated."""
    if isinstance(value, dict | list) and value and data.draw(st.integers(0, 9)):
        key = data.draw(
            st.sampled_from(list(value if isinstance(value, dict) else range(len(value))))
        )
        changed = value.copy()
        match data.draw(st.sampled_from(["change", "change", "change", "remove", "repeat"])):
            case "remove":
                del changed[key]
            case "repeat" if isinstance(value, list):
                changed.append(value[key])
            case _:
                changed[key] = mutated(data, value[key])
        return changed
    return data.draw(st.sampled_from(ODD_VALUES))


def is_sound(finding):
    """Whether a finding marks words of the response, and names cells that exist."""
    rows, columns = range(len(TABLE.rows)), range(len(TABLE.header))
    return 0 <= finding.start < finding.end <= len(BEFORE + SEGMENT) and all(
        finding.table == 0 and row in rows and column in columns for row, column in finding.cells
    )


@MANY
@given(
    st.sampled_from(JUDGMENTS),
    made_of("Tern has 7 wins. ", "clean", "<judgment>", "</judgment>", "</think>"),
    made_of("<judgment>", "</judgment>", "<judgment>clean</judgment>", *JUDGMENTS, "\n"),
    st.integers(0, 200),
)
def test_a_critics_reply_is_never_mutated_into_another_judgment(judgment, reason, noise, at):
    reply = prompt.write_reply(judgment, "reason", "Checked. " + reason.replace("/", ""))
    assert prompt.read_reply(reply, "reason").judgment == judgment
    for text in (reply[:at] + noise + reply[at:], reply[:at], reply + noise):
        reading = prompt.read_reply(text, "reason")
        assert reading is None or reading.judgment == judgment


@MANY
@given(st.data())
def test_an_annotators_findings_lie_in_the_text_and_the_table(data):
    finding = {"kind": "incorrect_citation", "quote": SEGMENT, "wrong_words": "9"}
    reply = {"analysis": "No.", "findings": [finding | {"cells": [{"row": 1, "column": 2}]}]}
    (valid,) = read_reply(json.dumps(reply), [TABLE], BEFORE, SEGMENT)[0]
    assert ((BEFORE + SEGMENT)[valid.start : valid.end], valid.cells) == ("9", [(0, 1)])
    with suppress(CallFailed):
        findings, _ = read_reply(json.dumps(mutated(data, reply)), [TABLE], BEFORE, SEGMENT)
        assert all(map(is_sound, findings))


@MANY
@given(st.data())
def test_an_annotators_checks_lie_in_the_text_and_the_table(data):
    check = {
        "claim": SEGMENT,
        "row": 1,
        "column": 2,
        "cell": TABLE.rows[0][1],
        "result": "mismatch",
    }
    reply = {"segments": [{"number": 1, "checks": [check | {"wrong_words": "9", "table": 1}]}]}
    (valid,) = read_checks(json.dumps(reply), [TABLE], BEFORE, [SEGMENT])
    assert [finding.cells for finding in valid.findings] == [[(0, 1)]]
    with suppress(CallFailed):
        (verdict,) = read_checks(json.dumps(mutated(data, reply)), [TABLE], BEFORE, [SEGMENT])
        assert verdict is None or all(map(is_sound, verdict.findings))


@MANY
@given(st.data())
def test_a_builders_reply_gives_a_whole_lesson_or_none(data):
    reply = {"action": "write", "name": "Read back", "description": "Always", "category": "reading"}
    reply["body"] = "Quote the row."
    assert (
        read_edit(proposing.read_reply(json.dumps(reply)), Pack(), set()).lesson.body
        == reply["body"]
    )
    with suppress(NoEdit):
        edit = read_edit(proposing.read_reply(json.dumps(mutated(data, reply))), Pack(), set())
        assert re.fullmatch(r"[\w-]+", edit.name)
        assert edit.lesson.body.strip()
        assert edit.lesson.description.strip()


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
