"""Measure the judges, and write the tables of docs/quality.md.

Usage: python -m scripts.quality.measure CORPUS [CRITIC]

CRITIC is a judge's string. The slow judges' scores are kept in results/quality/.
"""

import asyncio
import json
import random
import re
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import dre
from critic.measuring.statistics import Outcome, figures
from critic.voting.selection import answered, filtered_majority, majority
from critic.voting.stage import ballots_of
from dre.evaluation.intervals import Proportion
from dre.judges.loading import load_judge
from dre.llm import CallOptions, Session
from dre.pipeline.annotate import Annotate
from dre.records.segments import SplitRule
from dre.report.score_tables import percent
from scripts.quality import baselines
from scripts.quality.corpus import Item, overlap, read_items
from scripts.quality.pages import ROOT, fill, table

SAMPLE, SHORT = 40, 2600  # responses for the slow judges, and their most characters with the table
VOTING = ("deepseek-r1-8b", "deepseek-r1-32b", "llama3.2", "mistral")
BEYOND_THE_GAME = re.compile(
    r"season|streak|straight|averag|in a row|\bgames\b|\btries\b|their last"
)


class Scores(NamedTuple):
    chances: list[float]
    flags: list[bool]
    seconds: float


def annotate(records: list[dre.Record], judge: str = "cells") -> None:
    async def work() -> None:
        async with Session(CallOptions(no_cache=True)) as session:
            stage = Annotate(load_judge(judge, session), SplitRule())
            for record in records:
                await stage(record)

    asyncio.run(work())


def judged(items: list[Item], judge: str = "cells") -> list[dre.Response]:
    records = [
        i.record.model_copy(update={"responses": [dre.Response(text=i.text)]}) for i in items
    ]
    annotate(records, judge)
    return [record.responses[0] for record in records]


def by_judge(judge: str, items: list[Item]) -> Scores:
    started = time.process_time()
    responses = judged(items, judge)
    flags = [each.status == "dre" for each in responses]
    chances = [0.5 if each.score is None else each.score for each in responses]
    return Scores(chances, flags, time.process_time() - started)


def by_rule(rule: Callable[[Item], float], items: list[Item]) -> Scores:
    started = time.process_time()
    chances = list(map(rule, items))
    return Scores(chances, [each >= 0.5 for each in chances], time.process_time() - started)


def kept(name: str, score: Callable[[list[Item]], Scores], items: list[Item]) -> Scores:
    path = ROOT / "results/quality" / (re.sub(r"\W+", "-", name) + ".json")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(score(items)))
    return Scores(*json.loads(path.read_text()))


def share(marks: list[tuple[Item, bool]]) -> str:
    proportion = Proportion()
    for item, is_marked in marks:
        proportion.add(item.table, is_marked)
    return f"{percent(asdict(proportion.estimate()))} of {len(marks)}" if marks else "–"


def comparison(rows: dict[str, tuple[list[Item], Scores]]) -> str:
    lines = [["Judge", "Faulty caught, %", "Clean flagged, %", "F1, balanced", "AUROC", "A second"]]
    for name, (items, scores) in rows.items():
        outcomes = zip(items, scores.flags, scores.chances, strict=True)
        found = figures([Outcome(i.table, i.label["dre"], f, c, None) for i, f, c in outcomes])
        speed = len(items) / max(scores.seconds, 1e-9)
        shown = [percent(found[key]) for key in ("recall", "false_alarms", "balanced_f1", "auroc")]
        lines.append(
            [
                name,
                *shown,
                "–" if speed > 1e5 else f"{speed:.3g}" if speed < 100 else f"{speed:.0f}",
            ]
        )
    return table(*lines)


def breakdown(items: list[Item], judges: dict[str, Scores]) -> str:
    def of_kind(kind: str) -> Callable[[Item], bool]:
        return lambda item: {span["kind"] for span in item.label["spans"]} == {kind}

    def of_model(model: str, is_faulty: bool) -> Callable[[Item], bool]:
        return lambda item: item.record.model == model and item.label["dre"] is is_faulty

    models = sorted({i.record.model or "" for i in items if i.label["dre"]})
    parts = {
        "Only incorrect citations": of_kind("incorrect_citation"),
        "Only omissions": of_kind("omitted_information"),
    }
    for model in models:
        if sum(map(of_model(model, True), items)) >= 5:
            parts |= {
                f"{model}, faulty": of_model(model, True),
                f"{model}, clean": of_model(model, False),
            }
    return table(
        ["Responses flagged, %", *judges],
        *(
            [
                name,
                *(
                    share([(i, f) for i, f in zip(items, s.flags, strict=True) if is_in(i)])
                    for s in judges.values()
                ),
            ]
            for name, is_in in parts.items()
        ),
    )


def findings(items: list[Item]) -> str:
    """A finding in a faulty response that meets no span may be right, so it is left out."""
    found = [
        (i, f) for i, response in zip(items, judged(items), strict=True) for f in response.findings
    ]
    known = [(i, f, i.spans_at(f)) for i, f in found if i.spans_at(f) or not i.label["dre"]]
    truths = [
        (i, f, {tuple(c) for s in spans for c in s.get("cells", [])}) for i, f, spans in known
    ]
    placed = [(item, set(finding.cells), cells) for item, finding, cells in truths if cells]
    bands = {
        f"Are real, of those scored {low} to {high}": [
            (i, bool(s)) for i, f, s in known if low <= (f.score or 0) < high
        ]
        for low, high in ((0.5, 0.75), (0.75, 1))
    }
    rows = bands | {
        "Name a labelled cell, of the real ones": [
            (i, bool(ours & theirs)) for i, ours, theirs in placed
        ],
        "Name a labelled row": [
            (i, bool({r for r, _ in ours} & {r for r, _ in theirs})) for i, ours, theirs in placed
        ],
    }
    return table(["Findings that", "%"], *([name, share(marks)] for name, marks in rows.items()))


def summaries(items: list[Item]) -> list[str]:
    caught, right = [], []
    for item, response in zip(items, judged(items), strict=True):
        sentences = re.finditer(r".+?(?: \. |$)", item.text)
        inside = [range(*s.span()) for s in sentences if not BEYOND_THE_GAME.search(s[0])]
        for span in item.label["spans"]:
            if span["type"] == "number" and any(span["start"] in each for each in inside):
                caught.append((item, any(overlap(each, span) for each in response.findings)))
        for finding in response.findings:
            if any(finding.start in each for each in inside):
                right.append((item, bool(item.spans_at(finding))))
    return [share(caught), share(right)]


def voting(corpus: Path) -> str:
    lines, gains = [], []
    for name in VOTING:
        records = list(dre.read_records(corpus / f"responses/tabfact-{name}.jsonl.gz"))
        annotate(records)
        results = []
        for record in records:
            ballots = ballots_of(record)
            winners = majority(ballots, answered(ballots)), filtered_majority(ballots)
            results.append(
                [at is not None and bool(record.responses[at].correct) for at in winners]
            )
        plain, filtered = (100 * sum(each) / len(results) for each in zip(*results, strict=True))
        gains.append(filtered - plain)
        lines.append(
            [name, str(len(results)), f"{plain:.1f}", f"{filtered:.1f}", f"{gains[-1]:+.1f}"]
        )
    mean = ["Mean", "", "", "", f"{sum(gains) / len(gains):+.1f}"]
    return table(
        ["Generator", "Questions", "Majority", "Filter, then majority", "Gain"], *lines, mean
    )


def short_sample(items: list[Item]) -> list[Item]:
    short = [i for i in items if len(i.text) + len(str(i.record.table.rows)) <= SHORT]
    sides = ([i for i in short if i.label["dre"] is side] for side in (True, False))
    return [item for side in sides for item in random.Random(0).sample(side, SAMPLE // 2)]


def main(corpus: Path, critic: str | None = None) -> None:
    everything = read_items(corpus / "labelled-qa.jsonl.gz")
    held_out, tuned = ([i for i in everything if i.is_held_out is side] for side in (True, False))
    quick: dict[str, Callable[[list[Item]], Scores]] = {
        "`cells`": partial(by_judge, "cells"),
        "A number not in the table": partial(by_rule, baselines.number_not_in_table),
        'Always "DRE"': partial(by_rule, baselines.always),
    }
    scores = {name: score(held_out) for name, score in quick.items()}
    sample = short_sample(held_out)
    sampled = {name: score(sample) for name, score in quick.items()}
    sampled["NLI"] = kept(baselines.NLI_MODEL, partial(by_rule, baselines.nli), sample)
    for name, judge in (
        {"The tiny critic": critic, "Cascade": f"cascade:{critic}"}.items() if critic else ()
    ):
        sampled[name] = kept(f"{name} {critic}", partial(by_judge, f"{judge}"), sample)
    games = read_items(corpus / "labelled-basketball.jsonl.gz")
    sections = {
        "held-out": comparison(
            {name: (held_out, each) for name, each in scores.items()}
            | {"`cells`, on the tables it was tuned on": (tuned, by_judge("cells", tuned))}
        ),
        "sample": comparison({name: (sample, each) for name, each in sampled.items()}),
        "sample-kinds": "\n".join(breakdown(sample, sampled).splitlines()[:4]),
        "breakdown": breakdown(held_out, dict(list(scores.items())[:2])),
        "findings": findings(held_out),
        "summaries": table(
            ["Summaries", "Number errors caught, %", "Findings on a marked error, %"],
            ["Held out", *summaries([each for each in games if each.is_held_out])],
            ["Tuned on", *summaries([each for each in games if not each.is_held_out])],
        ),
        "voting": voting(corpus),
    }
    fill(ROOT / "docs/quality.md", sections)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:3]) if len(sys.argv) in (2, 3) else sys.exit(__doc__)
