"""The LLM annotator: a strong model, asked about each segment or about a whole response."""

from dre.judges.annotator.judge import Annotator, WholeAnnotator

__all__ = ["Annotator", "WholeAnnotator"]
