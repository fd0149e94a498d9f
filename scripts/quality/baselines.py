"""Simpler judges to compare with. Each gives a response's chance of a DRE."""

import re
from functools import cache
from typing import Any

from dre.judges.cells.tokens import tokenize
from scripts.quality.corpus import Item

NLI_MODEL = "facebook/bart-large-mnli"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_ROWS, _SENTENCES = 2, 8


def always(_item: Item) -> float:
    return 1


def number_not_in_table(item: Item) -> float:
    """Numbers up to 31 are passed over, as counts and days."""
    record, table = item.record, item.record.table
    given = [record.question or "", record.context or "", *table.header, *map(" ".join, table.rows)]
    known = _keys(" ; ".join(given))
    numbers = (token.key for token in tokenize(item.text) if token.is_digits)
    return float(any(key not in known and float(key) > 31 for key in numbers))


def nli(item: Item) -> float:
    """The likeliest contradiction between a sentence and the rows that share most words with it.

    The whole table would not fit the model, so only the sentences closest to some row are tried.
    """
    table = item.record.table
    rows = [(_keys(" ".join(row)), row) for row in table.rows]
    pairs = []
    for sentence in dict.fromkeys(_SENTENCE_END.split(item.text)):
        said = _keys(sentence)
        nearest = sorted(rows, key=lambda row: -len(row[0] & said))[:_ROWS]
        if len(shared := nearest[0][0] & said) > 1:
            facts = (", ".join(map("{} is {}".format, table.header, row)) for _, row in nearest)
            pairs.append((len(shared), ". ".join(facts), sentence))
    return max((_contradiction(*pair[1:]) for pair in sorted(pairs)[-_SENTENCES:]), default=0)


def _keys(text: str) -> set[str]:
    return {token.key for token in tokenize(text)}


def _contradiction(premise: str, hypothesis: str) -> float:
    labels = _classifier()({"text": premise, "text_pair": hypothesis}, top_k=None, truncation=True)
    return float(next(each["score"] for each in labels if each["label"] == "contradiction"))


@cache
def _classifier() -> Any:
    from transformers import pipeline

    return pipeline("text-classification", NLI_MODEL, device="cpu")
