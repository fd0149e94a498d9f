"""The critic's reward: 1 for a single, well-formed, right verdict, and 0 for all else."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from critic.model import prompt
from training.rewards.completions import Completion, completion_text

_TAG = re.compile(r"(?i)<\s*/?\s*judgment")


def score_verdict(reply: str, truth: str, mode: prompt.Mode = "reason") -> dict[str, float]:
    """The reward as `score`, and the counts from which F1 follows.

    A verdict is right if it agrees on whether there is a DRE. The kind is not scored, since a
    segment may have both.
    """
    reading = prompt.read_reply(reply, mode)
    # Serving forgives a tag in the reasoning, or half a word. Training must not teach either.
    if mode == "reason":
        is_well_formed = reading is not None and len(_TAG.findall(reply)) == 2
    else:
        is_well_formed = reply.strip() in prompt.WORDS.values()
    says_dre = is_well_formed and reading is not None and reading.judgment != "clean"
    has_dre = truth != "clean"
    return {
        "score": float(is_well_formed and says_dre == has_dre),
        "format_failure": float(not is_well_formed),
        "has_dre": float(has_dre),
        "flagged": float(says_dre),
        "caught": float(says_dre and has_dre),
        # A bare verdict earns the full reward, so watch whether the reasons shrink.
        "reason_words": float(len(reading.reason.split()) if reading else 0),
    }


def summarize(outcomes: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """An unreadable reply flags nothing, so it costs recall."""
    means = {key: sum(each[key] for each in outcomes) / len(outcomes) for key in outcomes[0]}
    return {
        "f1": 2 * means["caught"] / (means["flagged"] + means["has_dre"] or 1),
        "reward": means["score"],
        "format_failures": means["format_failure"],
        "reason_words": means["reason_words"],
    }


def verl_verdict_reward(
    data_source: str,
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, Any] | None = None,
    **_: Any,
) -> dict[str, float]:
    return score_verdict(solution_str, ground_truth, (extra_info or {}).get("mode", "reason"))


def trl_verdict_reward(
    completions: list[Completion],
    reward_model: list[dict[str, str]],
    extra_info: list[dict[str, Any]],
    log_metric: Callable[[str, float], None] | None = None,
    **_: Any,
) -> list[float]:
    outcomes = [
        score_verdict(
            completion_text(completion), truth["ground_truth"], info.get("mode", "reason")
        )
        for completion, truth, info in zip(completions, reward_model, extra_info, strict=True)
    ]
    if log_metric:
        for name in ("format_failures", "reason_words"):
            log_metric(name, summarize(outcomes)[name])
    return [each["score"] for each in outcomes]
