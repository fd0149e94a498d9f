"""The official metrics that are not accuracy: ToTTo's, SciTab's and TableBench's."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dre.answers import claim_labels, tablebench_score
from dre.evaluation.bootstrap import Array, bootstrap
from dre.evaluation.intervals import Estimate
from dre.records import Record, Response

if TYPE_CHECKING:
    from sacrebleu.metrics.bleu import BLEU

_REFERENCES = 3  # ToTTo's script pads shorter lists with this placeholder
_PLACEHOLDER = "<null>"
_CLAIM_LABELS = ("true", "false", "not enough info")


class Credit(NamedTuple):
    """One response's part in a metric, as counts that add up over responses."""

    metric: str
    counts: tuple[float, ...]


def credit_of(record: Record, response: Response) -> Credit | None:
    if record.benchmark == "totto" and record.gold and not response.failure:
        return Credit("bleu", _bleu_counts(record, response))
    if labels := claim_labels(record, response):
        gold, given = labels
        hits = (gold == given == label for label in _CLAIM_LABELS)
        mentions = ((gold == label) + (given == label) for label in _CLAIM_LABELS)
        return Credit("macro_f1", (*hits, *mentions))
    score = tablebench_score(record, response)
    return None if score is None else Credit("tablebench_overall", (score, 1))


def estimate_metrics(credits: Iterable[tuple[str, Credit]]) -> dict[str, Estimate]:
    """Each metric as a fraction, with a bootstrap over the tables that the credits come with."""
    totals: dict[str, dict[str, Array]] = defaultdict(dict)
    for table, (metric, counts) in credits:
        totals[metric][table] = totals[metric].get(table, 0) + np.array(counts, dtype=float)
    return {name: _estimate(name, np.array([*each.values()])) for name, each in totals.items()}


def _estimate(name: str, by_table: Array) -> Estimate:
    metric = _METRICS[name]
    return bootstrap(lambda weights: {name: metric(weights @ by_table)}, len(by_table))[name]


@cache
def _scorer() -> "BLEU":
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(lowercase=True, effective_order=True)


def _bleu_counts(record: Record, response: Response) -> tuple[float, ...]:
    references = list(map(str, (record.model_extra or {}).get("references") or record.gold or []))
    # Extraction drops the final full stop, which BLEU counts as a word.
    sentence = " ".join(response.answer or [])
    if f"{sentence}." in response.text:
        sentence += "."
    padded = references + [_PLACEHOLDER] * (_REFERENCES - len(references))
    score = _scorer().sentence_score(sentence, padded)
    return (*score.counts, *score.totals, score.sys_len, score.ref_len)


def _bleu(totals: Array) -> Array:
    """Corpus BLEU as ToTTo's script computes it: lower case, with sacreBLEU's defaults."""
    rows = totals.astype(int).tolist()
    scores = [_scorer().compute_bleu(r[:4], r[4:8], r[8], r[9], "exp").score for r in rows]
    return np.array([min(score / 100, 1.0) for score in scores])


def _macro_f1(totals: Array) -> Array:
    """The mean F1 over the labels that occur in the gold or in the answers."""
    hits, mentions = np.hsplit(totals, 2)
    return np.asarray(np.nanmean(2 * hits / mentions, axis=1))


_METRICS: dict[str, Callable[[Array], Array]] = {
    "bleu": _bleu,
    "macro_f1": _macro_f1,
    "tablebench_overall": lambda totals: totals[:, 0] / totals[:, 1],
}
