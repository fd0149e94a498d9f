"""Plant errors in faithful text, of the kinds that models make."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from dre.grounding.links import Link
from dre.grounding.mentions import Kind
from dre.judges.cells.coverage import witnesses
from dre.judges.cells.lists import Listing, listings
from dre.judges.cells.reading import Reading
from scripts.judge.corpus import Item, Span

_APART = 350  # characters between two errors, so that each stands alone
_UNASSERTED = {"supposition", "claim", "task", "negation", "asking", "denial"}


def plant(item: Item, reading: Reading, rng: random.Random) -> Iterator[Item]:
    """A twin with wrong values, and one with an item dropped, where the text allows them."""
    shift = reading.passage.shift
    text = reading.passage.text[-shift:]
    if edits := _wrong_values(reading, rng):
        yield _edited(item, text, [(a + shift, b + shift, new, {}) for a, b, new in edits])
    lists = [each for each in listings(reading) if _is_whole(each)]
    if lists and (dropped := _dropped_item(rng.choice(lists), rng)):
        start, end, span = dropped
        yield _edited(item, text, [(start + shift, end + shift, "", span)])


def _edited(item: Item, text: str, edits: list[tuple[int, int, str, Span]]) -> Item:
    result, at, spans = "", 0, []
    for start, end, new, span in sorted(edits, key=lambda edit: edit[0]):
        result += text[at:start]
        spans.append(
            {"start": len(result), "end": len(result) + len(new), "kind": "incorrect_citation"}
            | span
        )
        result, at = result + new, end
    return replace(item, set="planted", text=result + text[at:], is_faulty=True, spans=spans)


def _wrong_values(reading: Reading, rng: random.Random) -> list[tuple[int, int, str]]:
    passage = reading.passage
    links = [
        link
        for link in reading.grounding.links
        if link.confidence > 0.85
        and link.support > 0.15
        and link.mention.key not in reading.asked_keys
        and reading.cues_at(link).isdisjoint(_UNASSERTED)
    ]
    edits: list[tuple[int, int, str]] = []
    for link in rng.sample(links, min(len(links), 5)):
        start, end = link.mention.start, link.mention.end
        # Nothing could show that a name is wrong, if nothing else says which row is meant.
        if link.mention.kind is not Kind.NUMBER and not witnesses(link, reading):
            continue
        if all(abs(start - other) > _APART for other, _, _ in edits):
            new = wrong_value(link, reading, rng)
            if new and new.lower() != passage.text[start:end].lower():
                edits.append((start, end, new))
    return edits


def wrong_value(link: Link, reading: Reading, rng: random.Random) -> str:
    assert link.cell
    index, mention, (row, column) = reading.passage.index, link.mention, link.cell
    written, own = reading.passage.text[mention.start : mention.end], index.entry_at(row, column)
    table, chance = index.table_of(row), rng.random()
    if mention.is_amount and chance < 0.3:
        return _miscopied(written, rng)
    if mention.is_amount and chance < 0.55:
        column += rng.choice((-2, -1, -1, 1, 1, 2))
    else:
        row += rng.choice((-3, -2, -1, -1, -1, 1, 1, 1, 2, 3))
    if row not in index.rows_of(table) or column not in index.columns_of(table):
        return ""
    other = index.entry_at(row, column)
    if mention.kind is not Kind.NUMBER:
        is_whole = max(mention.matches.values()) > 0.9 and other.tokens and not other.number
        return other.text if is_whole else ""
    if not (own.number and other.number and mention.number and own.value):
        return ""
    # In the way that the right value was written: as rounded, and as scaled.
    value = abs(float(mention.number.value) * other.value / own.value)
    digits = (
        f"{value:{',' if mention.number.separator == ',' else ''}.{max(mention.number.places, 0)}f}"
    )
    return (
        re.sub(r"\d[\d,.]*\d|\d", digits, written, count=1)
        if own.is_percent == other.is_percent
        else ""
    )


def _miscopied(written: str, rng: random.Random) -> str:
    places = [at for at, sign in enumerate(written) if sign.isdigit()]
    if not places:
        return ""
    signs, chance, at = list(written), rng.random(), rng.randrange(len(places))
    if chance < 0.35 and at:
        signs[places[at - 1]], signs[places[at]] = signs[places[at]], signs[places[at - 1]]
    elif chance < 0.45 and len(places) > 1:  # ten times too large or too small
        return re.sub(
            r"(\d)([.,])(\d)(?=\d)|(\d)[.,](\d)",
            lambda m: f"{m[1]}{m[3]}{m[2]}" if m[1] else m[4] + m[5],
            written,
            count=1,
        )
    else:
        for place in places if chance > 0.8 else [places[at]]:
            signs[place] = rng.choice("123456789")
    return "".join(signs)


def _is_whole(listing: Listing) -> bool:
    """Whether a list is plainly all the rows that meet a condition."""
    if listing.block.form in ("whole", "paragraph") or len(listing.order) < 3:
        return False
    weight, condition = listing.conditions[0]
    is_table = listing.listed == listing.sheet.body and len(listing.order) > 4
    return is_table or (
        condition.rows == listing.listed
        and weight > 2.5
        and condition.naming >= 1
        and condition.kind != "top"
    )


def _dropped_item(listing: Listing, rng: random.Random) -> tuple[int, int, Span] | None:
    passage, links = listing.reading.passage, listing.links
    at = rng.randrange(1, len(links))
    link, previous = links[at], links[at - 1]
    line = passage.lines[passage.line_of[link.number]]
    if line.start > previous.mention.end:
        start, end = line.start - 1, line.end
    elif at + 1 < len(links) and links[at + 1].mention.start < line.end:
        start, end = link.mention.start, links[at + 1].mention.start
    else:
        return None
    if len(links) != len(listing.order) or (
        re.match(r"\s*\d+[.)]", passage.text[start:end]) and rng.random() < 0.7
    ):
        return None  # a gap in the numbering would give it away
    cell = listing.order[at], 0
    return start, end, {"kind": "omitted_information", "cells": [cell]}
