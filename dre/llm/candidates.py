"""What else a model might have written at one place in its reply."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Step(NamedTuple):
    token: str  # the one that was written
    candidates: Iterable[tuple[str, float]]  # each one's text and log-probability


def candidates_after(marker: str, steps: Sequence[Step]) -> dict[str, float]:
    """The texts that could follow the last `marker`, or with no marker open the reply.

    Vocabularies split words anywhere (Qwen's has "O" + "mitted"), so the candidate that was
    written is given with the rest of its letters. Of the others, only the first token is known.
    Tokens that give the same text pool their probability.
    """
    reply = "".join(step.token for step in steps)
    ends = [found.end() for found in re.finditer(re.escape(marker), reply, re.IGNORECASE)]
    if not ends:
        return {}
    start = ends[-1] if marker else 0
    pooled: dict[str, float] = {}
    position, path = 0, 0.0
    for token, candidates in steps:
        lead, position = reply[position : max(start, position)], position + len(token)
        if position < start:
            continue
        # A token may hold both the marker's end and what follows it, as ">clean" does.
        chances = _pooled(candidates)
        for text, logprob in chances.items():
            if text.startswith(lead) and (rest := text[len(lead) :]).strip():
                rest += _letters_at(reply, position) if text == token else ""
                pooled[rest] = _add(pooled.get(rest, -math.inf), path + logprob)
        if token[len(lead) :].strip():
            break
        path += chances.get(token, 0.0)
    return pooled


def _letters_at(reply: str, position: int) -> str:
    """The rest of the word that ends a token, if it ends in a letter."""
    found = re.compile(r"(?<=[^\W\d_])[^\W\d_]+").match(reply, position)
    return found[0] if found else ""


def _pooled(candidates: Iterable[tuple[str, float]]) -> dict[str, float]:
    pooled: dict[str, float] = {}
    for text, logprob in candidates:
        if math.isfinite(logprob):
            pooled[text] = _add(pooled.get(text, -math.inf), logprob)
    return pooled


def _add(first: float, second: float) -> float:
    high, low = max(first, second), min(first, second)
    return high + math.log1p(math.exp(low - high))
