"""Extract a response's final answer, and compare it as its benchmark does."""

from dre.answers.extract import has_final_answer
from dre.answers.grading import (
    answer_keys,
    claim_labels,
    grade,
    is_description,
    is_markable,
    tablebench_score,
)

__all__ = [
    "answer_keys",
    "claim_labels",
    "grade",
    "has_final_answer",
    "is_description",
    "is_markable",
    "tablebench_score",
]
