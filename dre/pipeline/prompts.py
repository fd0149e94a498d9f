"""The prompts that ask a model a record's question. They are this project's own wording."""

from typing import Literal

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
_WARNING = (
    "Copy every value exactly as the table has it, from the right row and column, and leave out "
    "no row that you need."
)


def build_prompt(record: Record, table_format: TableFormat, style: PromptStyle) -> tuple[Message]:
    """The table comes first, so that the questions on it share a server's prefix cache."""
    title = f"Table: {record.table.title}" if record.table.title else "Table:"
    shared = f"{title}\n{render_table(record.table, table_format)}\n\n"
    if record.context:
        shared += f"Text:\n{record.context}\n\n"
    label, instructions = _TASKS.get(record.benchmark, _QUESTION)
    warning = f" {_WARNING}" if style == "careful" else ""
    text = f"{shared}{label}: {record.question}\n\n{instructions}{warning}"
    return (Message("user", text, shared=len(shared)),)
