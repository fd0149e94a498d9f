"""A Python assertion for promptfoo."""

import json
from collections.abc import Mapping
from typing import Any

from dre.integrations.chat import Message, judge_chat


def get_assert(output: object, context: Mapping[str, Any]) -> dict[str, Any]:
    """Pass if the judge finds no DRE in the output. An output that cannot be judged fails.

    The assertion's `config` may name a `judge`, as for `--judge`, and set `require_checked` to
    fail an output none of whose values could be checked.
    """
    config = context.get("config") or {}
    text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
    chat = [*_messages(context.get("prompt") or ""), {"role": "assistant", "content": text}]
    variables, judge = context.get("vars") or {}, config.get("judge", "cells")
    verdict = judge_chat(chat, [len(chat) - 1], variables, judge)
    is_unchecked = verdict.nothing_checked and config.get("require_checked")
    passes = verdict.status == "clean" and not is_unchecked
    return {"pass": passes, "score": float(passes), "reason": verdict.explanation}


def _messages(prompt: str) -> list[Message]:
    """promptfoo renders a chat prompt as JSON."""
    try:
        chat = json.loads(prompt)
    except (ValueError, RecursionError):
        chat = None
    if isinstance(chat, list) and chat and all(isinstance(m, dict) and "role" in m for m in chat):
        return chat
    return [{"role": "user", "content": prompt}]
