"""Arguments that several commands share."""

import functools
import inspect
import json
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from dre.llm import CallOptions

if TYPE_CHECKING:
    from dre.llm import Sampling
    from dre.records.segments import SplitRule

FOUND_DRE = 1
FAILED_CALLS = 3

Input = Annotated[Path, Argument(metavar="IN", help="Records: JSON Lines, plain or .gz.")]
Inputs = Annotated[list[Path], Argument(metavar="IN...", help="Annotated records.")]
Output = Annotated[Path, Option("-o", "--output", metavar="OUT", help="The file to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an output from another run.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]
JudgeString = Annotated[str, Option("--judge", metavar="J", help="The judge.")]
RunName = Annotated[
    str | None, Option("--run", metavar="NAME", help="Name the run, to score it apart from others.")
]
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
Lessons = Annotated[Path | None, Option(metavar="PACK", help="A folder of lessons (experimental).")]
Evidence = Annotated[
    Literal["none", "text", "chart", "free"] | None,
    Option(help="The model's tools: neither, SQL, charts, or both (experimental)."),
]
TableFile = Annotated[Path, Argument(help="CSV, TSV, XLSX, JSON, Markdown, HTML or Parquet.")]
MoreTables = Annotated[
    list[Path] | None,
    Option("--table", metavar="FILE", help="A further file of tables; repeat for each."),
]
Sheet = Annotated[str | None, Option(help="Use one sheet or table of TABLE: a name or number.")]
Encoding = Annotated[str | None, Option(help="The tables' encoding, if it is detected wrongly.")]
ModelString = Annotated[str, Option("--model", metavar="M", help="Such as openai:MODEL@URL.")]
Temperature = Annotated[float | None, Option(min=0, help="[default: 0.6; none if hosted]")]
TopP = Annotated[float | None, Option(min=1e-9, max=1, help="[default: 0.95; none if hosted]")]
TopK = Annotated[int | None, Option(min=0, help="[default: 20; none if hosted]")]
MaxTokens = Annotated[int | None, Option(min=1, help="Maximum tokens in a response.")]
Seed = Annotated[int | None, Option(help="Each sample's seed is derived from it.")]

Concurrency = Annotated[int, Option(min=1, help="Calls in flight to each model.")]
Timeout = Annotated[float, Option(min=0.01, help="Seconds to wait for one call.")]
Retries = Annotated[int, Option(min=0, help="Retries after a transient failure.")]
CachePath = Annotated[
    Path | None,
    Option(metavar="FILE", help="The cache of calls. [default: ~/.cache/dre/calls.sqlite]"),
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the calls and tokens; make no call.")]

Command = Callable[..., None]
_CALL_FLAGS = {
    "concurrency": Concurrency,
    "timeout": Timeout,
    "retries": Retries,
    "cache": CachePath,
    "no_cache": NoCache,
    "dry_run": DryRun,
}


def call_flags(
    *, dry_run: bool = False, without: Collection[str] = (), defaults: CallOptions | None = None
) -> Callable[[Command], Command]:
    """Turn a command's `calls: CallOptions` into --concurrency, --timeout, --retries and so on.

    Args:
        dry_run: Offer --dry-run too.
        without: Fields that get no flag, and keep their default.
        defaults: For a command whose defaults differ from the usual ones.
    """
    base = defaults or CallOptions()
    flags = {
        name: (kind, getattr(base, name))
        for name, kind in _CALL_FLAGS.items()
        if name not in without and (dry_run or name != "dry_run")
    }
    return lambda command: _with_flags(command, "calls", flags, functools.partial(replace, base))


def sampling_flags(command: Command) -> Command:
    """Turn a command's `sampling: Sampling` into --temperature, --top-p and so on."""

    def build(**values: Any) -> "Sampling":
        from dre.llm import Sampling

        return Sampling(**values)

    flags: dict[str, tuple[object, object]] = {
        "temperature": (Temperature, None),
        "top_p": (TopP, None),
        "top_k": (TopK, None),
        "max_tokens": (MaxTokens, None),
        "seed": (Seed, None),
    }
    return _with_flags(command, "sampling", flags, build)


def segment_flags(command: Command) -> Command:
    """Turn a command's `rule: SplitRule` into --segments, --reflection-token, --segment-length."""

    def build(
        segments: str, reflection_token: list[str] | None, segment_length: int
    ) -> "SplitRule":
        from dre.records.segments import REFLECTION_TOKENS, SplitRule

        tokens = tuple(reflection_token or REFLECTION_TOKENS)
        return SplitRule(tokens, None if segments == "paper" else segment_length)

    flags: dict[str, tuple[object, object]] = {
        "segments": (Segments, "paragraphs"),
        "reflection_token": (ReflectionTokens, None),
        "segment_length": (SegmentLength, 1000),
    }
    return _with_flags(command, "rule", flags, build)


def _with_flags(
    command: Command,
    parameter: str,
    flags: dict[str, tuple[object, object]],  # each flag's annotation and default
    build: Callable[..., object],
) -> Command:
    """Show Typer the flags in the parameter's place, and pass the command what they build."""

    @functools.wraps(command)
    def run(**arguments: object) -> None:
        value = build(**{name: arguments.pop(name) for name in flags})
        command(**arguments, **{parameter: value})

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = inspect.signature(command).parameters
    shown = [each.replace(kind=keyword) for each in own.values()]
    place = list(own).index(parameter)
    shown[place : place + 1] = [
        inspect.Parameter(name, keyword, default=default, annotation=kind)
        for name, (kind, default) in flags.items()
    ]
    run.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in shown}
    return run


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))
