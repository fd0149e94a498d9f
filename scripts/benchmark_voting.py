"""Compare the cost of the paper's voting protocol with lazy voting and the cascade.

Usage, from the repository's root, with the extra `local` and llama-server:
    python -m scripts.benchmark_voting count FILE...   calls and prompt tokens, on whole files
    python -m scripts.benchmark_voting time FILE N     a real small critic, on N questions
    python -m scripts.benchmark_voting gate LABELLED   what the cascade settles without a critic
"""

import asyncio
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from critic.measuring.truth import read_examples
from critic.model.cascade import Cascade
from critic.model.prompt import build_messages
from critic.voting.stage import VoteStage
from dre.judges import Case, Judge, Verdict
from dre.judges.cells import CellsJudge
from dre.judges.loading import load_judge
from dre.llm import CallOptions, Request, Session
from dre.llm.chat_templates import load_tokenizer
from dre.pipeline.annotate import Annotate
from dre.records import Record
from dre.records.files import random_sample, read_records
from dre.records.segments import SplitRule
from tests.real import llama

BLOCK = 16  # tokens; vLLM caches whole blocks of a prefix


@dataclass
class Meter:
    """Stands where the critic would, and counts its real prompts. `cells` gives the verdicts."""

    is_cached: bool
    calls: int = 0
    tokens: int = 0
    name = version = "meter"

    def __post_init__(self) -> None:
        self._cells, self._blocks = CellsJudge(), set()
        self._tokenizer = load_tokenizer(llama.MODEL)

    def forget(self) -> None:
        self._blocks.clear()

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        chat = Request(build_messages(case, before, segment, last, "verdict")).chat()
        prompt = self._tokenizer.apply_chat_template(
            chat, tokenize=False, add_generation_prompt=True
        )
        ids = self._tokenizer.encode(prompt, verbose=False)
        self.calls, self.tokens, prefix = self.calls + 1, self.tokens + len(ids), 0
        for start in range(0, len(ids) - BLOCK + 1, BLOCK) if self.is_cached else ():
            prefix = hash((prefix, *ids[start : start + BLOCK]))
            self.tokens -= BLOCK * (prefix in self._blocks)
            self._blocks.add(prefix)
        return await self._cells.judge(case, before, segment, last)


async def vote(record: Record, judge: Judge, rule: str) -> object:
    record = record.model_copy(deep=True)
    await VoteStage(Annotate(judge, SplitRule()), rule=rule)(record)
    return record.vote.answer


async def count(path: str) -> None:
    meters = paper, lazy, cascaded = Meter(False), Meter(True), Meter(True)
    differing = 0
    for record in read_records(path):
        # Nothing is taken to stay cached from one question to the next.
        lazy.forget()
        cascaded.forget()
        answer = await vote(record, paper, "filtered")
        differing += answer != await vote(record, lazy, "lazy")
        await vote(record, Cascade(cascaded), "lazy")
    print(f"{Path(path).name}: {differing} answers differ")
    for name, meter in zip(("paper", "lazy", "lazy cascade"), meters, strict=True):
        print(
            f"  {name:<13}{meter.calls:>7,} calls ({paper.calls / meter.calls:4.1f}x)"
            f"{meter.tokens:>12,} uncached tokens ({paper.tokens / meter.tokens:4.1f}x)"
        )


async def time_votes(records: list[Record], judge: str, rule: str) -> None:
    async with Session(CallOptions(concurrency=1, no_cache=True)) as session:
        started = time.perf_counter()
        answers = [await vote(record, load_judge(judge, session), rule) for record in records]
        seconds, calls = time.perf_counter() - started, session.usage()[0]["calls"]
        print(f"{judge.partition(':')[0]}, {rule}: {calls} calls, {seconds:.0f} s, {answers}")


async def gate(path: str) -> None:
    meter, counts = Meter(False), Counter()
    cascade = Cascade(meter)
    for example in read_examples(Path(path)):
        for at, (segment, truth) in enumerate(zip(example.segments, example.truths, strict=True)):
            calls, before = meter.calls, "".join(example.segments[:at])
            verdict = await cascade.judge(
                example.case, before, segment, not example.segments[at + 1 :]
            )
            label = {True: "faulty", False: "clean", None: "unlabelled"}[truth.has_dre]
            counts[label, "sent on" if meter.calls > calls else f"settled as {verdict.status}"] += 1
    for (label, fate), number in sorted(counts.items()):
        print(f"{label} segments {fate}: {number}")


def main(job: str, *arguments: str) -> None:
    if whole_files := {"count": count, "gate": gate}.get(job):
        for path in arguments:
            asyncio.run(whole_files(path))
        return
    records = random_sample(list(read_records(arguments[0])), int(arguments[1]))
    with tempfile.TemporaryDirectory() as folder:
        for rule, flags in (("filtered", ["--no-cache-prompt"]), ("lazy", [])):
            with llama.llama_server(Path(folder), slots=1, context=8192, flags=flags) as url:
                asyncio.run(time_votes(records, f"critic:openai:smol@{url}?mode=verdict", rule))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[2:] else sys.exit(__doc__)
