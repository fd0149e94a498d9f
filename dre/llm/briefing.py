"""The hook on a model's prompt and tools. A plug-in fills it; `dre.lessons` is one."""

import json
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Protocol

from dre.llm.calls import CallFailed, Completion, Message, NoTools, Request, Tool, ToolCall, joined
from dre.llm.model import Model

MAX_ROUNDS = 4


class Briefing(Protocol):
    name: str
    version: str  # changes with what it says

    @property
    def tools(self) -> tuple[Tool, ...]: ...

    def instructions(self, question: str, *, has_tools: bool) -> str:
        """A system message."""

    def call(self, tool: str, arguments: dict[str, Any]) -> str: ...


def load_briefing(path: Path | None) -> Briefing | None:
    return entry_points(group="dre.briefings")["lessons"].load()(path) if path else None


def briefed(request: Request, briefing: Briefing, question: str, *, has_tools: bool) -> Request:
    system = Message("system", briefing.instructions(question, has_tools=has_tools))
    return replace(request, messages=(system, *request.messages), tools=briefing.tools * has_tools)


def result_of(call: ToolCall, briefing: Briefing) -> Message:
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        arguments = None
    text = briefing.call(call.name, arguments if isinstance(arguments, dict) else {})
    return Message("tool", text, call_id=call.id)


async def briefed_chat(
    model: Model, request: Request, briefing: Briefing, question: str
) -> Completion:
    """A model that has no tools, or that never stops calling them, is told all at once."""
    spent: list[Completion] = []
    asked = briefed(request, briefing, question, has_tools=True)
    for _ in range(MAX_ROUNDS if model.tools.is_on else 0):
        try:
            spent.append(reply := await model.chat(asked))
        except NoTools as refusal:
            model.tools.note_refusal(str(refusal))
            break
        model.tools.has_worked = True
        if not reply.calls:
            return _with_all_text(spent)
        results = (result_of(call, briefing) for call in reply.calls)
        said = Message("assistant", reply.text, original=reply.original)
        asked = replace(asked, messages=(*asked.messages, said, *results))
    reply = await model.chat(briefed(request, briefing, question, has_tools=False))
    if not reply.text.strip() and reply.finish != "length":
        raise CallFailed("the reply was empty")
    return replace(joined([*spent, reply]), text=reply.text)


def _with_all_text(turns: list[Completion]) -> Completion:
    """What it wrote before a call may misquote the table too."""
    return replace(
        joined(turns), text="\n\n".join(each.text for each in turns if each.text.strip())
    )
