"""Choose among variants: tables with one header, such as actuals and targets, or a sheet a year."""

import re
from collections.abc import Sequence

from dre.audit.periods import read_label
from dre.audit.sentences import PLANS, Sentence
from dre.audit.sources import Source
from dre.grounding.lexicon import STOP_WORDS
from dre.text.tokens import keys_of

_COMPARES = re.compile(
    r"(?i)\b(?:against|versus|vs|compared?|than|from|short of|ahead of|behind|earlier|previous"
    r"|prior|before|last (?:year|quarter|month|week))\b"
)
_PLAN_HANDICAP = 1.5  # figures: a sentence that does not speak of targets is about what happened


def group_variants(sources: Sequence[Source]) -> list[list[Source]]:
    groups: dict[frozenset[tuple[str, ...]], list[Source]] = {}
    for source in sources:
        groups.setdefault(source.header_keys, []).append(source)
    return list(groups.values())


def named_in(text: str, variants: list[Source]) -> list[Source]:
    """The variants that the text names by a word that not all of their titles have."""
    common = frozenset.intersection(*(each.title_keys for each in variants)) | STOP_WORDS
    keys = set(keys_of(text)) - common
    named = [(each, each.title_keys & keys) for each in variants]
    return [each for each, own in named if own and not any(own < other for _, other in named)]


def variants_meant(
    sentence: Sentence, variants: list[Source], referenced: list[Source]
) -> list[Source]:
    """A reference decides, then a name in the sentence or over it, then most of its figures.

    Only a sentence that compares may draw on a variant besides the one that it is about.
    """
    if len(variants) == 1:
        return variants
    if chosen := [each for each in variants if each in referenced]:
        return chosen
    fits = {each: _fit(sentence, each) for each in variants}
    named = named_in(sentence.text, variants)
    count = len(sentence.amounts)
    # A period holds for the whole sentence, where "target" may belong to one of its figures.
    is_period = any(not key.isalpha() for each in named for key in each.title_keys)
    if count > 1 and (_COMPARES.search(sentence.text) or (named and not is_period)):
        ranked = sorted(variants, key=lambda each: (each not in named, -fits[each]))
        return [each for each in variants if each in ranked[: max(2, len(named))]]
    if not _COMPARES.search(sentence.text):
        for heading in reversed(sentence.headings):
            named = named or ([] if _COMPARES.search(heading) else named_in(heading, variants))
    return named or [max(variants, key=lambda each: (round(fits[each], 1), _period(each)))]


def _fit(sentence: Sentence, source: Source) -> float:
    """How many of the sentence's values the table holds where the words point."""
    links = source.grounder.ground(sentence.text, before=sentence.before).links
    held = sum(link.confidence * (1 + link.mention.digits / 10) for link in links if link.cell)
    return held - _PLAN_HANDICAP * bool(PLANS.search(source.titled.title or ""))


def _period(source: Source) -> float:
    return read_label(source.titled.title or "").period or 0
