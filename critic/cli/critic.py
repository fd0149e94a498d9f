from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer, echo

from dre.cli import options

app = Typer(help="Measure judges, and serve a critic.", no_args_is_help=True, rich_markup_mode=None)


@app.command("eval")
def evaluate(
    labels: Annotated[Path, Argument(help="Labelled records, or an annotator's output.")],
    judges: Annotated[
        list[str] | None,
        Option("--judge", metavar="J", help="Repeat it to compare. [default: cells]"),
    ] = None,
    chart_path: Annotated[Path | None, Option("--chart", help="Write a chart to this SVG.")] = None,
    concurrency: options.Concurrency = 16,
    timeout: options.Timeout = 600,
    retries: options.Retries = 3,
    cache: options.CachePath = None,
    no_cache: options.NoCache = False,
    as_json: options.AsJson = False,
) -> None:
    """Compare judges with labels."""
    from critic.measuring.comparison import baseline, measure
    from critic.measuring.truth import read_examples
    from critic.measuring.views import chart, show_comparison
    from dre.cli.running import run_in
    from dre.io.writing import refuse_other_kind, refuse_same_file, replacing
    from dre.judges.loading import load_judge
    from dre.llm import CallOptions, Session

    if chart_path:
        refuse_same_file(chart_path, [labels])
        refuse_other_kind(chart_path, ".svg")
    calls = CallOptions(concurrency, timeout, retries, cache, no_cache)
    # A session each, so that each judge's cost is its own.
    loaded = [(load_judge(j, session := Session(calls)), session) for j in judges or ["cells"]]
    examples = read_examples(labels)
    results = [baseline(examples)]
    results += [run_in(session, measure(judge, session, examples)) for judge, session in loaded]

    if chart_path:
        with replacing(chart_path) as file:
            file.write(chart(results).encode())
    if as_json:
        options.print_json({"judges": results})
    else:
        show_comparison(results)
    if any(result[level]["unknown"] for result in results for level in ("response", "segment")):
        echo("Some verdicts are unknown, and left out. The same command retries them.", err=True)
        raise Exit(options.FAILED_CALLS)


@app.command()
def serve(
    model: Annotated[str, Argument(help="A checkpoint's folder or Hub name.")],
    extra: Annotated[
        list[str] | None, Argument(metavar="[-- VLLM_FLAG...]", help="Passed on to vLLM.")
    ] = None,
    host: str = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535)] = 8001,
    tensor_parallel_size: Annotated[int, Option(min=1, help="GPUs for each copy.")] = 1,
    data_parallel_size: Annotated[int, Option(min=1, help="Copies of the model.")] = 1,
    mode: Annotated[Literal["reason", "verdict"] | None, Option(help="[default: its own]")] = None,
    threshold: Annotated[float | None, Option(min=0, max=1, help="[default: its own]")] = None,
    wait: Annotated[float, Option(min=0, help="Seconds that starting may take.")] = 1800,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the command; start nothing.")] = False,
) -> None:
    """Start vLLM's server, and print the judge's string."""
    import shlex
    import signal
    import sys

    from critic.model.checkpoint import settings_for
    from critic.server.vllm import Launch, running

    chosen: dict[str, object] = {"mode": mode, "threshold": threshold}
    settings = settings_for(
        model, {key: value for key, value in chosen.items() if value is not None}
    )
    launch = Launch(model, host, port, tensor_parallel_size, data_parallel_size, tuple(extra or ()))
    if dry_run:
        print(shlex.join(launch.command()))
        echo(f"The judge would be: {shlex.quote(launch.judge_string(settings))}", err=True)
        return
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit(0))
    with running(launch, wait) as server:
        print(launch.judge_string(settings), flush=True)
        echo(f"vLLM stopped by itself, with code {server.wait()}", err=True)
    raise Exit(options.FAILED_CALLS)
