"""Give a response its answer and, where there is a gold one, its mark."""

import re
from collections.abc import Callable, Hashable

from dre.answers.claims import claim_match, concludes, verdict_words
from dre.answers.extract import after_reasoning, is_cut_off, marked_answer, tidy
from dre.answers.general import canonical, general_match
from dre.answers.parts import CellTexts, split_parts
from dre.answers.sentence import core_answer, last_sentence
from dre.answers.tablebench import tablebench_match
from dre.answers.wtq import hitab_match, wtq_match
from dre.records import Record

Metric = Callable[[list[str], list[str], list[str] | None], bool]

_METRICS: dict[str, Metric] = {
    "wtq": wtq_match,
    "wikitq": wtq_match,
    "wikitablequestions": wtq_match,
    "tablebench": tablebench_match,
    "hitab": hitab_match,
    "tabfact": claim_match,
    "scitab": claim_match,
}
_ORDERED = (tablebench_match, hitab_match)


def metric_for(dataset: str | None) -> Metric:
    """By the name's first word, so that `tablebench-FactChecking` is TableBench."""
    return _METRICS.get(re.split(r"[\W_]", (dataset or "").lower())[0], general_match)


def grade(record: Record) -> None:
    """Set `answer`, `correct` and `cut_off` on each of the record's responses."""
    metric, cells = metric_for(record.dataset), CellTexts(record.table)
    for response in record.responses:
        if is_cut_off(response.text):
            response.cut_off = True
        response.answer = None if response.cut_off else _answer(response.text, record, cells)
        response.correct = None
        if record.gold:
            answer = response.answer
            response.correct = answer is not None and metric(
                answer, record.gold, record.gold_canonical
            )


def ensure_graded(record: Record) -> None:
    """Grade the record, unless an earlier stage has."""
    if any(not response.model_fields_set & {"answer", "correct"} for response in record.responses):
        grade(record)


def answer_key(answer: list[str], dataset: str | None = None) -> Hashable:
    """Equal for answers that say the same, however they are spelled."""
    metric = metric_for(dataset)
    if metric is claim_match:
        answer = [{"1": "true", "0": "false"}.get(part, part) for part in answer]
    parts = [canonical(part) for part in answer]
    return tuple(parts) if metric in _ORDERED else frozenset(parts)


def _answer(text: str, record: Record, cells: CellTexts) -> list[str] | None:
    closing = after_reasoning(text)
    marked = marked_answer(closing if closing.strip() else text)
    if metric_for(record.dataset) is claim_match:
        said = " ".join(marked) if isinstance(marked, list) else marked
        if not said and concludes(sentence := last_sentence(closing)):
            said = sentence
        verdict = verdict_words(tidy(said or ""))
        return [verdict] if verdict else None
    if isinstance(marked, list):
        return marked
    said = marked or last_sentence(closing)
    core = core_answer(said, record.question or "", cells, is_marked=bool(marked))
    return split_parts(core, cells) or None
