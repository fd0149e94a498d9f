import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from dre.cli import options
from dre.llm import CallOptions

if TYPE_CHECKING:
    from dre.lessons.journal import Result

app = Typer(
    help="Learn lessons from found errors (experimental).",
    no_args_is_help=True,
    rich_markup_mode=None,
)
_Share = Annotated[float, Option(min=0.01, max=0.49, help="This split's share of the tables.")]


@app.command()
@options.call_flags()
def build(
    source: Annotated[Path, Argument(metavar="IN", help="Questions with gold answers.")],
    folder: Annotated[Path, Option("-o", "--output", metavar="PACK", help="The pack's folder.")],
    model: options.ModelString,
    builder: Annotated[
        str | None, Option(metavar="M", help="Writes the lessons. [default: --model]")
    ] = None,
    judge: options.JudgeString = "cells",
    table_format: options.TableFormat = "json",
    evidence: options.Evidence = None,
    proposals: Annotated[int, Option(min=0, help="Maximum proposals, over all runs.")] = 30,
    max_calls: Annotated[int | None, Option(min=1, help="Maximum model calls in this run.")] = None,
    validation: _Share = 0.3,
    test: _Share = 0.3,
    max_tokens: options.MaxTokens = None,
    as_json: options.AsJson = False,
    *,
    calls: CallOptions,
) -> None:
    """Propose lessons, keep those that improve validation, and test the pack."""
    from dre.cli.running import run_in
    from dre.judges.loading import load_judge
    from dre.lessons.building import Build
    from dre.lessons.journal import Journal
    from dre.lessons.splits import read_splits
    from dre.llm import Sampling, Session
    from dre.pipeline.annotate import Annotate
    from dre.pipeline.generate import Generate, load_agent
    from dre.records.segments import SplitRule

    session = Session(calls)
    work = Build(
        read_splits(source, validation, test),
        Generate(
            session.model(model),
            1,
            table_format,
            sampling=Sampling(max_tokens=max_tokens),
            agent=load_agent(evidence),
        ),
        Annotate(load_judge(judge, session), SplitRule(), with_gold=True),
        session.model(builder or model),
        proposals,
        calls_left=lambda: (max_calls or math.inf) - sum(each["calls"] for each in session.usage()),
    )
    with Journal.claimed(folder, work.settings) as journal:
        result = run_in(session, work.run(journal))
    if as_json:
        options.print_json(result.model_dump())
    else:
        print(_described(result))


@app.command()
def show(
    folder: Annotated[Path, Argument(metavar="PACK", help="The pack's folder.")],
    as_json: options.AsJson = False,
) -> None:
    """Print a pack's index, its proposals and its measured gain."""
    from dre.lessons.briefing import index_of
    from dre.lessons.building import describe
    from dre.lessons.journal import read_proposals, read_result
    from dre.lessons.pack import read_pack
    from dre.report.terminal import plain

    pack, log, result = read_pack(folder), read_proposals(folder), read_result(folder)
    if as_json:
        lessons = [each.model_dump() for each in pack.lessons.values()]
        options.print_json(
            {
                "lessons": lessons,
                "proposals": [p.model_dump() for p in log],
                "result": result and result.model_dump(),
            }
        )
        return
    lines = [index_of(list(pack.lessons.values())) or "It holds no lesson."]
    lines += [describe(proposal, number) for number, proposal in enumerate(log, 1)]
    lines.append(
        _described(result) if result else "This pack, as it stands, has not been measured."
    )
    print(plain("\n".join(lines)).plain)


def _described(result: "Result") -> str:
    lines = [f"{result.accepted} of {result.proposals} proposals were accepted."]
    if result.test is None:
        return f"{lines[0]} No gain was measured: the pack is empty, or the budget is spent."
    lines.append(f"On {result.questions['test']} held-out test questions, with 95% intervals:")
    for name, each in result.test.items():
        gain = "{value:+.1%} [{low:+.1%}, {high:+.1%}]".format(**each["gain"])
        lines.append(f"  {name:<10}{each['without']:.1%} → {each['with']:.1%}   {gain}")
    return "\n".join(lines)
