"""What the table agent is told, and how an action is read from its reply."""

import re
from itertools import islice
from typing import NamedTuple

from dre.llm import Completion
from dre.records import Evidence
from dre.text.reasoning import split_reasoning

VERSION = "agent-1"

_TOOLS = """You may work over several turns, {turns} at most. To use a tool, end your reply with \
one call and wait for its result. When you are ready, reply with no call, and end with the line \
"Final Answer: …".

A query is one DuckDB SELECT. You get its result as a table:
```sql
SELECT …
```

A chart is a query and then a Vega-Lite spec over its columns, with no "data". You get an image:
```sql
SELECT …
```
```vega-lite
{{"mark": "line", "encoding": {{"x": {{"field": "…", "type": "ordinal"}}, "y": …}}}}
```

In SQL the data is:
{schema}

{allowed}"""
ALLOWED: dict[Evidence, str] = {
    "none": "In this task you may use neither tool.",
    "text": "In this task you may use queries, but not charts.",
    "chart": "In this task you may use charts, but not a query on its own.",
    "free": "In this task you may use both tools.",
}
LAST_TURN = "This is your last turn. Call no tool, and give your final answer."

_MAX_CALLS = 20  # that are looked at: a looping reply may hold thousands
_CALL = re.compile(
    r"```(?:(?:sql|duckdb)\b|(?=\s*(?-i:SELECT)\s[^`]*+```))(?P<sql>(?:[^`]|`(?!``))*+)(?:```|\Z)"
    # A spec may follow a line or two that introduce it.
    r"(?:[^`]{0,300}```(?:vega-?lite|vega|json)?\s*(?P<spec>\{(?:[^`]|`(?!``))*+)(?:```|\Z))?",
    re.IGNORECASE,
)
_LONE_SPEC = re.compile(r"```vega(?:-?lite)?\b(?P<spec>[^`]*+)(?:```|\Z)", re.IGNORECASE)


class Call(NamedTuple):
    sql: str
    spec: str | None
    before: str  # what the model wrote up to the call, with its reasoning
    said: str  # the reply as later turns see it: no reasoning, and no result that it made up


def instructions(schema: str, evidence: Evidence, turns: int) -> str:
    """The same for each kind of evidence, but for the last sentence."""
    return _TOOLS.format(turns=turns, schema=schema, allowed=ALLOWED[evidence])


def calls_in(reply: Completion) -> list[Call]:
    """The calls that follow the reasoning. A reply that was cut off has none."""
    content = split_reasoning(reply.text).content if reply.finish == "stop" else ""
    pattern = _CALL if _CALL.search(content) else _LONE_SPEC
    start = reply.text.rfind(content)
    return [
        Call(
            match.groupdict().get("sql", "").strip(),
            match["spec"] and match["spec"].strip(),
            reply.text[: start + match.start()].rstrip(),
            content[: match.end()].strip(),
        )
        for match in islice(pattern.finditer(content), _MAX_CALLS)
    ]
