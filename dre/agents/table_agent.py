"""A ReAct loop with two tools, after CHARTMIND (arXiv 2610.30072).

Where that agent runs Python, this one sends SQL and Vega-Lite. Calls are fenced blocks in the
reply, not an API's tool calls, so that every model gets the same prompt, in process or served.
"""

import asyncio
import base64
import io
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from dre.agents import actions, require_extra
from dre.agents.actions import Call
from dre.agents.charts import draw
from dre.agents.sandbox import ToolError
from dre.agents.sql import MAX_ROWS, Database, Result
from dre.answers.extract import has_final_answer
from dre.concurrency import off_loop
from dre.llm import CallFailed, Completion, Message, Model, ModelUnusable, Request
from dre.llm.calls import NoImages, joined
from dre.pipeline.generate import to_response
from dre.records import Evidence, Record, Response, Step
from dre.tables import Table, render_table
from dre.tables.table import TRUNCATED

MAX_TURNS = 8
MAX_SHOWN_ROWS, MAX_SHOWN_CHARACTERS = 50, 8000  # of a query's result
MAX_PROMPT_CELLS, PREVIEW_ROWS = 10_000, 20  # a larger table is left to the tools


@dataclass(frozen=True)
class TableAgent:
    evidence: Evidence
    hint: str = ""  # added to the instructions
    _checks: dict[Model, "asyncio.Future[None]"] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        if self.evidence != "none":
            require_extra()

    @property
    def name(self) -> str:
        return f"agent-{self.evidence}"

    @property
    def settings(self) -> list[object]:
        return [self.evidence, self.hint, actions.VERSION, MAX_TURNS]

    async def check(self, model: Model) -> None:
        if self.evidence in ("chart", "free"):
            if model not in self._checks:
                self._checks[model] = asyncio.ensure_future(_try_an_image(model))
            await self._checks[model]

    async def respond(
        self, model: Model, record: Record, ask: Callable[[Record], Request]
    ) -> Response:
        await self.check(model)
        database = await off_loop(record.size, lambda: Database(record.tables))
        request = self._first_request(record, ask, database)
        budget = model.string.sampling.over(request.sampling).max_tokens
        replies: list[Completion] = []
        steps: list[Step] = []
        text = ""
        while True:
            try:
                replies.append(reply := actions.with_calls_as_blocks(await model.chat(request)))
            except CallFailed as failure:
                return Response(text="", failure=str(failure))
            call = self._next_call(reply, steps)
            text += "\n\n" * bool(text.strip("\n")) + (call.before if call else reply.text)
            left = budget and budget - joined(replies).completion_tokens
            if not call or len(replies) == MAX_TURNS or (left is not None and left <= 0):
                break
            step, result = await asyncio.to_thread(self._act, call, database, len(steps) + 1)
            step.at = len(text)
            steps.append(step)
            if len(replies) == MAX_TURNS - 1:
                result = replace(result, content=f"{result.content}\n\n{actions.LAST_TURN}")
            request = replace(
                request,
                messages=(*request.messages, Message("assistant", call.said), result),
                sampling=request.sampling.model_copy(update={"max_tokens": left}),
            )
        finish = "length" if call else reply.finish
        response = to_response(replace(joined(replies), text=text, finish=finish))
        response.agent_steps = steps
        return response

    def _first_request(
        self, record: Record, ask: Callable[[Record], Request], database: Database
    ) -> Request:
        shown = record.model_copy()
        if self.evidence != "none":
            shown.tables = list(map(_preview, record.tables))
        request = ask(shown)
        *earlier, asked = request.messages
        told = actions.instructions(database.schema(), self.evidence, MAX_TURNS)
        asked = replace(asked, content=f"{asked.content}\n\n{told} {self.hint}".rstrip())
        return replace(request, messages=(*earlier, asked))

    def _next_call(self, reply: Completion, steps: list[Step]) -> Call | None:
        """The call to run, or None if the reply is the answer.

        An answer may quote a call that was run or never will be. Beside any other call, it rests
        on a result that the model made up, so that call is run.
        """
        calls = actions.calls_in(reply)
        if has_final_answer(reply.text):
            done = {(*step.sql.rstrip(";").split(),) for step in steps}
            calls = [
                call
                for call in calls
                if self._allows(call) and (*call.sql.rstrip(";").split(),) not in done
            ]
            if len(steps) == MAX_TURNS - 1:
                return None
        return next(iter(calls), None)

    def _allows(self, call: Call) -> bool:
        return self.evidence in ("free", "chart" if call.spec else "text")

    def _act(self, call: Call, database: Database, number: int) -> tuple[Step, Message]:
        step, title = Step(sql=call.sql), f"Result of step {number}"
        if call.spec:
            step.spec = call.spec
        try:
            if not self._allows(call):
                raise ToolError(actions.ALLOWED[self.evidence])
            if not call.sql:
                raise ToolError("write a query in a ```sql block, and any spec after it")
            result = database.query(call.sql, MAX_ROWS if call.spec else MAX_SHOWN_ROWS)
            if call.spec:
                png = draw(call.spec, result).png
                step.result, step.image = result.table(title), base64.b64encode(png).decode()
                return step, Message("user", "The chart:", images=(png,))
            step.result = _shortened(result, title)
        except ToolError as error:
            step.error = str(error)
            return step, Message("user", f"Error: {error}")
        if result.has_literals:
            step.has_literals = True
        rows = render_table(step.result) + "\nIt has no rows." * (not result.rows)
        return step, Message("user", f"{step.result.title}\n{rows}")


def _preview(table: Table) -> Table:
    if table.size <= MAX_PROMPT_CELLS or len(table.rows) <= PREVIEW_ROWS:
        return table
    note = f"{TRUNCATED} These are the first {PREVIEW_ROWS} of {len(table.rows):,}; SQL has all."
    title = "\n".join(filter(None, (table.title, note)))
    return table.model_copy(update={"title": title, "rows": table.rows[:PREVIEW_ROWS]})


def _shortened(result: Result, title: str) -> Table:
    """As many whole rows as fit. The record keeps just what the model saw."""
    while len(render_table(table := result.table(title))) > MAX_SHOWN_CHARACTERS:
        if len(result.rows) <= 1:
            raise ToolError(f"one row is past the limit of {MAX_SHOWN_CHARACTERS:,} characters")
        result = replace(result, rows=result.rows[: len(result.rows) * 3 // 4], is_truncated=True)
    return table


async def _try_an_image(model: Model) -> None:
    """Refuse a model now, since one that seldom draws might fail only hours into a run."""
    from PIL import Image

    Image.new("RGB", (64, 64), "red").save(file := io.BytesIO(), "PNG")
    asked = Message("user", "In one word, what colour is this image?", images=(file.getvalue(),))
    try:
        reply = await model.chat(Request((asked,)))
    except NoImages as refusal:
        raise ModelUnusable(f"{refusal}, so it cannot see a chart. Use --evidence text") from None
    except CallFailed:
        return  # a dry run, or a fault that the questions will show
    if reply.finish == "stop" and "red" not in reply.text.lower():
        logging.warning(
            "warning: %s could not name a test image's colour; its server may drop images",
            model.string.name,
        )
