import json

import pytest

from dre.importing.chats import case_fields
from dre.importing.turns import chat_records

HEADER, ROWS = ["Crew", "Wins"], [["Tern", "7"], ["Heron, B", "9"]]
MARKDOWN = "| Crew | Wins |\n|---|---|\n| Tern | 7 |\n| Heron, B | 9 |"
BOATS = "| Boat | Seats |\n|---|---|\n| Gull | 1 |\n| Skua | 4 |"
CSV = 'Crew,Wins\nTern,7\n"Heron, B",9'


@pytest.mark.parametrize(
    "table",
    [
        MARKDOWN,
        f"Table: {MARKDOWN}",
        CSV,
        f"```csv\n{CSV}\n```",
        "Crew\tWins\nTern\t7\nHeron, B\t9",
        "<table><tr><th>Crew<th>Wins<tr><td>Tern<td>7<tr><td>Heron, B<td>9</table>",
        json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=1),
        str({"columns": HEADER, "data": ROWS}),
    ],
)
def test_the_table_and_question_are_found_in_a_prompt(table):
    prompt = f'Read this, then answer.\n{table}\nWell, who won most?\nReply as {{"answer": "x"}}.'
    fields = case_fields([{"role": "user", "content": prompt}])
    assert (fields["table"].header, fields["table"].rows) == (HEADER, ROWS)
    assert fields["question"] == "Well, who won most?"
    assert "Heron" not in fields["context"]


@pytest.mark.parametrize(
    "prompt",
    [
        f"{BOATS}\nQuestion: Which?\nAnswer: Gull\n\nNow:\n{MARKDOWN}\nQuestion: Who\nAnswer:",
        f"Question: Which?\n{BOATS}\n\nAnswer: Gull\n\nQuestion: Who\n{MARKDOWN}",
        f'{CSV}\nQuestion: Who\nReply as JSON: [{{"name": "...", "reason": "..."}}]',
        f"{CSV}\nUsing the table, name the top crew.\n### Question\nWho",
        f"{MARKDOWN}\nAnswer with yes | no.\nQuestion: Who",
    ],
)
def test_examples_templates_and_instructions_are_not_the_table(prompt):
    fields = case_fields([{"role": "user", "content": prompt}])
    assert (fields["table"].header, fields["table"].rows, fields["question"]) == (
        HEADER,
        ROWS,
        "Who",
    )


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def tool(result, **arguments):
    call = {"id": "c", "function": {"name": "sql", "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": result},
    ]


def headers(record):
    return [table.header for table in record.tables]


def test_every_table_of_a_prompt_is_kept_in_order():
    prompt = f"Boats:\n\n{BOATS}\n\nReply as\nAnswer: <name>\n\nCrews:\n\n{MARKDOWN}\n\nWho won?"
    (record,) = chat_records([user(prompt), assistant("Heron")])
    assert headers(record) == [["Boat", "Seats"], HEADER]
    assert record.question == "Who won?"


def test_each_turn_has_the_tables_and_turns_before_it_and_never_its_own_table():
    first, second, third = chat_records(
        [
            user("Hello"),
            assistant("Hello"),
            user(f"{MARKDOWN}\n\nShow it?"),
            assistant(MARKDOWN.replace("7", "8")),
            user(f"{BOATS}\n\nSuppose Tern had 12. Who won?"),
            assistant("Tern"),
            user("Thanks!"),
            assistant("You are welcome."),
        ],
        id="c",
        gold="Tern",
    )
    assert [(r.id, r.gold) for r in (first, second, third)] == [
        ("c#2", None),
        ("c", ["Tern"]),
        ("c#4", None),
    ]
    assert (headers(first), headers(second)) == ([HEADER], [HEADER, ["Boat", "Seats"]])
    assert second.tables[0].rows == ROWS
    assert [turn.role for turn in third.history] == ["user", "assistant"] * 3
    assert third.history[-2].text == "Suppose Tern had 12. Who won?"


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
RESULT, ARGUMENTS = json.dumps(RECORDS), {"q": "crews", "api_key": "hush"}
USE = {"type": "tool_use", "id": "t", "name": "sql", "input": ARGUMENTS}


@pytest.mark.parametrize(
    "exchange",
    [
        tool(RESULT, **ARGUMENTS),
        tool(RECORDS, **ARGUMENTS),
        tool([{"type": "text", "text": RESULT}], **ARGUMENTS),
        [assistant([USE]), user([{"type": "tool_result", "tool_use_id": "t", "content": RESULT}])],
        [
            assistant([USE]),
            user(
                [
                    {
                        "type": "tool_result",
                        "tool_use_id": "t",
                        "content": [{"type": "text", "text": RESULT}],
                    }
                ]
            ),
        ],
        [
            {
                "type": "function_call",
                "call_id": "f",
                "name": "sql",
                "arguments": json.dumps(ARGUMENTS),
            },
            {"type": "function_call_output", "call_id": "f", "output": RESULT},
        ],
        [
            {
                "role": "assistant",
                "function_call": {"name": "sql", "arguments": json.dumps(ARGUMENTS)},
            },
            {"role": "function", "name": "sql", "content": RESULT},
        ],
        [
            {"role": "model", "parts": [{"functionCall": {"name": "sql", "args": ARGUMENTS}}]},
            {"role": "user", "parts": [{"functionResponse": {"response": {"rows": RECORDS}}}]},
        ],
    ],
)
def test_a_tools_result_is_a_table_titled_by_its_call(exchange):
    (record,) = chat_records([user("Who won?"), *exchange, assistant("Heron")])
    assert (record.question, record.table.rows) == ("Who won?", ROWS)
    assert "sql(q=crews)" in record.table.title


@pytest.mark.parametrize(
    "result",
    [
        "Tern is now said to have twelve wins, or 13 by another count, and Heron fewer than that.",
        "",  # as sqlite3 prints no rows
        [{"type": "image", "source": {"type": "base64", "data": "AAAA"}}],
    ],
)
def test_an_unread_result_leaves_no_older_table_to_judge_by(result):
    messages = [user("Who won?"), *tool(RESULT), assistant("Heron"), user("Now?"), *tool(result)]
    assert case_fields(messages) is None
    (record,) = chat_records([*messages, assistant("Tern has 12.")], id="c", gold="Tern")
    assert (record.id, record.gold) == ("c#1", None)
    later = case_fields([*messages, *tool(BOATS)])
    assert later["table"].header == ["Boat", "Seats"]
    assert RESULT in later["context"]


def test_a_bare_acknowledgement_changes_nothing():
    assert (
        case_fields([user(f"{MARKDOWN}\n\nMail it?"), *tool("Email sent.")])["table"].rows == ROWS
    )


def test_pages_of_one_query_are_joined_but_other_queries_are_not():
    other = json.dumps([{"Crew": "Skua", "Wins": 1}, {"Crew": "Gull", "Wins": 2}])
    pages = [*tool(RESULT, q="crews LIMIT 2"), *tool(other, q="crews LIMIT 2 OFFSET 2")]
    assert len(case_fields([user("Who?"), *pages])["table"].rows) == 4
    queries = [*tool(RESULT, q="actuals"), *tool(other, q="targets"), *tool(other, q="targets")]
    assert len(case_fields([user("Who?"), *queries])["tables"]) == 2


def test_reasoning_before_a_tool_call_is_judged_and_is_not_cut_off():
    thinking = assistant([{"type": "thinking", "thinking": "Tern has 9."}, USE])
    (record,) = chat_records([user(f"{MARKDOWN}\n\nWho won?"), thinking])
    assert record.responses[0].text == "<think>\nTern has 9.\n</think>"


def test_examples_given_as_turns_are_neither_judged_nor_sources():
    example = [user(f"{BOATS}\n\nWhich?"), assistant("Gull") | {"source": "input"}]
    (record,) = chat_records([*example, user(f"{MARKDOWN}\n\nWho won?"), assistant("Heron")])
    assert (headers(record), record.history) == ([HEADER], [])
