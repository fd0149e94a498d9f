"""What the table agent is told, and how an action is read from its reply."""

import json
import re
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from dre.agents.sql import objects_in
from dre.llm import Completion
from dre.llm.json_replies import first_object
from dre.records import Evidence
from dre.text.reasoning import split_reasoning, with_reasoning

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

_MAX_BLOCKS = 40  # that are looked at: a looping reply may hold thousands
_MAX_GAP = 300  # characters between a chart's query and its spec
_BLOCK = re.compile(
    r"(?s)(?P<fence>```|~~~)[`~]*+ *+(?!(?i:select|with)\b)(?P<language>[\w-]*+)"
    r"(?P<body>.*?)(?:(?P=fence)[`~]*+|\Z)|```(?P<inline>[^`]*+)```"
)
_QUERY = re.compile(r"(?is)\s*(?:--[^\n]*\n\s*)*+(?:select\s|(?-i:FROM)\s|with\s.*\bselect\s)")
_TAGGED_CALL = re.compile(r"(?s)<tool_call>(.*?)(?:</tool_call>|\Z)")


class Call(NamedTuple):
    sql: str
    spec: str | None
    before: str  # what the model wrote up to the call, with its reasoning
    said: str  # the reply as later turns see it: no reasoning, and no result that it made up


def instructions(schema: str, evidence: Evidence, turns: int) -> str:
    """The same for each kind of evidence, but for the last sentence."""
    return _TOOLS.format(turns=turns, schema=schema, allowed=ALLOWED[evidence])


def with_calls_as_blocks(reply: Completion) -> Completion:
    """A model that was trained on tool calls may make one, though none is offered."""
    parts = split_reasoning(reply.text)
    content = _TAGGED_CALL.sub(lambda found: _as_blocks(found[1]), parts.content)
    content += "".join(_as_blocks(call.arguments) for call in reply.calls[:1])
    if content == parts.content:
        return reply
    return replace(reply, text=with_reasoning(parts.reasoning, content.strip()))


def _as_blocks(arguments: str) -> str:
    """With no query among them, the block is empty, and the model is told how to write one."""
    try:
        objects = list(objects_in(first_object(arguments)))
    except ValueError:
        objects = [{"sql": arguments}]
    texts = [value for each in objects for value in each.values() if isinstance(value, str)]
    specs = [json.dumps(each, ensure_ascii=False) for each in objects if "mark" in each]
    spec = next((each for each in [*texts, *specs] if '"mark"' in each), None)
    sql = next(filter(_QUERY.match, texts), "")
    return f"\n```sql\n{sql}\n```" + (f"\n```vega-lite\n{spec}\n```" if spec else "")


def calls_in(reply: Completion) -> list[Call]:
    """The calls that follow the reasoning. A reply that was cut off has none."""
    content = split_reasoning(reply.text).content if reply.finish == "stop" else ""
    groups: list[dict[str, re.Match[str]]] = []  # a query, a spec, or both in either order
    end = 0
    for block in islice(_BLOCK.finditer(content), _MAX_BLOCKS):
        if kind := _kind(block):
            if not groups or kind in groups[-1] or block.start() - end > _MAX_GAP:
                groups.append({})
            groups[-1][kind], end = block, block.end()
    start = reply.text.rfind(content)
    return [
        Call(
            _body(group["sql"]) if "sql" in group else "",
            _body(group["spec"]) if "spec" in group else None,
            reply.text[: start + min(each.start() for each in group.values())].rstrip(),
            content[: max(each.end() for each in group.values())].strip(),
        )
        for group in groups
    ]


def _body(block: re.Match[str]) -> str:
    return (block["body"] or block["inline"] or "").strip()


def _kind(block: re.Match[str]) -> str | None:
    """Other JSON is no spec: it may be a result that the model made up."""
    language, body = (block["language"] or "").lower(), _body(block)
    if "sql" in language or language == "duckdb" or (not language and _QUERY.match(body)):
        return "sql"
    is_spec = language.startswith("vega") or (body.startswith("{") and '"mark"' in body)
    return "spec" if is_spec else None
