"""Measure the annotator on samples of the two sets that people labelled, beside `cells`.

Usage: python -m scripts.quality.annotator STATEMENTS SUMMARIES (--judge MODEL | --replies FOLDER)

`--judge` takes a model's string, and runs both protocols with it. `--replies` is for a model with
no API: the first run writes each request to FOLDER/KEY.request.json, and shows no label or figure
until every one has its KEY.reply.txt. `--write` puts the tables in docs/annotator.md.
"""

import argparse
import random
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

import dre
from critic.measuring.statistics import Outcome, figures
from dre.evaluation.bootstrap import Array, bootstrap
from dre.report.wording import percent
from scripts.judge.corpus import Item
from scripts.quality.measure import _BEYOND_THE_GAME, Judged, record_of
from scripts.quality.pages import ROOT, fill, table
from scripts.quality.replay import replaying

CELLS, BY_SEGMENT, WHOLE = "`cells`", "By segment", "`whole:`"

Verdicts = dict[str, list[Judged]]


def read_labelled(path: Path) -> list[Item]:
    items = []
    for record in dre.read_records(path):
        case = dre.Case.of(record)
        for response in record.responses:
            label = response.to_dict()["label"]
            marks = label.get("dre", True), label.get("spans", [])
            items.append(Item("real", path.name, case, response.text, *marks))
    return items


def sample_statements(items: Sequence[Item], size: int, seed: int) -> list[Item]:
    """As many faulty as clean, in an order that does not tell which is which."""
    rng = random.Random(seed)
    classes = [[item for item in items if item.is_faulty is side] for side in (True, False)]
    half = min(size // 2, *map(len, classes))
    drawn = [item for members in classes for item in rng.sample(members, half)]
    return rng.sample(drawn, len(drawn))


def sample_summaries(items: Sequence[Item], size: int, seed: int) -> list[Item]:
    """Those on test tables come first, since `cells` was trained on the others."""
    shuffled = random.Random(seed).sample(items, len(items))
    return sorted(shuffled, key=lambda item: not item.is_test)[:size]


def judge_all(items: Sequence[Item], judges: dict[str, dre.Judge]) -> Verdicts:
    verdicts = {}
    for name, judge in judges.items():
        records = dre.annotate(map(record_of, items), judge)
        verdicts[name] = [Judged(i, r.responses[0]) for i, r in zip(items, records, strict=True)]
    return verdicts


def unreadable(judged: Sequence[Judged]) -> str:
    statuses = [segment.status for each in judged for segment in each.response.segments or []]
    return f"{statuses.count('unknown')} of {len(statuses)}"


def statement_row(name: str, judged: Sequence[Judged]) -> list[str]:
    is_flagged = {"dre": True, "clean": False}.get
    found = figures(
        [Outcome(str(i.table), bool(i.is_faulty), is_flagged(r.status), 0, None) for i, r in judged]
    )
    shown = (percent(found[key]) for key in ("recall", "false_alarms", "balanced_f1"))
    return [name, f"{found['faulty']}, {found['n'] - found['faulty']}", *shown, unreadable(judged)]


def summary_counts(judged: Judged) -> list[int]:
    """Hits and totals of wrong numbers, wrong names and findings, in sentences on this game."""
    item, response = judged
    sentences = re.finditer(r".+?(?: \. |$)", item.text)
    inside = [range(*s.span()) for s in sentences if not _BEYOND_THE_GAME.search(s[0])]
    spans = [span for span in item.spans if any(span["start"] in each for each in inside)]
    caught = [span for finding in response.findings for span in item.spans_at(finding)]
    marks = [
        [span in caught for span in spans if span["type"] == "number"],
        [span in caught for span in spans if span["type"] == "name"],
        [bool(item.spans_at(f)) for f in response.findings if any(f.start in s for s in inside)],
    ]
    return [count(each) for each in marks for count in (sum, len)]


def summary_row(name: str, judged: Sequence[Judged]) -> list[str]:
    counts = np.array([summary_counts(each) for each in judged])

    def statistics(weights: Array) -> dict[str, Array]:
        hits, totals = (weights @ counts[:, 0::2]).T, (weights @ counts[:, 1::2]).T
        numbers, names, precision = hits / totals
        recall = hits[:2].sum(axis=0) / totals[:2].sum(axis=0)
        f1 = 2 / (1 / precision + 1 / recall)
        return {"numbers": numbers, "names": names, "precision": precision, "f1": f1}

    *shares, f1 = (percent(asdict(each)) for each in bootstrap(statistics, len(judged)).values())
    totals = counts[:, 1::2].sum(axis=0)
    shown = (f"{share} of {total}" for share, total in zip(shares, totals, strict=True))
    return [name, str(len(judged)), *shown, f1, unreadable(judged)]


def tables(statements: Verdicts, summaries: Verdicts) -> dict[str, str]:
    held_out = {name: [j for j in judged if j.item.is_test] for name, judged in summaries.items()}
    rows = [summary_row(name, judged) for name, judged in held_out.items() if judged]
    rows += [
        summary_row(name, judged)
        for name, judged in summaries.items()
        if name != CELLS and len(judged) > len(held_out[name])
    ]
    measures = ["Recall, numbers", "Recall, names", "Precision", "F1"]
    return {
        "statements": table(
            ["Judge", "Faulty, clean", "Recall", "False-positive rate", "F1", "Unreadable"],
            *(statement_row(name, judged) for name, judged in statements.items()),
        ),
        "summaries": table(["Judge", "Summaries", *measures, "Unreadable"], *rows),
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("statements", type=Path, help="records whose responses have a `label`")
    parser.add_argument("summaries", type=Path, help="the same, with typed `spans` in each label")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--judge", metavar="MODEL")
    source.add_argument("--replies", type=Path, metavar="FOLDER")
    parser.add_argument("--sizes", type=int, nargs=2, default=(200, 20), metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args(argv)
    sizes, seed = arguments.sizes, arguments.seed
    statements = sample_statements(read_labelled(arguments.statements), sizes[0], seed)
    summaries = sample_summaries(read_labelled(arguments.summaries), sizes[1], seed)

    def run(model: str, **options: bool) -> tuple[Verdicts, Verdicts]:
        strings = {CELLS: "cells", BY_SEGMENT: model, WHOLE: f"whole:{model}"}
        judges = {name: dre.load_judge(string, **options) for name, string in strings.items()}
        # A statement is one segment, so `whole:` would save no call.
        per_segment = {name: judge for name, judge in judges.items() if name != WHOLE}
        return judge_all(statements, per_segment), judge_all(summaries, judges)

    if arguments.judge:
        verdicts = run(arguments.judge.removeprefix("whole:"))
    else:
        with replaying(arguments.replies) as server:
            verdicts = run(server.model, no_cache=True)
        if server.unanswered:
            sys.exit(f"{len(server.unanswered)} requests in {arguments.replies} have no reply yet")
    sections = tables(*verdicts)
    print(*sections.values(), sep="\n\n")
    if arguments.write:
        fill(ROOT / "docs/annotator.md", sections)


if __name__ == "__main__":
    main()
