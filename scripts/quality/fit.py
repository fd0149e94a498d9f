"""Fit the weights of `cells`, on the tables that are not held out.

Usage: python -m scripts.quality.fit CORPUS
"""

import csv
import json
import math
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from dre.judges.cells.given import Given
from dre.judges.cells.index import TableIndex
from dre.judges.cells.reading import Reading
from dre.judges.cells.suspicions import Suspicion
from dre.records.segments import split
from scripts.quality.corpus import Item, read_items
from scripts.quality.pages import ROOT

BASE = 1.5  # a suspicion that shows no sign at all is a finding
THRESHOLD = 0.5
# Every other sign is a doubt. Fixing the direction keeps a rare sign from learning noise.
SUPPORTING = {
    *("careful_so_far", "copied_row", "counts_too_many", "credits_table", "filtered_walk"),
    *("has_unit", "is_name", "long_walk", "near_miss", "next_row_holds_it", "operand_changed"),
    *("cell_of_another_year", "others_agree", "plain_sentence", "says_every_row"),
}


class Row(NamedTuple):
    item: Item
    suspicion: Suspicion
    is_dre: bool | None


def read(item: Item) -> tuple[list[Suspicion], int]:
    """Its suspicions, and the most values that one of its segments holds."""
    record, pieces = item.record, split(item.text)
    reading = Reading(Given(TableIndex(record.table), record.question or "", record.context or ""))
    suspicions, values = [], 0
    for number, piece in enumerate(pieces, 1):
        reading.read(piece, last=number == len(pieces))
        suspicions += reading.suspicions
        values = max(values, reading.tally.coverage([]).values)
    return suspicions, values


def labelled_rows(corpus: Path, questions: list[Item]) -> Iterator[Row]:
    with (ROOT / "data/finding-labels.csv").open() as file:
        own = {(r, int(a), int(b)): y == "1" for r, a, b, y in list(csv.reader(file))[1:]}
    keys = {key for key, _, _ in own}
    others = (
        i for path in sorted(corpus.glob("responses/*")) for i in read_items(path) if i.key in keys
    )
    summaries = [
        i for i in read_items(corpus / "labelled-basketball.jsonl.gz") if not i.is_held_out
    ]
    for item in (*questions, *summaries, *others):
        for suspicion in read(item)[0]:
            finding = suspicion.finding
            is_dre = own.get((item.key, finding.start, finding.end))
            # A faulty answer's spans may be incomplete; those of a summary are not.
            if item.label and (item.spans_at(finding) or not item.label.get("dre")):
                is_dre = bool(item.spans_at(finding))
            yield Row(item, suspicion, is_dre)


def fit(rows: list[Row]) -> dict[str, float]:
    rows = [row for row in rows if row.is_dre is not None]
    checks = sorted({row.suspicion.check for row in rows})
    signs = sorted({sign for row in rows for sign in row.suspicion.signs})
    shown = np.array([[name in _names(row) for name in checks + signs] for row in rows], float)
    truth = np.array([row.is_dre for row in rows], float)
    # One response often repeats an error, or a false alarm.
    repeats = Counter((row.item.key, row.suspicion.check, row.is_dre) for row in rows)
    share = np.array([repeats[r.item.key, r.suspicion.check, r.is_dre] ** -0.5 for r in rows])
    prior = np.array([0] * len(checks) + [0.3 if each in SUPPORTING else -0.5 for each in signs])
    bounds = [(-1, None)] * len(checks) + [
        (0, None) if s in SUPPORTING else (None, 0) for s in signs
    ]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, drift = BASE + shown @ weights, weights - prior
        value = share @ (np.logaddexp(0, odds) - truth * odds) + drift @ drift / 2
        return value, shown.T @ (share * (expit(odds) - truth)) + drift

    weights = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return dict(zip(checks + signs, weights.round(2).tolist(), strict=True))


def _names(row: Row) -> set[str]:
    return {row.suspicion.check, *row.suspicion.signs}


def strongest_by_folds(rows: list[Row]) -> dict[str, float]:
    """Each response's highest score, by weights that never saw its table."""
    strongest: dict[str, float] = {}
    for seen, unseen in GroupKFold(8).split(rows, groups=[row.item.table for row in rows]):
        weights = fit([rows[at] for at in seen])
        for row in (rows[at] for at in unseen):
            score = expit(BASE + sum(weights.get(name, 0) for name in _names(row)))
            strongest[row.item.key] = max(score, strongest.get(row.item.key, 0))
    return strongest


def main(corpus: Path) -> None:
    questions = [i for i in read_items(corpus / "labelled-qa.jsonl.gz") if not i.is_held_out]
    rows = list(labelled_rows(corpus, questions))
    strongest = strongest_by_folds(rows)
    undoubted = {row.item.key for row in rows if row.suspicion.signs <= SUPPORTING}
    for name, flags in {
        "every suspicion": strongest.keys(),
        "those with no doubt": undoubted,
        "learned, across folds": {key for key, score in strongest.items() if score >= THRESHOLD},
    }.items():
        caught, alarms = (
            np.mean([item.key in flags for item in questions if item.label["dre"] is is_faulty])
            for is_faulty in (True, False)
        )
        print(f"{name:<24}faulty caught {caught:.1%}   clean flagged {alarms:.1%}")

    silent = [item for item in questions if item.key not in strongest]
    sizes = [[math.log1p(read(item)[1])] for item in silent]
    unseen = LogisticRegression().fit(sizes, [item.label["dre"] for item in silent])
    weights, checks = fit(rows), {row.suspicion.check for row in rows}
    document = {
        "threshold": THRESHOLD,
        "base": BASE,
        "checks": {name: weight for name, weight in weights.items() if name in checks},
        "signs": {name: weight for name, weight in weights.items() if name not in checks},
        "unseen": {
            "base": round(unseen.intercept_[0], 2),
            "log_values": round(unseen.coef_[0, 0], 2),
        },
    }
    (ROOT / "dre/judges/cells/weights.json").write_text(json.dumps(document, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__)))
