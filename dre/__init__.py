"""Find, measure and remove data referencing errors: where language models misread tables."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dre.api import acheck, annotate, annotate_batch, check, load_judge
    from dre.errors import InputError
    from dre.evaluation.methods import Method
    from dre.judges import Case, Judge, Support, Verdict
    from dre.llm import CallFailed, Completion, Message, Model, Request, Sampling, Session
    from dre.llm.briefing import Briefing
    from dre.llm.calls import Tool, ToolCall
    from dre.pipeline import Stage
    from dre.pipeline.annotate import Annotate
    from dre.pipeline.generate import Generate
    from dre.records import Coverage, Finding, Record, Response, Segment, Turn, Vote
    from dre.records.files import read_records, write_records
    from dre.report.api import evaluate, score
    from dre.report.scores import Scores
    from dre.tables import Table, read_table, read_tables

__version__ = "0.2.0"
__all__ = [
    "Annotate",
    "Briefing",
    "CallFailed",
    "Case",
    "Completion",
    "Coverage",
    "Finding",
    "Generate",
    "InputError",
    "Judge",
    "Message",
    "Method",
    "Model",
    "Record",
    "Request",
    "Response",
    "Sampling",
    "Scores",
    "Segment",
    "Session",
    "Stage",
    "Support",
    "Table",
    "Tool",
    "ToolCall",
    "Turn",
    "Verdict",
    "Vote",
    "acheck",
    "annotate",
    "annotate_batch",
    "check",
    "evaluate",
    "load_judge",
    "read_records",
    "read_table",
    "read_tables",
    "score",
    "write_records",
]

_HOMES = {
    "dre.api": "acheck annotate annotate_batch check load_judge",
    "dre.errors": "InputError",
    "dre.evaluation.methods": "Method",
    "dre.judges": "Case Judge Support Verdict",
    "dre.llm": "CallFailed Completion Message Model Request Sampling Session",
    "dre.llm.briefing": "Briefing",
    "dre.llm.calls": "Tool ToolCall",
    "dre.pipeline": "Stage",
    "dre.pipeline.annotate": "Annotate",
    "dre.pipeline.generate": "Generate",
    "dre.records": "Coverage Finding Record Response Segment Turn Vote",
    "dre.records.files": "read_records write_records",
    "dre.report.api": "evaluate score",
    "dre.report.scores": "Scores",
    "dre.tables": "Table read_table read_tables",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `dre --help` stays quick.
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'dre' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
