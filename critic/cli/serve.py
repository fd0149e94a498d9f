import os
from pathlib import Path
from typing import Annotated, Literal

from typer import Option, echo

from critic.cli import options as resampling
from dre.cli import options
from dre.errors import InputError

_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def serve(
    port: Annotated[int, Option(min=1, max=65535)] = 8080,
    host: str = "127.0.0.1",
    upstream: Annotated[
        str | None, Option(metavar="URL", help="The server to proxy. Its key is DRE_UPSTREAM_KEY.")
    ] = None,
    judge: options.JudgeString = "cells",
    mode: Literal["check", "vote", "resample"] = "check",
    api_key: Annotated[
        str,
        Option(envvar="DRE_SERVE_KEY", show_envvar=True, help="The key that clients must give."),
    ] = "",
    lessons: options.Lessons = None,
    samples: options.Samples = 8,
    tokenizer: Annotated[
        str | None, Option(help="For resampling: the model's Hub name or folder.")
    ] = None,
    max_resamples: resampling.MaxResamples = 8,
    max_segments: resampling.MaxSegments = 200,
    token_budget: resampling.TokenBudget = 65536,
    hint: resampling.Hint = False,
    split_reasoning: Annotated[
        bool, Option("--split-reasoning", help="Return resampled reasoning in its own field.")
    ] = False,
    max_request_mb: Annotated[float, Option(min=0.001, help="Larger requests get 413.")] = 16,
    max_in_flight: Annotated[int, Option(min=1, help="Further requests get 429.")] = 512,
    concurrency: options.Concurrency = 64,
    timeout: options.Timeout = 600,
    cache: Annotated[Path | None, Option(help="Cache the judge's calls in this file.")] = None,
) -> None:
    """Serve checks, and a filtering proxy, over HTTP."""
    from critic.resampling.segments import Bounds
    from critic.server.listening import listen
    from critic.server.settings import ServerSettings
    from dre.io.limits import MEGABYTE
    from dre.llm import CallOptions
    from dre.llm.briefing import load_briefing

    if mode != "check" and not upstream:
        raise InputError(f"--mode {mode} needs --upstream")
    if lessons and not upstream:
        raise InputError("--lessons needs --upstream")
    if host not in _LOOPBACK and not api_key:
        echo(
            f"warning: anyone who can reach {host} may use this server; set DRE_SERVE_KEY", err=True
        )
    settings = ServerSettings(
        judge=judge,
        mode=mode,
        upstream=upstream,
        tokenizer=tokenizer,
        samples=samples,
        briefing=load_briefing(lessons),
        bounds=Bounds(max_resamples, max_segments, token_budget),
        with_hints=hint,
        splits_reasoning=split_reasoning,
        most_bytes=int(max_request_mb * MEGABYTE),
        most_requests=max_in_flight,
        calls=CallOptions(concurrency, timeout, retries=1, cache=cache, no_cache=cache is None),
        api_key=api_key,
        upstream_key=os.environ.get("DRE_UPSTREAM_KEY", "").strip(),
    )
    listen(settings, host, port)
