"""Give a response its answer and, where there is gold, its mark."""

from dre.answers import tablebench
from dre.answers.claims import claim_match, claim_verdict
from dre.answers.extract import has_final_answer
from dre.answers.general import Matcher
from dre.answers.markup import tidy, without_special_tokens
from dre.answers.reading import read_answer, read_description, read_verdict
from dre.answers.wtq import hitab_match, wtq_match
from dre.records import Record, Response
from dre.text.reasoning import reasoning_spans, split_reasoning, template_opened

_WTQ = ("wtq", "wikitq", "wikitablequestions")
_CLAIMS = ("tabfact", "scitab")
_ORDERED = ("tablebench", "hitab")


def grade(record: Record) -> None:
    """Set `answer`, `correct` and `cut_off` on each of the record's responses."""
    matcher = Matcher(record)
    opened = _were_opened([response.text for response in record.responses])
    for response in record.responses:
        reply = split_reasoning(response.text, opened=opened and not response.is_empty)
        if reply.cut_off:
            response.cut_off = True
        readings = [] if response.cut_off else _readings(reply.content, record, matcher)
        correct = None
        if (
            record.gold and is_markable(record) and not response.failure
        ):  # a failed call says nothing
            correct = any(_matches(each, record.gold, record, matcher) for each in readings)
        record.set_grade(response, next(iter(readings), None), correct)


def answer_keys(record: Record) -> list[int | None]:
    """A key for each response of a graded record. Answers that say the same share one.

    "5" may stand for "5 km" or "5 kg", which differ, so an answer joins the first group whose
    every answer is the same as it. Adding responses therefore changes no earlier key. A response
    with no answer has None.
    """
    matcher, ordered = Matcher(record), record.benchmark in _ORDERED

    def are_same(first: list[str], second: list[str]) -> bool:
        if record.benchmark in _CLAIMS:
            return claim_match(first, second)
        return matcher.are_same(first, second, ordered=ordered)

    groups: list[list[list[str]]] = []
    keys: dict[tuple[str, ...], int] = {}
    for answer in filter(None, (response.answer for response in record.responses)):
        if tuple(answer) not in keys:
            fits = (
                at for at, group in enumerate(groups) if all(are_same(answer, b) for b in group)
            )
            key = keys[tuple(answer)] = next(fits, len(groups))
            groups += [[]] * (key == len(groups))
            groups[key].append(answer)
    return [keys.get(tuple(response.answer or ())) for response in record.responses]


def is_description(record: Record) -> bool:
    """Whether the answer is open-ended text, scored by BLEU or ROUGE-L and never marked."""
    return record.benchmark == "totto" or tablebench.metric_of(record) == "rouge_l"


def is_markable(record: Record) -> bool:
    """Whether an answer can be marked right or wrong."""
    return not is_description(record) and tablebench.metric_of(record) != "needs_code"


def tablebench_score(record: Record, response: Response) -> float | None:
    """A graded response's share of TableBench's overall score, from 0 to 1, or None."""
    metric = tablebench.metric_of(record)
    if metric in (None, "needs_code") or not record.gold or response.failure:
        return None
    if metric == "rouge_l":
        return tablebench.credit(response.answer or [], record.gold, metric)
    return float(bool(response.correct))


def claim_labels(record: Record, response: Response) -> tuple[str, str | None] | None:
    """The gold and the predicted label of a graded SciTab response, for macro-F1, or None."""
    if record.benchmark != "scitab" or response.failure:
        return None
    gold, given = (claim_verdict(" ".join(each or [])) for each in (record.gold, response.answer))
    return (gold, given) if gold else None


def _were_opened(texts: list[str]) -> bool:
    """Whether the chat template that these responses share opened their reasoning.

    A lone closing tag says so, but a model may also write a stray one. A limit cuts text anywhere,
    so each untagged response that ends as a reply does is evidence against.
    """
    if not (closed := sum(map(template_opened, texts))):
        return False
    untagged = (text.strip() for text in texts if len(reasoning_spans(text)) == 1)
    endings = [text.rpartition("\n\n")[2] for text in untagged]
    # Reasoning may be cut at a full stop by chance, so that counts half.
    return closed > sum(1 if has_final_answer(e) else e.endswith((".", "。")) / 2 for e in endings)


def _readings(reply: str, record: Record, matcher: Matcher) -> list[list[str]]:
    reply = without_special_tokens(reply)
    if record.benchmark in _CLAIMS:
        return read_verdict(reply, matcher.question)
    if is_description(record):
        return read_description(reply)
    keeps_units = record.benchmark not in (*_WTQ, *_ORDERED)
    return read_answer(reply, matcher.question, matcher.cells, keeps_units=keeps_units)


def _matches(answer: list[str], gold: list[str], record: Record, matcher: Matcher) -> bool:
    if answer == [tidy(", ".join(gold))]:
        return True
    if record.benchmark in _CLAIMS:
        return claim_match(answer, gold)
    if record.benchmark in _WTQ:
        return wtq_match(answer, gold, record.gold_canonical)
    if record.benchmark == "hitab":
        return hitab_match(answer, gold)
    if metric := tablebench.metric_of(record):
        return tablebench.credit(answer, gold, metric) == 1
    return matcher.matches_gold(answer, gold)
