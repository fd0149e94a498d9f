"""`dre critic eval` and `dre critic serve`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer, echo

from dre.cli import options
from dre.errors import InputError
from dre.llm import CallOptions

app = Typer(help="Measure judges, and serve a critic.", no_args_is_help=True, rich_markup_mode=None)


@app.command("eval")
@options.call_flags()
def evaluate(
    labels: Annotated[Path, Argument(help="Labelled records, or an annotator's output.")],
    judges: Annotated[
        list[str] | None,
        Option("--judge", metavar="J", help="Repeat it to compare. [default: cells]"),
    ] = None,
    chart_path: Annotated[Path | None, Option("--chart", help="Write a chart to this SVG.")] = None,
    *,
    calls: CallOptions,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Compare judges with labels."""
    from critic.measuring.comparison import baseline, measure
    from critic.measuring.provenance import describe_truth, refuse_own_verdicts
    from critic.measuring.truth import one_kind, read_examples
    from critic.measuring.views import show_comparison
    from dre.cli.running import run_in
    from dre.io.writing import is_our_page, refuse_existing, refuse_same_file, write_page
    from dre.judges.loading import load_judge
    from dre.llm import Session

    if chart_path:
        refuse_same_file(chart_path, [labels])
        refuse_existing(chart_path, overwrite or is_our_page)
    # A session each, so that each judge's cost is its own.
    loaded = [(load_judge(j, session := Session(calls)), session) for j in judges or ["cells"]]
    available = read_examples(labels, mixed=True)
    if not (examples := one_kind(available)):
        raise InputError(f"{labels}: every response has an unknown verdict; annotate it again")
    try:
        refuse_own_verdicts((judge.name for judge, _ in loaded), examples)
    except InputError as error:
        raise InputError(f"{labels}: {error}") from None
    truth, results = describe_truth(examples, len(available)), [baseline(examples)]
    results += [run_in(session, measure(judge, session, examples)) for judge, session in loaded]

    if chart_path:
        from critic.measuring.chart import chart

        write_page(chart_path, chart(results, truth), overwrite=overwrite)
    if as_json:
        options.print_json({"truth": truth, "judges": results})
    else:
        show_comparison(results, truth)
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
