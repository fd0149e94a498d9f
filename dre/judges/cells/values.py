"""Wrong values: the surrounding text points at one cell, and the written value is not its own."""

import math
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import DamerauLevenshtein

from dre.grounding.derivation import aggregates, follows, follows_from
from dre.grounding.index import Entry
from dre.grounding.links import Link, Scored
from dre.grounding.mentions import Kind, Mention
from dre.grounding.vectors import mean_vectors
from dre.grounding.view import View
from dre.judges.cells.candidates import NOWHERE, Candidate, Features
from dre.judges.cells.context import Context
from dre.judges.cells.cues import cues_of
from dre.judges.cells.notes import wrong_value
from dre.judges.cells.reading import Reading
from dre.judges.cells.sheet import limits_of
from dre.records import FindingType
from dre.text.tokens import words

_SUPPORTED = 0.45  # a value with this much support is no candidate
_SURE_RIVAL = 0.5
_PLAIN_CHARACTERS = 60
_MIN_RIVAL = 0.03
_RIVALS = 5
_REPLIES = words("yes no ja nein oui non sí sim não да нет tak nie")


class _Rival(NamedTuple):
    """A cell that may have been meant."""

    weight: float
    prior: float
    row: int  # in the view
    column: int
    value: float
    likeness: Features


def check_values(reading: Reading) -> Iterator[Candidate]:
    context = Context(reading)
    for scored in reading.grounding.scored:
        fits = scored.chunk.fits
        rivals = np.where(fits > 0.35 * fits.max((1, 2), keepdims=True), 0, scored.cells)
        strongest = rivals.max((1, 2)).tolist()
        for at, link in enumerate(scored.links):
            if link.mention.start < reading.passage.segment_start:
                continue
            least = _MIN_RIVAL / 8 if link.mention.digits > 1 and not link.cell else _MIN_RIVAL
            if link.support < _SUPPORTED and strongest[at] > least and not context.loops(link):
                yield from _misread(link, scored, at, rivals[at], context)


def _misread(
    link: Link, scored: Scored, at: int, rivals: np.ndarray, context: Context
) -> Iterator[Candidate]:
    reading, mention, view = context.reading, link.mention, scored.chunk.view
    prior, fits = scored.cells[at], scored.fits[at]
    own_rows, own_columns = fits.max(1), fits.max(0)
    alike = _alike_in_size(mention, scored, at)
    found = _rivals(mention, scored, rivals * (0.15 + 0.85 * alike), own_rows, own_columns)
    rival = max(found, key=lambda each: each.weight)
    cell = view.rows[rival.row], view.columns[rival.column]
    if _is_harmless(link, reading, rival, bool(own_columns[rival.column])):
        return
    rows, columns, mass = prior.sum(1), prior.sum(0), prior.sum() + 1e-9
    in_column = np.flatnonzero(fits[:, rival.column])
    in_row = np.flatnonzero(fits[rival.row])
    features = context.features(link) | rival.likeness
    features |= {
        "none": scored.none[at],
        "rival": prior[rival.row, rival.column],
        "rivals.weight": sum(each.weight for each in found),
        "rival.given_size": rival.prior / ((prior * alike).sum() + link.support + 1e-6),
        "own.given_size": link.support / ((rivals * alike).sum() + link.support + 1e-6),
        "own.given_any": link.support / (link.support + scored.none[at] + 1e-6),
        "rival.weight": rival.weight,
        "rival.odds": rival.weight / (link.support + 1e-3),
        "rival.best": rivals.max(),
        "rival.given_cell": prior[rival.row, rival.column] / mass,
        "rival.row": rows[rival.row] / mass,
        "rival.column": columns[rival.column] / mass,
        "rival.is_key": view.is_key[rival.column],
        "rival.is_total": view.is_total[rival.row],
        "rival.cited": context.cited[cell],
        "rival.cited_here": context.cites(link, cell),
        "own.given_cell": link.support / mass,
        "own.row": (rows * (own_rows > 0)).sum() / mass,
        "own.column": (columns * (own_columns > 0)).sum() / mass,
        "own.given_column": link.support / ((columns * (own_columns > 0)).sum() + 1e-9),
        "own.given_row": link.support / ((rows * (own_rows > 0)).sum() + 1e-9),
        "own.best_in_column": (rivals * own_columns).max() / ((columns * own_columns).sum() + 1e-9),
        "own.cells": int(np.count_nonzero(fits)),
        "own.quality": scored.chunk.fits[at].max(),
        "own.label": scored.chunk.labels[at],
        "own.in_column": own_columns[rival.column],
        "own.in_row": own_rows[rival.row],
        "own.rows_off": abs(in_column - rival.row).min(initial=99),
        "own.columns_off": abs(in_row - rival.column).min(initial=99),
        "own.cited": context.cited[link.cell] - link.confidence if link.cell else 0,
        "column.variety": view.column_features[rival.column, 4],
    }
    features |= context.witnesses(link, cell)
    if _is_unfounded(link, features, context):
        return
    if mention.kind is Kind.NAME:
        features |= _meaning(mention, view, rival)
    elif mention.is_amount:
        features |= _arithmetic(link, view, rival, context)
    type_: FindingType = "miscopied" if features["likeness"] > 0.55 else "invented"
    if len(in_column) or len(in_row):
        type_ = "wrong_row" if len(in_column) else "wrong_column"
    elif link.cell and type_ == "invented" and (mention.digits > 2 or not mention.number):
        type_ = "wrong_row"
    source = link.cell or NOWHERE
    note = partial(wrong_value, reading.passage, mention.start, mention.end, cell)
    if score := _plain_score(link, reading, features):
        features = {}
    yield Candidate(mention.start, mention.end, type_, [cell], note, features, score, source)


def _is_unfounded(link: Link, features: Features, context: Context) -> bool:
    """Whether the rival is only a guess, since no word of the sentence names its row."""
    if features.get("here.rival_row") and not features["rival.is_key"]:
        return False
    if features["rival.is_key"] and context.rests_on_row_number(link):
        return True
    if link.cell:
        return False
    passage, at = context.reading.passage, link.mention.position
    is_computed = "arithmetic" in cues_of(passage.words[max(at - 4, 0) : at - 1])
    return not features["neighbours"] and bool(features.get("is_year") or is_computed)


def _plain_score(link: Link, reading: Reading, features: Features) -> float:
    """A fixed score for what needs no model, so that a textbook error is never a close call."""
    if features["rival.given_cell"] < _SURE_RIVAL or not features["is_same_form"]:
        return 0
    # A hundredfold may be cents, or a share without its sign.
    if features.get("is_rescaled") in (1, 3) and not (features.get("follows.text") or link.cell):
        return 0.9  # the cell's own digits, ten times too large or too small
    # "Tern has 9 wins": a short sentence with nothing but a row, a column and a number.
    is_clear = link.support < 0.02 and features["rival"] > 0.9
    has_row = features.get("here.rival_row") or (features.get("here.own_row") and is_clear)
    is_named = has_row and features.get("here.rival_label")
    is_bare = features["neighbours"] == 1 and features["sentence.length"] < _PLAIN_CHARACTERS
    is_asserted = reading.cues_at(link) <= {"source"} and not features["is_operand"]
    is_sure = link.mention.is_amount and link.support < 0.2 and features["none"] < 0.3
    is_sure = is_sure and (link.cell is not None or features["follows"] < 3)
    return 0.8 if is_named and is_bare and is_asserted and is_sure else 0


def _is_harmless(link: Link, reading: Reading, rival: _Rival, is_in_column: bool) -> bool:
    """Another spelling of the rival, a figure that is given or denied, or an everyday word."""
    mention, passage = link.mention, reading.passage
    if rival.likeness.get("is_respelling") or _was_asked_for(mention, reading, rival.value):
        return True
    if link.cell is None and mention.digits > 1 and mention.key in reading.prompt.context_keys:
        return True
    before = passage.words[max(mention.position - 2, 0) : mention.position]
    if "negation" in cues_of(before) or before == ["answer", ":"]:  # a wrong answer is no DRE
        return True
    if mention.number and _is_in_identifier(passage.text, mention):
        return True
    if mention.key in _REPLIES and passage.words[mention.position - 1] in ("\n", ".", "so"):
        return True
    is_word = passage.text[mention.start].isalpha() and mention.length == 1
    if mention.number:
        return (
            is_word
            and mention.number.is_ordinal
            and not (is_in_column and rival.likeness["rival.is_ordinal"])
        )
    is_vague = 0 < max(mention.matches.values(), default=0) <= 0.7
    return is_word and is_vague and passage.text[mention.start].islower() and not is_in_column


def _is_in_identifier(text: str, mention: Mention) -> bool:
    """As both numbers of "a3x14" are."""
    before, after = (
        text[max(mention.start - 6, 0) : mention.start],
        text[mention.end : mention.end + 6],
    )
    return bool(re.search(r"\d[A-Za-z]+\Z", before) or re.match(r"[A-Za-z]+\d", after))


def _was_asked_for(mention: Mention, reading: Reading, cell: float) -> bool:
    """A figure that the user gave in an earlier turn, or told the model to make of the cell."""
    prompt = reading.prompt
    if not (mention.number and mention.is_amount and (prompt.earlier or mention.digits > 2)):
        return False
    made = any(follows(mention.number, [cell, operand]) for operand in prompt.instructed)
    return made or mention.key in prompt.earlier_keys


def _alike_in_size(mention: Mention, scored: Scored, at: int) -> np.ndarray:
    """1 for the cells that a value could be mistaken for: numbers of about its size, or words."""
    view, fits = scored.chunk.view, scored.chunk.fits[at]
    if not mention.is_amount or not mention.number:
        return np.where(np.isnan(view.values), 1.0, mention.kind is not Kind.NAME)
    own = view.values.flat[fits.argmax()] if fits.max() > 0.5 else math.nan
    sizes = [abs(own)] if own == own else [abs(limit) for limit in limits_of(mention)]
    gaps = np.log10(abs(view.values[..., None]) + 0.01) - np.log10(np.array(sizes) + 0.01)
    alike: np.ndarray = np.nan_to_num(1.5 - abs(gaps).min(-1), nan=0.3).clip(0, 1)
    return alike


def _rivals(
    mention: Mention,
    scored: Scored,
    rivals: np.ndarray,
    own_rows: np.ndarray,
    own_columns: np.ndarray,
) -> list[_Rival]:
    """The cells pointed at, weighted by how easily each would turn into what was written."""
    view, found = scored.chunk.view, list[_Rival]()
    for place in np.argsort(-rivals, axis=None)[:_RIVALS].tolist():
        row, column = divmod(place, rivals.shape[1])
        prior = float(rivals[row, column])
        if found and prior < 0.04 * found[0].prior:
            break
        likeness = _likeness(mention, view.entries[view.grid[row, column] - 1])
        ease = 0.1 + max(own_columns[column], 0.7 * own_rows[row]) + 3 * likeness["likeness"] ** 4
        ease *= 1 if likeness["is_same_form"] else 0.3
        found.append(
            _Rival(prior * float(ease), prior, row, column, view.values[row, column], likeness)
        )
    return found


def _likeness(mention: Mention, entry: Entry) -> Features:
    """How alike a written value and a cell are, in form, size and spelling."""
    features: Features = {"rival.tokens": len(entry.tokens), "rival.is_number": bool(entry.number)}
    features["rival.is_ordinal"] = any(t.number and t.number.is_ordinal for t in entry.tokens)
    number = mention.number
    if not (number and entry.number and entry.value):
        keys = " ".join(token.key for token in entry.tokens)
        is_date = bool(entry.dates) or ":" in keys
        is_same = is_date if mention.kind is Kind.DATE else bool(number) == bool(entry.number)
        features |= {"likeness": fuzz.ratio(mention.key, keys) / 100, "is_same_form": is_same}
        part = features["partial_likeness"] = fuzz.partial_ratio(mention.key, keys) / 100
        digits, own_digits = (re.sub(r"\D", "", each) for each in (mention.key, keys))
        if mention.kind is Kind.NAME and digits == own_digits:
            is_held = max(mention.matches.values(), default=0) > 0.9
            features["is_respelling"] = not is_held and max(features["likeness"], part - 0.1) > 0.8
        elif number and len(digits) > 2:
            features["is_respelling"] = digits == own_digits and " " in keys
        return features
    written, value = abs(float(number.value)), abs(entry.value)
    shifts = [0, -2] if number.is_percent and not entry.is_percent else [0]
    if number.scale:
        shifts = [number.scale - each for each in ([entry.scale] if entry.scale else (0, 3, 4, 6))]
    if written:
        value /= 10.0 ** min(shifts, key=lambda s: abs(math.log10(written / value) + s))
    copy, original = (_digits(each, number.places) for each in (written, value))
    distance = DamerauLevenshtein.distance(copy, original)
    log_ratio = math.log10(written / value) if written else 9
    # The right digits with the point in the wrong place.
    rescaled = value * 10.0 ** round(log_ratio)
    is_rescaled = (
        abs(log_ratio) > 0.5 and _digits(rescaled, number.places) == copy and mention.digits > 1
    )
    is_fraction = number.is_percent and abs(entry.value) <= 1
    return features | {
        "likeness": 0.9 if is_rescaled else 1 - distance / max(len(copy), len(original), 1),
        "is_rescaled": is_rescaled * abs(round(log_ratio)),
        "edits": distance,
        "is_anagram": sorted(copy) == sorted(original),
        "log_ratio": 0.01 if is_rescaled else abs(log_ratio),
        "extra_places": number.places - entry.number.places,
        "is_same_form": number.is_percent == entry.is_percent or is_fraction,
    }


def _meaning(mention: Mention, view: View, rival: _Rival) -> Features:
    """Whether a name is another word for the rival, and whether it is of its column's kind."""
    entry = view.entries[view.grid[rival.row, rival.column] - 1]
    own, other = mean_vectors([dict.fromkeys(mention.key.split(), 1), entry.shares])
    header, cells = np.split(view.meanings[1][rival.column], 2)
    vectors = np.stack([own, other, header, cells])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    names = ("is_known", "meaning.rival", "meaning.header", "meaning.column")
    return dict(zip(names, (vectors @ vectors[0]).tolist(), strict=True))


def _digits(value: float, places: int) -> str:
    return f"{value:.{max(places, 0)}f}".replace(".", "").lstrip("0")


def _arithmetic(link: Link, view: View, rival: _Rival, context: Context) -> Features:
    number = link.mention.number
    assert number
    values = view.values
    row, column = values[rival.row], values[:, rival.column]
    near = column[max(rival.row - 3, 0) : rival.row + 4]
    cell, written = values[rival.row, rival.column], abs(float(number.value))
    known = abs(column[~np.isnan(column)])
    ways = {
        "text": follows(number, context.operands(link)),
        "row": follows(number, row[max(rival.column - 6, 0) :]),
        "column": follows(number, near),
        "instruction": any(follows(number, [cell, x]) for x in context.reading.prompt.instructed),
        "aggregate": aggregates(number, column) or aggregates(number, row),
        "group": any(aggregates(number, column[rows]) for rows in view.groups(rival.row)),
        "cell": follows_from(number, cell, [*context.operands(link), *row[:12], *column[-1:]]),
    }
    # The more digits a number has, the less likely it is to follow by chance.
    features: Features = {
        f"follows.{way}": link.mention.digits * is_so for way, is_so in ways.items()
    }
    features["follows"] = max(features.values())
    features["is_in_range"] = len(known) and 0.8 * known.min() <= written <= 1.25 * known.max()
    return features
