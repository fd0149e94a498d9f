"""A scorer for Inspect (`inspect_ai`)."""

from anyio import to_thread
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState

from dre.integrations.chat import judge_chat


@scorer(metrics=[mean(), stderr()])
def dre_flagged(judge: str = "cells") -> Scorer:
    """Score 1 if the judge finds a DRE in any reply that the model generated, and 0 if not.

    A sample that cannot be judged is unscored, and so is left out of the mean.

    Args:
        judge: A string, as for `--judge`.
    """

    async def score(state: TaskState, target: Target) -> Score:
        chat = list(state.messages)
        # A solver may set the output without adding it to the chat.
        if state.output.choices and all(each.id != state.output.message.id for each in chat):
            chat.append(state.output.message)
        replies = [
            at
            for at, each in enumerate(chat)
            if each.role == "assistant" and each.source != "input"
        ]
        messages = [each.model_dump() for each in chat]
        verdict = await to_thread.run_sync(judge_chat, messages, replies, state.metadata, judge)
        metadata = {
            "status": verdict.status,
            "nothing_checked": verdict.nothing_checked,
            "findings": verdict.findings,
        }
        if verdict.status == "unknown":
            return Score.unscored(explanation=verdict.explanation, metadata=metadata)
        return Score(
            value=int(verdict.status == "dre"), explanation=verdict.explanation, metadata=metadata
        )

    return score
