"""Arguments that several commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from dre.records.segments import SplitRule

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
Segments = Annotated[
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


Samples = Annotated[int, Option("-n", "--samples", min=1, help="Responses to each question.")]
TableFormat = Annotated[Literal["json", "csv", "markdown"], Option(help="How the table is shown.")]
Prompt = Annotated[
    Literal["plain", "careful"], Option(help="'careful' warns against misquoting and omitting.")
]
Lessons = Annotated[Path | None, Option(metavar="PACK", help="A folder of lessons for the model.")]
ModelString = Annotated[str, Option("--model", metavar="M", help="Such as openai:MODEL@URL.")]
Temperature = Annotated[float | None, Option(min=0, help="[default: 0.6; none if hosted]")]
TopP = Annotated[float | None, Option(min=1e-9, max=1, help="[default: 0.95; none if hosted]")]
TopK = Annotated[int | None, Option(min=0, help="[default: 20; none if hosted]")]
MaxTokens = Annotated[int | None, Option(min=1, help="The most tokens in a response.")]
Seed = Annotated[int | None, Option(help="Each sample's seed is derived from it.")]

Concurrency = Annotated[int, Option(min=1, help="Calls in flight to each model.")]
Timeout = Annotated[float, Option(min=0.01, help="Seconds to wait for one call.")]
Retries = Annotated[int, Option(min=0, help="Further tries of a call that fails in passing.")]
CachePath = Annotated[
    Path | None,
    Option(metavar="FILE", help="The cache of calls. [default: ~/.cache/dre/calls.sqlite]"),
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the calls and tokens; make no call.")]


def split_rule(split: str, tokens: list[str] | None, length: int) -> "SplitRule":
    from dre.records.segments import REFLECTION_TOKENS, SplitRule

    return SplitRule(tuple(tokens or REFLECTION_TOKENS), None if split == "paper" else length)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))
