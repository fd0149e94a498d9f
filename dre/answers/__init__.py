"""Extract a response's final answer, and compare it as its benchmark does."""

from dre.answers.grading import answer_key, ensure_graded, grade

__all__ = ["answer_key", "ensure_graded", "grade"]
