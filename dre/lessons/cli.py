from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from dre.cli import options

app = Typer(help="Learn lessons from found errors.", no_args_is_help=True, rich_markup_mode=None)
_Share = Annotated[float, Option(min=0.01, max=0.49, help="The share of the tables.")]


@app.command()
def build(
    source: Annotated[Path, Argument(metavar="IN", help="Questions with gold answers.")],
    folder: Annotated[Path, Option("-o", "--output", metavar="PACK", help="The pack's folder.")],
    model: options.ModelString,
    builder: Annotated[
        str | None, Option(metavar="M", help="Writes the lessons. [default: --model]")
    ] = None,
    judge: options.JudgeString = "cells",
    table_format: options.TableFormat = "json",
    proposals: Annotated[int, Option(min=0, help="The most proposals, over all runs.")] = 30,
    max_calls: Annotated[
        int | None, Option(min=1, help="Start no step that would take this run past it.")
    ] = None,
    validation: _Share = 0.3,
    test: _Share = 0.3,
    max_tokens: options.MaxTokens = None,
    concurrency: options.Concurrency = 16,
    timeout: options.Timeout = 600,
    retries: options.Retries = 3,
    cache: options.CachePath = None,
    as_json: options.AsJson = False,
) -> None:
    """Propose lessons, keep those that improve validation, and test the pack."""
    import hashlib
    from typing import get_args

    from dre.cli.running import run_in
    from dre.evaluation.annotate import Annotate
    from dre.evaluation.generate import Generate
    from dre.judges.loading import load_judge
    from dre.lessons import proposing
    from dre.lessons.building import Build
    from dre.lessons.journal import Journal, write_json
    from dre.lessons.splits import read_splits
    from dre.llm import CallOptions, Sampling, Session
    from dre.llm.briefing import MOST_ROUNDS
    from dre.segments import SplitRule
    from dre.tables import TableFormat

    splits, session = (
        read_splits(source, validation, test),
        Session(CallOptions(concurrency, timeout, retries, cache)),
    )
    generate = Generate(
        session.model(model), 1, table_format, sampling=Sampling(max_tokens=max_tokens)
    )
    annotate, writer = (
        Annotate(load_judge(judge, session), SplitRule()),
        session.model(builder or model),
    )
    # At worst a response reads lessons in every round, and a model judges it.
    calls_a_response = 1 + MOST_ROUNDS * generate.model.has_tools + (not annotate.is_cpu_bound)

    def can_afford(responses: int) -> bool:
        spent = sum(usage["calls"] for usage in session.usage())
        return max_calls is None or bool(spent + responses * calls_a_response <= max_calls)

    settings = {
        "questions": [
            hashlib.sha256(b"".join(r.to_line() for r in part)).hexdigest() for part in splits
        ],
        "model settings": generate.settings,
        "judge settings": annotate.settings,
        "builder settings": [writer.identity, proposing.VERSION],
    }
    work = Build(
        splits, generate, list(get_args(TableFormat)), annotate, writer, proposals, can_afford
    )
    with Journal.claimed(folder, settings) as journal:
        result = run_in(session, work.run(journal))
        write_json(folder / "build/result.json", result)
    if as_json:
        options.print_json(result)
    else:
        print(_described(result))


@app.command()
def show(
    folder: Annotated[Path, Argument(metavar="PACK")], as_json: options.AsJson = False
) -> None:
    """Print a pack's index, its proposals and its measured gain."""
    from dre.files import read_json
    from dre.lessons.briefing import index_of
    from dre.lessons.building import describe
    from dre.lessons.journal import read_proposals
    from dre.lessons.pack import read_pack
    from dre.report.terminal import plain

    pack, log, path = read_pack(folder), read_proposals(folder), folder / "build/result.json"
    result = read_json(path) if path.exists() else {}
    result = result if result.get("pack") == pack.digest else None  # else it has been edited since
    if as_json:
        lessons = [each.model_dump() for each in pack.lessons.values()]
        options.print_json(
            {"lessons": lessons, "proposals": [p.model_dump() for p in log], "result": result}
        )
        return
    lines = [index_of(list(pack.lessons.values())) or "It holds no lesson."]
    lines += [describe(proposal, number) for number, proposal in enumerate(log, 1)]
    lines.append(
        _described(result) if result else "This pack, as it stands, has not been measured."
    )
    print(plain("\n".join(lines)).plain)


def _described(result: dict[str, Any]) -> str:
    lines = [f"{result['accepted']} of {result['proposals']} proposals were accepted."]
    if result["test"] is None:
        return f"{lines[0]} No gain was measured: the pack is empty, or the budget is spent."
    lines.append(
        f"On {result['questions']['test']} questions that the gate never saw, with 95% intervals:"
    )
    for name, each in result["test"].items():
        gain = "{value:+.1%} [{low:+.1%}, {high:+.1%}]".format(**each["gain"])
        lines.append(f"  {name:<10}{each['without']:.1%} → {each['with']:.1%}   {gain}")
    return "\n".join(lines)
