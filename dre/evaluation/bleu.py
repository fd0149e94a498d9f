"""Corpus BLEU as ToTTo's official script computes it: lower case, with sacreBLEU's defaults."""

import random
from collections import defaultdict

from dre.evaluation.intervals import Estimate

_REFERENCES = 3  # the script pads shorter lists with this placeholder
_PLACEHOLDER = "<null>"
_RESAMPLES = 500


class Bleu:
    def __init__(self) -> None:
        from sacrebleu.metrics.bleu import BLEU

        self._scorer = BLEU(lowercase=True, effective_order=True)
        self._counts: dict[str, list[list[int]]] = defaultdict(list)

    def add(self, cluster: str, sentence: str, references: list[str]) -> None:
        padded = references + [_PLACEHOLDER] * (_REFERENCES - len(references))
        score = self._scorer.sentence_score(sentence, padded)
        self._counts[cluster].append([*score.counts, *score.totals, score.sys_len, score.ref_len])

    def estimate(self) -> Estimate:
        """As a fraction, with a bootstrap over tables."""
        clusters = [_total(counts) for counts in self._counts.values()]
        rng = random.Random(0)
        scores = sorted(
            self._score(rng.choices(clusters, k=len(clusters))) for _ in range(_RESAMPLES)
        )
        tail = _RESAMPLES // 40
        return Estimate(self._score(clusters), scores[tail], scores[-tail - 1])

    def _score(self, clusters: list[list[int]]) -> float:
        total = _total(clusters)
        bleu = self._scorer.compute_bleu(total[:4], total[4:8], total[8], total[9], "exp")
        return min(bleu.score / 100, 1.0)


def _total(counts: list[list[int]]) -> list[int]:
    return [sum(column) for column in zip(*counts, strict=True)]
