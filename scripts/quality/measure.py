"""Measure `cells` on the test tables, and write the tables and the plot of docs/quality.md.

Usage: python -m scripts.quality.measure CORPUS... [--records FILE]

`--records` also writes the real responses' verdicts, for `scripts.quality.rates`: the test tables'
from the judge, and the others' from the out-of-fold scores that training left in `--work`.
"""

import argparse
import json
import random
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

import critic
import dre
from critic.measuring.statistics import Outcome, figures
from critic.voting.summary import summarize_votes
from dre.evaluation.intervals import Proportion
from dre.grounding.grounder import Grounder
from dre.judges.cells import SURE, coverage
from dre.judges.cells.reading import Prompt, read
from dre.judges.cells.scoring import shipped_verifier
from dre.report.wording import percent
from scripts.judge.corpus import Item, read_corpus, table_number
from scripts.judge.planting import wrong_value
from scripts.quality import baselines
from scripts.quality.pages import ROOT, fill, table

VOTING = ("deepseek-r1-8b", "deepseek-r1-32b", "llama3.2", "mistral")
BANDS = ((0, 0.2), (0.2, 0.35), (0.35, 0.5), (0.5, 0.65), (0.65, 0.8), (0.8, 1.01))
_BEYOND_THE_GAME = re.compile(
    r"season|streak|straight|averag|in a row|\bgames\b|\btries\b|their last"
)


class Judged(NamedTuple):
    item: Item
    response: dre.Response

    @property
    def is_flagged(self) -> bool:
        """Where an error was planted, a finding counts only if it lies on it."""
        if self.item.set == "real" or not self.item.is_faulty:
            return self.response.status == "dre"
        return any(map(self.item.spans_at, self.response.findings))


def record_of(item: Item, text: str | None = None) -> dre.Record:
    case = item.case
    fields = {"question": case.question, "context": case.context, "history": list(case.history)}
    return dre.Record(
        tables=list(case.tables), responses=[dre.Response(text=text or item.text)], **fields
    )


def judge(items: Sequence[Item]) -> list[Judged]:
    records = dre.annotate(map(record_of, items))
    return [Judged(item, record.responses[0]) for item, record in zip(items, records, strict=True)]


def proportion(marks: Iterable[tuple[Item, bool]]) -> Proportion:
    counted = Proportion()
    for item, is_marked in marks:
        counted.add(str(item.table), is_marked)
    return counted


def share(marks: Sequence[tuple[Item, bool]]) -> str:
    return f"{percent(asdict(proportion(marks).estimate()))} of {len(marks)}" if marks else "–"


def row(name: str, verdicts: Sequence[tuple[Item, bool, float]]) -> list[str]:
    found = figures([Outcome(str(i.table), bool(i.is_faulty), f, s, None) for i, f, s in verdicts])
    shown = (percent(found[key]) for key in ("recall", "false_alarms", "balanced_f1", "auroc"))
    return [name, f"{found['faulty']}, {found['n'] - found['faulty']}", *shown]


def by_set(judged: Sequence[Judged]) -> str:
    sets = {
        "Real responses": lambda i: i.set == "real",
        "Business answers": lambda i: i.set == "business",
        "Other voices and languages": lambda i: i.set == "voices",
        "Of both, those not in English": lambda i: i.language != "en",
    }
    lines = [
        row(name, [(j.item, j.is_flagged, j.response.score or 0) for j in judged if is_in(j.item)])
        for name, is_in in sets.items()
    ]
    real = [each.item for each in judged if each.item.set == "real"]
    rules = {
        "a number not in the table": baselines.number_not_in_table,
        'always "DRE"': baselines.always,
    }
    lines += [
        row(f"Real, {name}", [(i, rule(i), rule(i)) for i in real]) for name, rule in rules.items()
    ]
    return table(["Set", "Faulty, clean", "Recall", "False-positive rate", "F1", "AUROC"], *lines)


def by_type(judged: Sequence[Judged]) -> str:
    groups: dict[str, list[tuple[Item, bool]]] = {}
    for each in judged:
        item = each.item
        if item.set in ("business", "voices") and item.spans and "type" in item.spans[0]:
            groups.setdefault(f"Planted: {item.spans[0]['type']}", []).append(
                (item, each.is_flagged)
            )
        elif item.set == "real" and len(kinds := {span["kind"] for span in item.spans}) == 1:
            groups.setdefault(f"Real: only `{kinds.pop()}`", []).append((item, each.is_flagged))
    return table(["Error", "Recall"], *([name, share(groups[name])] for name in sorted(groups)))


def findings(judged: Sequence[Judged]) -> str:
    """A response has few marks, so a finding in a faulty one that meets none may still be right."""
    found = [(j.item, f) for j in judged if j.item.set == "real" for f in j.response.findings]
    sure = [(item, finding) for item, finding in found if (finding.score or 0) >= SURE]
    placed = [
        (j.item, set(finding.cells), cells)
        for j in judged
        for finding in j.response.findings
        if (cells := {tuple(c) for span in j.item.spans_at(finding) for c in span.get("cells", [])})
    ]
    rows = {
        "Lie on a labelled error": [(i, bool(i.spans_at(f))) for i, f in found],
        "Are in a clean response": [(i, not i.is_faulty) for i, _ in found],
        f"Score {SURE} or more, and so are kept by `cascade:`": [
            (i, (f.score or 0) >= SURE) for i, f in found
        ],
        "Of those, lie on a labelled error": [(i, bool(i.spans_at(f))) for i, f in sure],
        "On a labelled error, name one of its cells": [(i, bool(a & b)) for i, a, b in placed],
        "On a labelled error, name one of its rows": [
            (i, bool({r for r, _ in a} & {r for r, _ in b})) for i, a, b in placed
        ],
    }
    return table(["Findings that", "%"], *([name, share(marks)] for name, marks in rows.items()))


def checked(judged: Sequence[Judged]) -> str:
    """Make one checked value of each clean text wrong, and see whether that is reported."""
    rng, clean = random.Random(0), [each for each in judged if each.item.is_faulty is False]
    lines = []
    for name in ("real", "business", "voices"):
        texts, reported = [each for each in clean if each.item.set == name], []
        for item, response in texts:
            first = item.text[: response.segments[0].end] if response.segments else ""
            reading = read(
                Grounder(item.case.tables, item.case.context), Prompt(item.case), "", first, True
            )
            supported = [link for link in reading.links if coverage.is_supported(link, reading)]
            links = coverage.checked(supported, reading)
            if links and (new := wrong_value(link := rng.choice(links), reading, rng)):
                start, end = reading.grounding.span(link)
                if new.lower() != first[start:end].lower():
                    (record,) = dre.annotate([record_of(item, first[:start] + new + first[end:])])
                    reported.append((item, record.responses[0].status == "dre"))
        counts = [each.response.coverage for each in texts if each.response.coverage]
        covered = sum(c.checked for c in counts) / sum(c.values for c in counts)
        lines.append([name, f"{100 * covered:.0f}", share(reported)])
    return table(["Clean texts", "Values checked, %", "Reported when made wrong, %"], *lines)


def summaries(judged: Sequence[Judged]) -> str:
    caught, right = [], []
    for item, response in (each for each in judged if each.item.set == "summaries"):
        sentences = re.finditer(r".+?(?: \. |$)", item.text)
        inside = [range(*s.span()) for s in sentences if not _BEYOND_THE_GAME.search(s[0])]
        for span in item.spans:
            if span["type"] == "number" and any(span["start"] in each for each in inside):
                caught.append((item, any(span in item.spans_at(f) for f in response.findings)))
        for finding in response.findings:
            if any(finding.start in each for each in inside):
                right.append((item, bool(item.spans_at(finding))))
    return table(["Recall of wrong numbers", "Precision"], [share(caught), share(right)])


def voting(folders: Sequence[Path]) -> str:
    lines = []
    for name in VOTING:
        (path,) = (path for folder in folders for path in folder.rglob(f"tabfact-{name}.jsonl.gz"))
        records = (r for r in dre.read_records(path) if table_number(r.table) % 5 == 0)
        summary = summarize_votes(critic.vote(records))
        lines.append(
            [
                name,
                str(summary["graded"]),
                percent(summary["majority"]),
                percent(summary["gain_over_majority"]["filter_majority"]),
            ]
        )
    return table(["Generator", "Questions", "Majority", "Gain from filtering"], *lines)


def plot_reliability(judged: Sequence[Judged], path: Path) -> None:
    real = [(each.item, each.response.score or 0) for each in judged if each.item.set == "real"]
    figure = Figure(figsize=(4.2, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="grey", linestyle="--", linewidth=1)
    for low, high in BANDS:
        if band := [(item, score) for item, score in real if low <= score < high]:
            found = proportion((item, bool(item.is_faulty)) for item, _ in band).estimate()
            mean = sum(score for _, score in band) / len(band)
            reach = [[max(found.value - found.low, 0)], [max(found.high - found.value, 0)]]
            axes.errorbar(mean, found.value, reach, fmt="o", color="tab:blue")
            axes.annotate(f"  n={len(band)}", (mean, found.value), fontsize=8, va="top")
    axes.set(
        xlabel="Response's score", ylabel="Share labelled faulty", xlim=(0, 1.05), ylim=(0, 1.02)
    )
    figure.savefig(path, dpi=110)


def write_verdicts(judged: Sequence[Judged], work: Path, path: Path) -> None:
    scores = json.loads((work / "out-of-fold.json").read_text())
    records = []
    for item, response in judged:
        if not item.is_test:
            response.score = scores[item.key]
            response.status = "dre" if response.score >= shipped_verifier().threshold else "clean"
            response.nothing_checked &= response.status == "clean"
        fields = response.to_dict() | {"label": {"dre": item.is_faulty}}
        for segment in fields.get("segments", []):
            segment |= {"status": response.status, "findings": []}
        record = record_of(item).to_dict() | {"model": item.generator, "dataset": item.dataset}
        version = dre.load_judge("cells").version
        records.append(
            record | {"responses": [fields], "judge": "cells", "prompt_version": version}
        )
    dre.write_records(map(dre.Record.model_validate, records), path, overwrite=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--records", type=Path)
    parser.add_argument("--work", type=Path, default=Path("results/judge"))
    arguments = parser.parse_args()
    items = [item for item in read_corpus(arguments.corpus) if item.is_faulty is not None]
    started = time.process_time()
    real = judge([item for item in items if item.is_test and item.set == "real"])
    print(f"{len(real) / (time.process_time() - started):.0f} real responses a second", flush=True)
    if arguments.records:
        others = judge([item for item in items if item.set == "real" and not item.is_test])
        write_verdicts(
            [*(Judged(i, r.model_copy(deep=True)) for i, r in real), *others],
            arguments.work,
            arguments.records,
        )
        return
    judged = real + judge([item for item in items if item.is_test and item.set != "real"])
    plot_reliability(judged, ROOT / "docs/reliability.png")
    page = ROOT / "docs/quality.md"
    for measure in (by_set, by_type, findings, summaries, checked):
        fill(page, {measure.__name__: measure(judged)})
    fill(page, {"voting": voting(arguments.corpus)})


if __name__ == "__main__":
    main()
