"""`dre serve`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from critic.cli import options as resampling
from critic.resampling.bounds import Bounds
from critic.server.settings import CALLS, Action, ProxyMode, ServerSettings
from dre.cli import options
from dre.errors import InputError
from dre.io.limits import MEGABYTE
from dre.llm import CallOptions

_DEFAULTS = ServerSettings()
_LOCKABLE = ("enabled", "mode", "n", "tables", "answer_field")


@options.call_flags(without=["retries", "cache", "no_cache"], defaults=CALLS)
def serve(
    port: Annotated[int, Option(min=1, max=65535)] = 8080,
    host: str = _DEFAULTS.host,
    upstream: Annotated[
        str | None, Option(metavar="URL", help="The server to proxy. Its key is DRE_UPSTREAM_KEY.")
    ] = None,
    judge: options.JudgeString = _DEFAULTS.judge,
    judge_timeout: Annotated[
        float, Option(min=0.01, help="Seconds for one verdict, after which a reply is unknown.")
    ] = _DEFAULTS.judge_timeout,
    mode: ProxyMode = _DEFAULTS.mode,
    on_dre: Annotated[
        Action, Option(help="What to do with a reply that has a DRE.")
    ] = _DEFAULTS.on_dre,
    min_score: Annotated[
        float, Option(min=0, max=1, help="Warn or block only from this score.")
    ] = _DEFAULTS.min_score,
    on_unknown: Annotated[
        Action, Option(help="What to do with a reply that could not be judged.")
    ] = _DEFAULTS.on_unknown,
    log: Annotated[
        Path | None, Option(metavar="FILE", help="Append what was judged to this file of records.")
    ] = None,
    api_key: Annotated[
        str,
        Option(envvar="DRE_SERVE_KEY", show_envvar=True, help="The key that clients must give."),
    ] = "",
    allow_origin: Annotated[
        list[str] | None, Option(metavar="ORIGIN", help="A web page that may call the server.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name for a server on loopback.")
    ] = None,
    lessons: options.Lessons = None,
    samples: options.Samples = _DEFAULTS.samples,
    max_samples: Annotated[
        int | None, Option(min=1, help="The largest n that a request may ask for. [default: -n]")
    ] = None,
    lock: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"What a request may not set: {', '.join(_LOCKABLE)}."),
    ] = None,
    tokenizer: Annotated[
        str | None, Option(help="For resampling, if the upstream cannot render its own prompts.")
    ] = None,
    max_resamples: resampling.MaxResamples = Bounds.retries,
    max_segments: resampling.MaxSegments = Bounds.segments,
    token_budget: resampling.TokenBudget = Bounds.tokens,
    hint: resampling.Hint = False,
    split_reasoning: Annotated[
        bool | None,
        Option(
            help="Return resampled reasoning in its own field. [default: as the upstream does]",
            show_default=False,
        ),
    ] = None,
    max_request_mb: Annotated[
        float, Option(min=0.001, help="Larger requests get 413.")
    ] = _DEFAULTS.max_bytes / MEGABYTE,
    max_in_flight: Annotated[
        int, Option(min=1, help="For each worker; further requests get 429.")
    ] = _DEFAULTS.max_in_flight,
    workers: Annotated[int, Option(min=1, help="Processes.")] = _DEFAULTS.workers,
    keep_alive: Annotated[
        float, Option(min=0.01, help="Seconds of silence in a stream before a keep-alive.")
    ] = _DEFAULTS.keep_alive,
    grace: Annotated[
        int, Option(min=0, help="Seconds for requests to finish at shutdown.")
    ] = _DEFAULTS.grace,
    *,
    calls: CallOptions,
    cache: Annotated[Path | None, Option(help="Cache the judge's calls in this file.")] = None,
) -> None:
    """Serve checks, and a filtering proxy, over HTTP."""
    from critic.server.gate import is_loopback
    from critic.server.listening import listen

    if mode != "check" and not upstream:
        raise InputError(f"--mode {mode} needs --upstream")
    if lessons and not upstream:
        raise InputError("--lessons needs --upstream")
    if unknown := set(lock or ()).difference(_LOCKABLE):
        raise InputError(f"--lock takes {', '.join(_LOCKABLE)}; not {min(unknown)!r}")
    if "*" in (allow_origin or ()) and not api_key:
        raise InputError("--allow-origin '*' lets in every web page, so it needs DRE_SERVE_KEY")
    if not is_loopback(host) and not api_key:
        echo(
            f"warning: anyone who can reach {host} may use this server; set DRE_SERVE_KEY", err=True
        )
    settings = ServerSettings(
        judge=judge,
        judge_timeout=judge_timeout,
        calls=replace(calls, cache=cache, no_cache=cache is None),
        upstream=upstream,
        mode=mode,
        samples=samples,
        max_samples=max_samples,
        locked=frozenset(lock or ()),
        lessons=lessons,
        tokenizer=tokenizer,
        bounds=Bounds(max_resamples, max_segments, token_budget),
        with_hints=hint,
        splits_reasoning=split_reasoning,
        on_dre=on_dre,
        on_unknown=on_unknown,
        min_score=min_score,
        log=log,
        host=host,
        allowed_hosts=tuple(name.lower() for name in allow_host or ()),
        allowed_origins=tuple(origin.rstrip("/") for origin in allow_origin or ()),
        max_bytes=int(max_request_mb * MEGABYTE),
        max_in_flight=max_in_flight,
        keep_alive=keep_alive,
        grace=grace,
        workers=workers,
        api_key=api_key.strip(),
        upstream_key=os.environ.get("DRE_UPSTREAM_KEY", "").strip(),
    )
    listen(settings, port)
