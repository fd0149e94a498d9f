import typer

from dre.cli import options


def generate(
    source: options.Input,
    output: options.Output,
    model: options.ModelString,
    samples: options.Samples = 1,
    table_format: options.TableFormat = "json",
    prompt: options.Prompt = "plain",
    lessons: options.Lessons = None,
    temperature: options.Temperature = None,
    top_p: options.TopP = None,
    top_k: options.TopK = None,
    max_tokens: options.MaxTokens = None,
    seed: options.Seed = None,
    concurrency: options.Concurrency = 16,
    timeout: options.Timeout = 600,
    retries: options.Retries = 3,
    cache: options.CachePath = None,
    no_cache: options.NoCache = False,
    dry_run: options.DryRun = False,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Sample responses to each question."""
    from dre.cli.running import Outcome, run_over_file, show_dry_run
    from dre.llm import CallOptions, Sampling, Session
    from dre.llm.briefing import load_briefing
    from dre.pipeline.generate import Generate

    session = Session(CallOptions(concurrency, timeout, retries, cache, no_cache, dry_run))
    sampling = Sampling(
        temperature=temperature, top_p=top_p, top_k=top_k, max_tokens=max_tokens, seed=seed
    )
    stage = Generate(
        session.model(model),
        samples,
        table_format,
        prompt,
        sampling,
        briefing=load_briefing(lessons),
    )
    run_over_file(stage, session, source, output, overwrite)
    if dry_run:
        show_dry_run(session, as_json)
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
