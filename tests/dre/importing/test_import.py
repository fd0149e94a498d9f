import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dre.importing.chats import case_fields
from dre.tables.in_text import find_table
from tests.fake_server import completion
from tests.support import dre, dre_json, read_jsonl, record, write_jsonl

HEADER, ROWS = ["Crew", "Wins"], [["Tern", "7"], ["Heron, B", "9"]]
MARKDOWN = "| Crew | Wins |\n|---|---|\n| Tern | 7 |\n| Heron, B | 9 |"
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
        f"{MARKDOWN.replace('Crew', 'Boat')}\n| Gull | 1 |\n\nNow:\n{MARKDOWN}\nQuestion: Who",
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


def test_other_logs_shapes_are_read_and_their_keys_dropped(tmp_path):
    request = {
        "system": "Crew,Wins\nTern,7\nGull,?",
        "messages": [{"role": "user", "content": "Who?"}],
    }
    replies = [{"content": [{"type": "text", "text": "a"}]}, {"choices": [{"text": "a"}]}, ["a"]]
    more = {"version": "2.1", "meta": {"headers": {"Authorization": "Bearer hush"}}}
    source = write_jsonl(
        tmp_path / "l", [{"request": request, "response": r, **more} for r in replies]
    )
    dre("import", source, "-o", tmp_path / "o")
    for line in read_jsonl(tmp_path / "o"):
        assert (line["responses"][0]["text"], len(line["table"]["rows"])) == ("a", 2)
        assert (line["log_version"], line["meta"]) == ("2.1", {})


def test_prose_with_commas_is_no_table():
    assert find_table("Hello, there.\nWell, I wonder.\nSo, what is new?") is None
    assert find_table("No, wrong, try again\nTern, Heron, which one") is None


PIECES = [
    "|",
    "---",
    "\n",
    ",",
    '"',
    "{",
    "}",
    "[",
    "]",
    ":",
    "<table>",
    "</table>",
    "<tr><td>",
    "a",
    "1",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_prompt_gives_a_table_or_none(text):
    found = find_table(text)
    assert found is None or (found.table.rows and 0 <= found.start < found.end <= len(text))


def test_chat_logs(tmp_path):
    asking = [{"role": "system", "content": MARKDOWN}, {"role": "user", "content": "Who won?"}]
    answer = {"role": "assistant", "content": [{"type": "text", "text": "Heron"}]}
    lines = [
        {"messages": [*asking, answer], "gold": "Heron", "mine": 1},
        {"messages": [{"role": "user", "content": "Hi"}, answer]},
        {
            "request": {"model": "m", "messages": asking},
            "response": completion("7", reasoning="Hm"),
        },
        {"conversations": [{"from": "human", "value": CSV}, {"from": "gpt", "value": "Tern"}]},
    ]
    output = tmp_path / "o.jsonl"
    summary = dre_json("import", write_jsonl(tmp_path / "log.jsonl", lines), "-o", output)
    assert summary == {"records": 3, "lines_without_table": [2]}
    first, second, third = read_jsonl(output)
    assert (first["question"], first["gold"], first["mine"]) == ("Who won?", ["Heron"], 1)
    assert (second["id"], second["model"]) == ("3", "m")
    assert second["responses"][0]["text"] == "<think>\nHm\n</think>\n\n7"
    assert (third["table"]["rows"], third["responses"][0]["text"]) == (ROWS, "Tern")


def test_batch_output_is_joined_to_its_requests_by_id(tmp_path):
    body = {"model": "m", "messages": [{"role": "user", "content": f"{MARKDOWN}\nQuestion: Who"}]}
    requests = [{"custom_id": "a", "body": body}, record(id="b", gold=["7"])]
    results = [
        {"custom_id": "b", "response": None, "error": {"message": "expired"}},
        {"custom_id": "a", "response": {"status_code": 200, "body": completion("Heron")}},
    ]
    command = ("import", write_jsonl(tmp_path / "r.jsonl", results), "-o", tmp_path / "o.jsonl")
    assert "--requests" in dre(*command, expect=2).stderr
    dre(*command, "--requests", write_jsonl(tmp_path / "q.jsonl", requests))
    b, a = read_jsonl(tmp_path / "o.jsonl")
    assert (a["question"], a["responses"][0]["text"]) == ("Who", "Heron")
    assert (b["gold"], b["responses"][0]["failure"]) == (["7"], "expired")
