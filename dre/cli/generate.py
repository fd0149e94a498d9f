from typing import TYPE_CHECKING

import typer

from dre.cli import options
from dre.llm import CallOptions

if TYPE_CHECKING:
    from dre.llm import Sampling


@options.call_flags(dry_run=True)
@options.sampling_flags
def generate(
    source: options.Input,
    output: options.Output,
    model: options.ModelString,
    samples: options.Samples = 1,
    table_format: options.TableFormat = "json",
    prompt: options.Prompt = "plain",
    lessons: options.Lessons = None,
    evidence: options.Evidence = None,
    run: options.RunName = None,
    *,
    sampling: "Sampling",
    calls: CallOptions,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Sample responses to each question."""
    from dre.cli.running import Outcome, run_over_file, show_dry_run
    from dre.llm import Session
    from dre.llm.briefing import load_briefing
    from dre.pipeline import named
    from dre.pipeline.generate import Generate, load_agent

    session, briefing, agent = Session(calls), load_briefing(lessons), load_agent(evidence)
    stage = Generate(
        session.model(model),
        samples,
        table_format,
        prompt,
        sampling,
        briefing=briefing,
        agent=agent,
    )
    run_over_file(named(stage, run), session, source, output, overwrite)
    if calls.dry_run:
        show_dry_run(session, as_json)
        if agent:
            typer.echo("An agent's later turns come on top.", err=True)
        return

    outcome = Outcome([output])
    counts = {key: outcome.counts[key] for key in ("responses", "cut_off", "failed")}
    if as_json:
        options.print_json(counts | {"usage": session.usage()})
    else:
        print(f"{output}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()))
    if samples > 1 and not outcome.counts["varied"] and not counts["failed"]:
        typer.echo(
            "warning: each question's samples are all alike; is the server greedy?", err=True
        )
    outcome.exit_if_failed()
