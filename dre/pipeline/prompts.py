"""The prompts that ask a model a record's question. They are this project's own wording."""

import json
import re
from typing import Literal

from dre.answers.tablebench import question_type
from dre.llm import Message
from dre.records import Record
from dre.tables import TableFormat, render_table

VERSION = "generate-1"

PromptStyle = Literal["plain", "careful"]

_QUESTION = (
    "Question",
    "Answer the question from the table. Reason step by step, and end with a line of the form "
    '"Final Answer: …" that gives the answer alone. Separate several items with commas.',
)
_TASKS = {
    "hitab": (
        "Question",
        f"{_QUESTION[1]} Give a cell's number as the table has it. Give the result of a division "
        "to six decimal places, and as a plain ratio even if a percentage is asked for: "
        "0.137219, not 13.72%.",
    ),
    "finqa": (
        "Question",
        "Answer the question from the table and the text. Reason step by step, and end with a line "
        'of the form "Final Answer: …" that gives one number, or yes or no. Give a percentage '
        "a percent sign and two decimals, and an amount in the table's units.",
    ),
    "tabfact": (
        "Claim",
        "Decide whether the table supports the claim. Reason step by step, and end with "
        '"Final Answer: True" or "Final Answer: False".',
    ),
    "scitab": (
        "Claim",
        "Decide whether the table supports the claim, refutes it, or does not give enough "
        'information. Reason step by step, and end with "Final Answer: " and one of: supports, '
        "refutes, not enough info.",
    ),
    "totto": (
        "Task",
        'Use only what the table and its title say. End with a line of the form "Final Answer: …" '
        "that gives the sentence.",
    ),
}
_EXPLAIN = (
    "Question",
    "Answer the question from the table. Reason step by step, and end with a single line of the "
    'form "Final Answer: …" that',
)
_TWO_DECIMALS = "Round a number that you compute to two decimals."
# Their official metrics compare words, so each prompt names the words that gold uses.
_TABLEBENCH_TASKS = {
    "CorrelationAnalysis": (
        _QUESTION,
        'Give the kind of correlation and its coefficient to two decimals: "Weak negative '
        'correlation, -0.45". Within 0.3 of zero it is "No correlation"; past 0.7 it is "Strong".',
    ),
    "TrendForecasting": (
        _QUESTION,
        f'Call a trend "Increasing trend", "Decreasing trend" or "No clear trend". {_TWO_DECIMALS}',
    ),
    "StatisticalAnalysis": (_QUESTION, _TWO_DECIMALS),
    "ImpactAnalysis": (
        _QUESTION,
        'Name the factors, or say "Positive impact", "Negative impact" or "No clear impact".',
    ),
    "AnomalyDetection": (_EXPLAIN, "says how many anomalies there are, and briefly what each is."),
    "CausalAnalysis": (_EXPLAIN, "gives the conclusion, and briefly the evidence for it."),
    "DescriptiveAnalysis": (_EXPLAIN, "describes the table, its main columns and what they show."),
}
_WARNING = (
    "Copy every value exactly as the table has it, from the right row and column, and leave out "
    "no row that you need."
)


def build_prompt(record: Record, table_format: TableFormat, style: PromptStyle) -> tuple[Message]:
    """Ask a record's question in one message.

    The tables come first, so that the questions on them share a server's prefix cache.
    """
    shared = f"{tables_text(record, table_format)}\n\n"
    if record.context:
        shared += f"Text:\n{record.context}\n\n"
    earlier = f"The conversation so far:\n{history_text(record)}\n\n" if record.history else ""
    label, instructions = _task(record)
    if style == "careful":
        instructions += f" {_WARNING}"
    if len(record.tables) > 1:
        instructions = instructions.replace("from the table", "from the tables")
        instructions += " Take each value from the table that it belongs to."
    text = f"{shared}{earlier}{label}: {record.question}\n\n{instructions}"
    return (Message("user", text, shared=len(shared)),)


def tables_text(record: Record, table_format: TableFormat) -> str:
    """Each table under its title, numbered if there are several."""
    blocks = []
    for number, table in enumerate(record.tables, 1):
        name = f"Table {number}:" if len(record.tables) > 1 else "Table:"
        heading = " ".join([name, *(table.title or "").splitlines()])
        blocks.append(f"{heading}\n{render_table(table, table_format)}")
    return "\n\n".join(blocks)


def history_text(record: Record) -> str:
    """The earlier turns, as a line of JSON each, so that no text can pass for another turn."""
    turns = ({turn.role: turn.text} for turn in record.history)
    return "\n".join(json.dumps(turn, ensure_ascii=False) for turn in turns)


def revision(dataset: object) -> int:
    """How often this dataset's prompt has changed, apart from `VERSION`, which is of all."""
    return int(re.match(r"(?i)(?:hitab|tablebench)(?![^\W_])", str(dataset)) is not None)


def _task(record: Record) -> tuple[str, str]:
    if record.benchmark == "tablebench" and (task := _TABLEBENCH_TASKS.get(question_type(record))):
        (label, opening), details = task
        return label, f"{opening} {details}"
    return _TASKS.get(record.benchmark, _QUESTION)
