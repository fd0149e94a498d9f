"""Resampling on records, beside the plain response that it starts from."""

from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from dataclasses import asdict, dataclass, field, replace
from importlib.util import find_spec
from typing import Any

from critic.resampling.drafting import attempts_of, continuations, next_request, response_of
from critic.resampling.segments import Bounds, Trace, resample
from critic.resampling.whole import resample_whole
from dre.answers import grade
from dre.errors import InputError, install_line
from dre.evaluation.intervals import Proportion
from dre.judges import Case, Judge, Verdict
from dre.llm import CallFailed, Completion, Request
from dre.llm.calls import joined
from dre.pipeline.annotate import Annotate, set_segments
from dre.pipeline.generate import Generate, to_response
from dre.records import Record, Response


class _Remembering:
    """The plain response's verdicts serve again while resampling goes over the same text."""

    def __init__(self, judge: Judge) -> None:
        self.name, self.version, self._judge = judge.name, judge.version, judge
        self._verdicts: dict[tuple[str, str, bool], Verdict] = {}

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        key = before, segment, last
        if key not in self._verdicts:
            self._verdicts[key] = await self._judge.judge(case, *key)
        return self._verdicts[key]


@dataclass(frozen=True)
class Resample:
    """The stage behind `dre resample`."""

    generate: Generate
    annotate: Annotate
    bounds: Bounds = field(default_factory=Bounds)
    with_hints: bool = False
    is_whole: bool = False

    is_cpu_bound = False

    def __post_init__(self) -> None:
        """A grid would otherwise find this out only after all its sampling."""
        if not (self.is_whole or self.generate.model.string.is_hosted or find_spec("transformers")):
            raise InputError(
                f"resampling by segment needs a tokenizer. Run: {install_line('resample')}; or "
                "resample whole responses, with --whole or the method resample-whole"
            )

    @property
    def settings(self) -> dict[str, object]:
        own = {"resample": [asdict(self.bounds), self.with_hints, self.is_whole]}
        return self.generate.settings | self.annotate.settings | own

    async def __call__(self, record: Record) -> None:
        self.generate.stamp(record)
        self.annotate.sign(record)
        record.method = "resample-whole" if self.is_whole else "resample"
        try:
            await self._resample(record)
        except CallFailed as failure:
            record.responses = [Response(text="", failure=str(failure))]
            set_segments(record.responses[0], [])
            grade(record)

    async def _resample(self, record: Record) -> None:
        model, rule = self.generate.model, self.annotate.rule
        request, case, trace = self.generate.request(record, 0), Case.of(record), Trace()
        judge = _Remembering(self.annotate.judge)
        is_whole = self.is_whole or model.string.is_hosted

        # The first draw is read to its end, as the plain response, and then replayed.
        if is_whole:
            first = await model.chat(request)
        else:
            first = joined([piece async for piece in model.stream(replace(request, prefix=""))])
        if not first.text.strip():
            raise CallFailed("the reply was empty")
        plain = to_response(first)
        await Annotate(judge, rule).label(case, plain)

        async def stream(asked: Request) -> AsyncGenerator[Completion, None]:
            if not asked.attempt:
                yield first
                return
            async with aclosing(model.stream(asked)) as pieces:
                async for piece in pieces:
                    yield piece

        async def draw(trace: Trace) -> Completion:
            asked = next_request(request, trace, with_hints=self.with_hints)
            return await model.chat(asked) if asked.attempt else first

        if is_whole:
            await resample_whole(draw, judge, case, self.bounds, trace, rule)
        else:
            drafts = continuations(stream, request, rule, with_hints=self.with_hints)
            await resample(drafts, judge, case, self.bounds, trace)

        response = response_of(trace)
        record.responses = [response, plain]
        grade(record)
        history = {
            "plain": plain.to_dict(),
            "attempts": attempts_of(trace),
            "extra_tokens": trace.tokens - first.completion_tokens,
        }
        record.responses = [Response.model_validate(response.to_dict() | history)]


def summarize_resampling(records: Iterable[Record]) -> dict[str, Any]:
    """Accuracy before and after, on all questions and on those whose plain response had a DRE."""
    rates = {
        part: {"plain": Proportion(), "resampled": Proportion()} for part in ("all", "with_dre")
    }
    sizes = dict.fromkeys(rates, 0)
    totals = dict.fromkeys(("plain_tokens", "extra_tokens", "attempts", "still_faulty"), 0)
    for record in records:
        history = record.responses[0].model_extra or {}
        if "plain" not in history:
            continue
        plain, response = history["plain"], record.responses[0]
        totals["plain_tokens"] += plain["tokens"]["completion"]
        totals["extra_tokens"] += history["extra_tokens"]
        totals["attempts"] += len(history["attempts"])
        totals["still_faulty"] += response.status == "dre"
        for part in ("all", "with_dre") if plain["status"] == "dre" else ("all",):
            sizes[part] += 1
            if response.correct is not None:
                rates[part]["plain"].add(table := record.table.digest(), plain["correct"])
                rates[part]["resampled"].add(table, response.correct)
    return {
        part: {"n": sizes[part], **{name: asdict(rate.estimate()) for name, rate in pair.items()}}
        for part, pair in rates.items()
    } | totals
