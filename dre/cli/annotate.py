import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from dre.cli import options
from dre.errors import InputError
from dre.llm import CallOptions

if TYPE_CHECKING:
    from dre.records.segments import SplitRule


@options.call_flags(dry_run=True)
@options.segment_flags
def annotate(
    sources: Annotated[
        list[Path], Argument(metavar="IN...", help="Records: JSON Lines, plain or .gz, or Parquet.")
    ],
    output: Annotated[
        str,
        Option("-o", "--output", metavar="OUT", help="One file, or FOLDER/ for one per input."),
    ],
    judge: options.JudgeString = "cells",
    no_gold: Annotated[
        bool, Option("--no-gold", help="Hide gold from the judge, so that its verdicts can vote.")
    ] = False,
    run: options.RunName = None,
    *,
    rule: "SplitRule",
    jobs: options.Jobs = None,
    calls: CallOptions,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Label every segment of every response."""
    from dre.cli.running import Outcome, run_in, show_dry_run
    from dre.judges.loading import load_judge
    from dre.llm import Session
    from dre.pipeline import named
    from dre.pipeline.annotate import Annotate
    from dre.pipeline.runner import dry_run_stage, run_stage

    session, outputs = Session(calls), _outputs(sources, output)
    stage = named(Annotate(load_judge(judge, session), rule, with_gold=not no_gold), run)
    if calls.dry_run:
        run_in(session, dry_run_stage(stage, sources))
        show_dry_run(session, as_json)
        return

    async def write_all() -> None:
        for path, inputs in outputs.items():
            ahead = session.options.records_ahead
            await run_stage(
                stage, inputs, path, "overwrite" if overwrite else "resume", jobs=jobs, ahead=ahead
            )

    run_in(session, write_all())
    outcome = Outcome(list(outputs))
    counts = {
        key: outcome.counts[key] for key in ("responses", "dre", "clean", "unknown", "failed")
    }
    if as_json:
        options.print_json(counts | {"usage": session.usage()})
    else:
        print(f"{output}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()))
    if not counts["responses"]:
        echo('warning: no record has "responses": [{"text": …}]', err=True)
    outcome.exit_if_failed()


def _outputs(sources: list[Path], output: str) -> dict[Path, list[Path]]:
    """Each file to write, with its inputs."""
    from dre.io.writing import refuse_same_file

    if not output.endswith(("/", os.sep)) and not (len(sources) > 1 and Path(output).is_dir()):
        return {Path(output): sources}
    names = [each.name.replace(".parquet", ".jsonl") for each in sources]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{output}: {count} inputs would be written to {name}; name one file")
    outputs = {Path(output, name): [source] for name, source in zip(names, sources, strict=True)}
    for path in outputs:
        refuse_same_file(path, sources)
    return outputs
