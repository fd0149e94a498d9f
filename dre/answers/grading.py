"""Give a response its answer and, where there is a gold one, its mark."""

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


def grade(record: Record) -> None:
    """Set `answer`, `correct` and `cut_off` on each of the record's responses."""
    cells = CellTexts(record.table)
    for response in record.responses:
        if is_cut_off(response.text):
            response.cut_off = True
        readings = [] if response.cut_off else _readings(response.text, record, cells)
        response.answer, response.correct = next(iter(readings), None), None
        # A failed call says nothing about the model, and a description is scored by BLEU.
        if record.gold and not response.failure and record.benchmark != "totto":
            metric = _METRICS.get(record.benchmark, general_match)
            written = [tidy(", ".join(record.gold))]
            response.correct = written in readings or any(
                metric(each, record.gold, record.gold_canonical) for each in readings
            )


def ensure_graded(record: Record) -> None:
    """Grade the record, unless an earlier stage has."""
    if any(not response.model_fields_set & {"answer", "correct"} for response in record.responses):
        grade(record)


def answer_key(answer: list[str], benchmark: str = "") -> Hashable:
    """Equal for answers that say the same, however they are spelled."""
    metric = _METRICS.get(benchmark)
    if metric is claim_match:
        answer = [{"1": "true", "0": "false"}.get(part, part) for part in answer]
    parts = [canonical(part) for part in answer]
    return tuple(parts) if metric in _ORDERED else frozenset(parts)


def _readings(text: str, record: Record, cells: CellTexts) -> list[list[str]]:
    """The answer; then the marked text whole, since trimming and splitting it are our own steps."""
    closing = after_reasoning(text)
    marked = marked_answer(closing if closing.strip() else text)
    if _METRICS.get(record.benchmark) is claim_match:
        said = " ".join(marked) if isinstance(marked, list) else marked
        if not said and concludes(sentence := last_sentence(closing)):
            said = sentence
        verdict = verdict_words(tidy(said or ""))
        return [[verdict]] if verdict else []
    if isinstance(marked, list):
        return [marked] if all(marked) else []
    if record.benchmark == "totto":
        return [[said]] if (said := marked or closing.strip()) else []
    said = marked or last_sentence(closing)
    core = core_answer(said, record.question or "", cells, is_marked=bool(marked))
    parts = split_parts(core, cells)
    return [parts, *([[marked]] if marked else [])] if parts else []
