"""The LLM annotator: a strong model that is shown the gold answer."""

from dre.judges.annotator.judge import Annotator

__all__ = ["Annotator"]
