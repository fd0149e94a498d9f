"""Extract a response's final answer, and compare it as its benchmark does."""

from dre.answers.extract import has_final_answer
from dre.answers.grading import (
    answer_key,
    answer_keys,
    claim_labels,
    ensure_graded,
    grade,
    is_description,
    is_markable,
    tablebench_score,
)

__all__ = [
    "answer_key",
    "answer_keys",
    "claim_labels",
    "ensure_graded",
    "grade",
    "has_final_answer",
    "is_description",
    "is_markable",
    "tablebench_score",
]
