"""CHARTMIND's five conditioned rollouts, and the builder's marks on their steps."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Literal, get_args

from pydantic import BaseModel, ValidationError

from dre.agents.charts import marks_in
from dre.concurrency import gather
from dre.judges.annotator.prompt import NUMBER, TEXT, strict_object
from dre.records import Record, Response, Step
from dre.tables import render_table

CONDITIONS = ("free", "prefers text", *["prefers charts"] * 3)
_SHOWN_ROWS = 20

Rating = Literal["helpful", "ineffective", "harmful"]


class Mark(BaseModel):
    response: int  # from 1, as is the step
    step: int
    analysis: Rating  # what the step computed
    representation: Rating  # how it showed that


_RATING = TEXT | {"enum": list(get_args(Rating))}
MARKS_SCHEMA = {
    "type": "array",
    "items": strict_object(response=NUMBER, step=NUMBER, analysis=_RATING, representation=_RATING),
}


async def conditioned(solve: Callable[[str], Awaitable[Record]]) -> list[Record]:
    """One rollout for each of `CONDITIONS`. `solve` takes a hint for the agent."""
    rollouts = await gather(map(solve, ("", "Prefer queries to charts.")))
    while len(rollouts) < len(CONDITIONS):
        steps = (step for each in rollouts for step in each.responses[0].agent_steps or ())
        used = sorted(marks_in([json.loads(step.spec or "") for step in steps if step.image]))
        # The number keeps two rollouts apart, in the cache too, when no chart has been drawn.
        hint = f"Prefer charts to queries; this is try {len(rollouts) - 1} at one."
        avoided = f" Use a type of mark other than: {', '.join(used)}." * bool(used)
        rollouts.append(await solve(hint + avoided))
    return rollouts


def transcript(response: Response) -> str:
    """The text, with each step where it was taken."""
    parts, start = [], 0
    for number, step in enumerate(response.agent_steps or (), 1):
        kind = "chart" if step.spec else "query"
        parts += [response.text[start : step.at], f"Step {number}, a {kind}: {step.sql}"]
        parts += [step.spec or "", _outcome(step)]
        start = step.at
    return "\n".join(filter(None, (part.strip() for part in [*parts, response.text[start:]])))


def _outcome(step: Step) -> str:
    if not step.result:
        return f"Error: {step.error}"
    shown = step.result.model_copy(update={"rows": step.result.rows[:_SHOWN_ROWS]})
    return f"{render_table(shown)}\n({len(step.result.rows)} rows)"


def read_marks(given: Any, attempts: list[Record]) -> list[Mark]:
    """One mark at most for each step that exists. A bad mark costs the edit nothing."""
    marks = {}
    for each in given if isinstance(given, list) else ():
        with suppress(ValidationError):
            mark = Mark.model_validate(each)
            marks[mark.response, mark.step] = mark
    return [
        marks[number, step]
        for number, attempt in enumerate(attempts, 1)
        for step in range(1, len(attempt.responses[0].agent_steps or ()) + 1)
        if (number, step) in marks
    ]
