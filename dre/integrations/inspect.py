"""A scorer for Inspect (`inspect_ai`)."""

import json

from anyio import to_thread
from inspect_ai.model import ChatMessage
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState

from dre.integrations.chat import Message, judge_chat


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
        messages = [_plain(each) for each in chat]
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


def _plain(message: ChatMessage) -> Message:
    fields = message.model_dump(include={"role", "content", "tool_call_id"})
    if calls := getattr(message, "tool_calls", None):
        fields["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.function, "arguments": json.dumps(call.arguments)},
            }
            for call in calls
        ]
    return dict(fields)
