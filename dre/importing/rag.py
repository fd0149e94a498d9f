"""Read the rows of Ragas and DeepEval."""

import ast
import re
from contextlib import suppress
from typing import Any

from dre.importing.logged import Logged, as_messages, read_replies
from dre.importing.messages import mapping

# Each part's names: in Ragas, in DeepEval and its test runs, then in Ragas before 0.2.
_PROMPT = ("user_input", "input", "turns", "question")
_RETRIEVED = ("retrieved_contexts", "retrieval_context", "retrievalContext", "contexts", "context")
_RESPONSE = ("response", "actual_output", "actualOutput", "answer")
_GOLD = ("reference", "expected_output", "expectedOutput", "ground_truth")


def is_rag_row(fields: dict[str, Any]) -> bool:
    names = fields.keys()
    if names & {"messages", "conversations", "request", "prompt"}:
        return False
    is_conversation = isinstance(fields.get("turns"), list)
    has_own_name = bool(names & {"user_input", "actual_output", "actualOutput"})
    return has_own_name or is_conversation or names >= {"question", "contexts", "answer"}


def read_row(fields: dict[str, Any]) -> Logged:
    kept = {name: value for name, value in fields.items() if value is not None}

    def take(names: tuple[str, ...]) -> Any:
        name = next((name for name in names if kept.get(name, "") != ""), None)
        return kept.pop(name) if name else None

    prompt, retrieved, reply, gold = map(take, (_PROMPT, _RETRIEVED, _RESPONSE, _GOLD))
    messages = _retrieval(retrieved)
    for tool in map(mapping, tools if isinstance(tools := kept.get("tools_called"), list) else []):
        if tool.get("output") is not None:
            messages.append({"role": "tool", "name": tool.get("name"), "content": tool["output"]})
    for turn in as_messages(prompt):
        messages += [*_retrieval(mapping(turn).get("retrieval_context")), turn]
    if gold is not None:
        kept.setdefault("gold", gold)
    if reply is None and "" in map(fields.get, _RESPONSE):
        reply = ""
    return Logged(messages, None if reply is None else read_replies(reply), kept)


def _retrieval(chunks: Any) -> list[Any]:
    """One message for all chunks, so that the pieces of a table are joined."""
    if isinstance(chunks, str):
        chunks = _split_chunks(chunks)
    texts = (
        [chunk for chunk in chunks if isinstance(chunk, str)] if isinstance(chunks, list) else []
    )
    return [{"role": "system", "content": "\n\n".join(texts)}] if texts else []


def _split_chunks(text: str) -> Any:
    """Ragas writes the list to CSV as Python text. DeepEval joins it with `|`, except in JSON."""
    if text.startswith(("['", '["')):
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(text)
    if not re.search(r"(?m)^.*\|.*\n.*\|", text):
        return text.split("|")
    # The text holds a table of pipes, so only a pipe beside the table's own edge can be a joint.
    return re.sub(r"(?m)^([^|\n]+)\|(?=\|)|(?<= \|)\|(?=.)", "\\1\0", text).split("\0")
