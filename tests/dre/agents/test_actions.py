import json

import pytest

from dre.agents.actions import calls_in, with_calls_as_blocks
from dre.llm import Completion
from dre.llm.calls import ToolCall

SQL, SPEC = "SELECT Crew FROM t", '{"mark": "bar"}'
QUERY = f"```sql\n{SQL}\n```"


def read(reply):
    return [(call.sql, call.spec) for call in calls_in(with_calls_as_blocks(reply))]


@pytest.mark.parametrize(
    "form",
    [
        "``` sql\n{}\n```",
        "````SQL\r\n{}\r\n````",
        "~~~sql\n{}\n~~~",
        "```postgresql\n{}\n```",
        "```sqlite\n{}",
        "Run ```{}``` now.",
        "```sql {}```",
        "```text\nA plan\n```\n```\n{}\n```",
        "<tool_call>\n{}\n</tool_call>",
    ],
)
def test_a_query_is_found_in_any_fence(form):
    assert read(Completion(form.format(SQL))) == [(SQL, None)]


@pytest.mark.parametrize(
    "sql", ["select 1", "WITH a AS (FROM t) SELECT * FROM a", "-- All\nFROM t"]
)
def test_a_bare_fence_is_known_by_its_text(sql):
    assert read(Completion(f"```\n{sql}\n```")) == [(sql, None)]


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        (f"{QUERY}\nAnd:\n```vega_lite\n{SPEC}\n```", [(SQL, SPEC)]),
        (f"```json\n{SPEC}\n```\n{QUERY}", [(SQL, SPEC)]),
        (f"```json\n{SPEC}\n```", [("", SPEC)]),
        (f'{QUERY}\nResult:\n```json\n{{"Crew": "Tern"}}\n```', [(SQL, None)]),
        (f"{QUERY}\n{QUERY}\n```\n{SPEC}\n```", [(SQL, None), (SQL, SPEC)]),
        ("```\nFrom the table, 7 + 9 = 16\n```\n```python\nselect (1)\n```", []),
        ("```\n7 + 9\n```\nSelect the larger.\n```\n9\n```", []),
    ],
)
def test_a_spec_goes_with_the_query_beside_it(text, calls):
    assert read(Completion(text)) == calls


@pytest.mark.parametrize(
    ("arguments", "call"),
    [
        ({"query": SQL}, (SQL, None)),
        ({"sql": SQL, "spec": json.loads(SPEC)}, (SQL, SPEC)),
        ({"spec": SPEC, "sql": SQL}, (SQL, SPEC)),
        ({"code": "import pandas"}, ("", None)),
    ],
)
def test_a_native_call_is_read_as_blocks(arguments, call):
    assert read(Completion("", calls=(ToolCall("1", "run", json.dumps(arguments)),))) == [call]
    tagged = json.dumps({"name": "run", "arguments": arguments})
    assert read(Completion(f"<tool_call>{tagged}</tool_call>")) == [call]
