"""Arguments that several commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option, echo

if TYPE_CHECKING:
    from dre.segments import SplitRule

FOUND_DRE = 1
FAILED_CALLS = 3

Input = Annotated[Path, Argument(metavar="IN", help="Records: JSON Lines, plain or .gz.")]
Inputs = Annotated[list[Path], Argument(metavar="IN...", help="Annotated records.")]
Output = Annotated[Path, Option("-o", "--output", metavar="OUT", help="The file to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an output from another run.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]
JudgeString = Annotated[str, Option("--judge", metavar="J", help="The judge.")]
Jobs = Annotated[
    int | None, Option(min=1, help="Processes for the cells judge. [default: all cores]")
]
Split = Annotated[
    Literal["paragraphs", "paper"],
    Option(help="'paper' splits at reflection tokens alone; 'paragraphs' also splits long text."),
]
ReflectionTokens = Annotated[
    list[str] | None,
    Option("--reflection-token", metavar="WORD", help="Use these in place of 'Wait' and the like."),
]
SegmentLength = Annotated[
    int, Option(min=1, help="Split at the first paragraph break after this many characters.")
]


def split_rule(split: str, tokens: list[str] | None, length: int) -> "SplitRule":
    from dre.segments import REFLECTION_TOKENS, SplitRule

    return SplitRule(tuple(tokens or REFLECTION_TOKENS), None if split == "paper" else length)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def exit_if_failed(responses: int) -> None:
    if responses:
        echo(f"Calls failed for {responses:,} responses. The same command retries them.", err=True)
        raise Exit(FAILED_CALLS)
