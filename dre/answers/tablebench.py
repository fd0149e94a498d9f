"""TableBench's official metrics. Each type of question has its own."""

import re
import string
from typing import Literal

from rapidfuzz.distance import LCSseq

from dre.records import Record

Metric = Literal["exact", "within_10_percent", "rouge_l", "needs_code"]

_METRICS: dict[str, Metric] = {
    "CorrelationAnalysis": "within_10_percent",
    "TrendForecasting": "within_10_percent",
    "StatisticalAnalysis": "within_10_percent",
    "AnomalyDetection": "rouge_l",
    "CausalAnalysis": "rouge_l",
    "DescriptiveAnalysis": "rouge_l",
    "ChartGeneration": "needs_code",
    "Visualization": "needs_code",
}
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def question_type(record: Record) -> str:
    """The record's `qsubtype`; or else its `qtype`, or the end of `tablebench-TYPE`."""
    extra = record.model_extra or {}
    named = re.split(r"[\W_]", record.dataset or "")[-1]
    return str(extra.get("qsubtype") or extra.get("qtype") or named)


def metric_of(record: Record) -> Metric | None:
    """None if the record is not from TableBench."""
    is_ours = record.benchmark == "tablebench"
    return _METRICS.get(question_type(record), "exact") if is_ours else None


def credit(answer: list[str], gold: list[str], metric: Metric) -> float:
    """The official score of one answer, from 0 to 1."""
    # The official script drops all punctuation before it compares, signs and points included.
    given, target = _normal_form(answer), _normal_form(gold)
    if metric == "rouge_l":
        words, reference = (re.findall(r"[a-z0-9]+", text) for text in (given, target))
        return 2 * LCSseq.similarity(words, reference) / (len(words) + len(reference) or 1)
    if not all(re.fullmatch(r"\d{1,99}", text) for text in (given, target)):
        return float(given == target)
    tolerance = int(target) // 10 if metric == "within_10_percent" else 0
    return float(abs(int(given) - int(target)) <= tolerance)


def _normal_form(parts: list[str]) -> str:
    text = " ".join(parts).lower().translate(_NO_PUNCTUATION)
    return " ".join(re.sub(r"\b(?:a|an|the)\b", " ", text).split())
