"""The linker's inputs. Of a target's value they give only the form, such as "a percentage"."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dre.grounding.lines import Role
from dre.grounding.mentions import Kind, Mention
from dre.grounding.passage import Passage
from dre.grounding.vectors import vectors_of
from dre.grounding.view import View, view_for
from dre.text.numbers import is_year
from dre.text.tokens import words

PADDING = 8  # words around a window, which the convolutions may read
HEADER_WORDS = 4
SHAPES = 40
_CHUNK = 56  # mentions are linked at a time
_BEFORE, _AFTER, _PINNED = 24, 10, 16
_MAX_WORDS = 60  # of a line that lies outside the window

_OPEN, _CLOSE, _PIPE, _BREAK, _CLAUSE, _JOIN = range(1, 7)
_CLASSES = {
    **dict.fromkeys(words("but while whereas versus vs against than aber pero mais"), _CLAUSE),
    **dict.fromkeys([*words("and or und et y e 和 与 及 と"), ",", "/", "-"], _JOIN),
    "(": _OPEN,
    ")": _CLOSE,
    "|": _PIPE,
    "\n": _BREAK,
    ";": _CLAUSE,
}


class Inputs(NamedTuple):
    """For T words, M targets, A anchors, R rows and C columns. Every mention near is an anchor."""

    words: np.ndarray  # T
    shapes: np.ndarray  # T
    vectors: np.ndarray  # T × dimensions
    targets: np.ndarray  # M, into the words
    spans: np.ndarray  # M × 4 × 2: its sentence, question, lead-in and recap header
    target_features: np.ndarray
    anchors: np.ndarray  # A, into the words
    anchor_features: np.ndarray
    pairs: np.ndarray  # M × A × features
    is_other: np.ndarray  # M × A: not the target, nor a later repeat, which would vouch for it
    anchor_rows: np.ndarray  # A × R × relations
    anchor_columns: np.ndarray  # A × C × relations
    anchor_cells: np.ndarray  # A × R × C
    rows: np.ndarray  # R × features
    columns: np.ndarray  # C × features
    headers: np.ndarray  # C × HEADER_WORDS
    row_vectors: np.ndarray
    column_vectors: np.ndarray
    cells: np.ndarray  # R × C × features
    is_cell: np.ndarray  # R × C


@dataclass
class Chunk:
    targets: list[int]  # into the passage's mentions
    view: View
    inputs: Inputs
    fits: np.ndarray  # M × R × C: how well the written value fits each cell
    labels: np.ndarray  # M: how well it fits a header


def chunks(
    passage: Passage, start: int, vocabulary: Mapping[str, int], whole: View | None
) -> Iterator[Chunk]:
    """The inputs for the values from the offset `start` on, a bounded number at a time."""
    first, count = passage.first_from(start), len(passage.mentions)
    if first == count or not passage.index.height or not passage.index.width:
        return
    layout = _Layout(passage, vocabulary)
    parts = -(-(count - first) // _CHUNK)
    for part in np.array_split(np.arange(first, count), parts):
        targets = part[layout.is_target[part]]
        if len(targets):
            yield _chunk(passage, layout, targets, vocabulary, whole)


class _Layout:
    """Where each mention stands: in which clause, bracket, recap cell and run of its like."""

    def __init__(self, passage: Passage, vocabulary: Mapping[str, int]) -> None:
        mentions, sentence, line = passage.mentions, passage.sentence_of, passage.line_of
        self.words = np.array([vocabulary.get(word, 1) for word in passage.words])
        self.position = position = np.array([mention.position for mention in mentions])
        shape = np.array([_shape(passage.text, mention) for mention in mentions])
        self.shapes = np.zeros(len(self.words), int)
        self.shapes[position] = shape
        classes = np.array([_CLASSES.get(word, 0) for word in passage.words])
        counts = np.cumsum(classes[:, None] == np.arange(_JOIN + 1), 0)
        self.line_starts = np.r_[0, np.flatnonzero(classes == _BREAK) + 1, len(classes)]
        here = counts[position]
        in_line = here - np.vstack([0 * counts[:1], counts])[self.line_starts[line]]
        role, paragraph, heading, lead_in, header = np.array(passage.lines)[line, 2:].T
        group = np.array([_group(mention) for mention in mentions])
        is_value = np.array([mention.is_value for mention in mentions])
        self.is_target = is_value & (role != Role.CODE)
        self.pinned = np.column_stack([heading, lead_in, header])

        is_amount = group == 0
        amounts = np.cumsum(is_amount)
        clause = sentence + here[:, _CLAUSE] + here[:, _JOIN] + here[:, _PIPE]
        in_bracket = in_line[:, _OPEN] > in_line[:, _CLOSE]
        bracket = here[:, _OPEN] + here[:, _CLOSE]
        is_tabled = role == Role.TABLE_ROW
        pipe = np.where(is_tabled, in_line[:, _PIPE], -1)
        run, place, length = _runs(group, position, sentence, here[:, _JOIN])
        in_line_rank = amounts - (amounts - is_amount)[np.searchsorted(line, line)]
        in_sentence_rank = amounts - (amounts - is_amount)[np.searchsorted(sentence, sentence)]
        line_amounts = np.bincount(line, is_amount)[line].astype(int)
        padded = np.r_[0, self.words, 0]
        is_asked = passage.starts < passage.answer_start

        # A feature of a pair is that the target's value here equals the anchor's beside it.
        equalities = [
            *((each, each) for each in (line, sentence, clause, paragraph, bracket, run, shape)),
            *((each, each) for each in (padded[position], padded[position + 2], line_amounts)),
            *((each, each) for each in (in_line_rank, in_sentence_rank, lead_in, group)),
            (sentence + here[:, _CLAUSE],) * 2,
            (sentence - 1, sentence),
            (line - 1, line),
            (line + 1, line),
            (heading, line),
            (lead_in, line),
            (header, line),
            (header * 99 + pipe, np.where(is_tabled, line * 99 + pipe, -999)),
            (header * 99 + pipe, np.where(is_tabled, header * 99 + pipe, -999)),
            (length * 99 + place, np.where(length > 1, length * 99 + place, -1)),
            (length, np.where(length > 1, length, -1)),
            (position - 1, position),
            (position + 1, position),
            (amounts - 2, amounts),
            (amounts + 2, amounts),
        ]
        self.as_target, self.as_anchor = np.array(equalities, np.int32).transpose(1, 2, 0)
        between = np.cumsum(group[:, None] == np.arange(4), 0) - 0.5 * (
            group[:, None] == np.arange(4)
        )
        self.coordinates = np.column_stack([position / 4, line, sentence, clause, between]).astype(
            np.float32
        )
        flags = [in_bracket, is_asked, length > 1, place == 0, pipe == 1, in_line_rank == 1]
        self.features = np.column_stack([*flags, role[:, None] == np.arange(4)]).astype(np.float32)
        numbers: dict[str, int] = {}
        self.keys = np.array([numbers.setdefault(each.key, len(numbers)) for each in mentions])
        self.specificity = np.array([min(mention.digits, 5) / 5 for mention in mentions])

        first = np.searchsorted(sentence, sentence)
        last = np.searchsorted(sentence, sentence, "right") - 1
        lead_start = self.line_starts[np.maximum(lead_in, 0)]
        lead_end = np.where(lead_in < 0, 0, self.line_starts[lead_in + 1])
        pipes = np.r_[np.flatnonzero(classes == _PIPE), len(classes)]
        opening = np.searchsorted(pipes, self.line_starts[np.maximum(header, 0)]) + pipe - 1
        cell = pipes[np.clip(opening[:, None] + [0, 1], 0, len(pipes) - 1)] * is_tabled[:, None]
        spans = [
            np.maximum(position[first] - 6, self.line_starts[line]),
            np.minimum(position[last] + 5, self.line_starts[line + 1]),
            0 * line,
            0 * line + self.line_starts[1],
            np.maximum(lead_start, lead_end - _MAX_WORDS),
            lead_end,
        ]
        self.spans = np.column_stack([*spans, cell]).reshape(-1, 4, 2)


def _chunk(
    passage: Passage,
    layout: _Layout,
    targets: np.ndarray,
    vocabulary: Mapping[str, int],
    whole: View | None,
) -> Chunk:
    anchors, kept = _context(passage, layout, targets)
    mentions = [passage.mentions[anchor] for anchor in anchors]
    view = whole or view_for(passage.index, mentions, passage.sentence_of[anchors].tolist())
    cells, labels = view.match(mentions)
    rows, columns = cells.max(2), cells.max(1)
    numbered = np.zeros_like(rows)
    for at, mention in enumerate(mentions):
        for row, belief in mention.rows.items():
            if row in view.row_at:
                numbered[at, view.row_at[row]] = belief
    best, label = rows.max(1), labels.max(1)
    # What counts is which rows fit best, more than how well: "Dana" is all of her name.
    rows = (rows / np.maximum(best, 1e-6)[:, None]) ** 2
    columns = (columns / np.maximum(best, 1e-6)[:, None]) ** 2
    labels = labels / np.maximum(label, 1e-6)[:, None]
    cells_fit = cells / np.maximum(best, 1e-6)[:, None, None]
    near_rows, near_labels = view.relate(mentions)
    nearness = np.column_stack([near_rows.max(1), near_labels.max(1)])
    near_rows = near_rows**2 / np.maximum(nearness[:, :1], 1e-6) ** 1.5
    near_labels = near_labels**2 / np.maximum(nearness[:, 1:], 1e-6) ** 1.5
    sums = np.column_stack([rows.sum(1), columns.sum(1), labels.sum(1)])
    anchor_features = [
        layout.features[anchors],
        layout.specificity[anchors],
        best,
        label,
        best + label == 0,
        1 / np.maximum(sums, 1),
        sums[:, 0] / len(view.rows),
        numbered.max(1),
        (columns * view.is_key).max(1),
        rows[:, 0],
        nearness,
    ]
    row_evidence = [
        (rows + numbered) @ view.row_relations,
        (rows / np.maximum(sums[:, :1], 1))[None],
        near_rows[None],
        np.maximum(labels, near_labels) @ view.extremes,
    ]
    column_evidence = [
        columns @ view.column_relations,
        labels[None],
        near_labels[None],
        labels @ view.column_relations[1:3],
    ]

    gaps = np.abs(layout.coordinates[targets, None] - layout.coordinates[anchors])
    pairs = [
        (anchors < targets[:, None])[..., None],
        layout.as_target[targets, None] == layout.as_anchor[anchors],
        1 / (1 + gaps),
        np.log1p(gaps[..., :1]) / 3,
    ]
    size = [
        np.log(len(view.rows)) / 4,
        np.log(len(view.columns)) / 4,
        len(set(passage.index.first_rows)) > 2,
    ]
    headers = [
        [*(vocabulary.get(key, 1) for key in header.shares), *[0] * HEADER_WORDS][:HEADER_WORDS]
        for header in view.headers
    ]
    edge = np.zeros(PADDING, int)
    inputs = Inputs(
        np.concatenate([edge, layout.words[kept], edge]),
        np.concatenate([edge, layout.shapes[kept], edge]),
        vectors_of(np.concatenate([edge, passage.word_ids[kept], edge])),
        np.searchsorted(kept, layout.position[targets]) + PADDING,
        np.searchsorted(kept, layout.spans[targets]) + PADDING - 1,
        np.column_stack([layout.features[targets], [size] * len(targets)]).astype(np.float32),
        np.searchsorted(kept, layout.position[anchors]) + PADDING,
        np.column_stack(anchor_features).astype(np.float32),
        np.concatenate(pairs, -1, dtype=np.float32),
        (anchors < targets[:, None]) | (layout.keys[anchors] != layout.keys[targets, None]),
        np.concatenate(row_evidence).transpose(1, 2, 0),
        np.concatenate(column_evidence).transpose(1, 2, 0),
        cells_fit,
        view.row_features,
        view.column_features,
        np.array(headers),
        *view.meanings,
        view.cell_features,
        view.is_cell,
    )
    own = np.searchsorted(anchors, targets)
    return Chunk(targets.tolist(), view, inputs, cells[own], label[own])


def _context(
    passage: Passage, layout: _Layout, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The anchors and the words to read: a window, the question, and the lines above it."""
    first = max(targets[0] - _BEFORE, 0)
    last = min(targets[-1] + _AFTER, len(layout.position) - 1)
    start = max(layout.position[first] - 2 * PADDING, 0)
    anchors = [np.arange(first, last + 1)]
    kept = [np.arange(start, min(layout.position[last] + 2 * PADDING, len(layout.words)))]
    for line in {0, *layout.pinned[targets].ravel().tolist()} - {-1}:
        line_start, line_end = layout.line_starts[line : line + 2]
        if line_start < start:
            line_start = max(line_start, line_end - _MAX_WORDS)
            kept.append(np.arange(line_start, line_end))
            on_line = np.searchsorted(layout.position, [line_start, line_end])
            anchors.append(np.arange(*on_line)[-_PINNED:])
    if len(kept) == 1:
        return anchors[0], kept[0]
    return np.unique(np.concatenate(anchors)), np.unique(np.concatenate(kept))


def _group(mention: Mention) -> int:
    """0 for an amount, 1 for a period, 2 for a name or row number, 3 for a label, 4 for a hint."""
    if mention.kind is Kind.LABEL and not mention.matches:
        return 4
    if mention.kind is Kind.NUMBER:
        return 0 if mention.is_amount else 1
    return 1 if mention.kind is Kind.DATE else 3 if mention.kind is Kind.LABEL else 2


def _runs(
    group: np.ndarray, position: np.ndarray, sentence: np.ndarray, joins: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For "A, B and C": each mention's run, its place in that, and the run's length."""
    order = np.argsort(group, kind="stable")
    steps = [np.diff(each[order], prepend=-9) for each in (group, sentence, position, joins)]
    goes_on = (steps[0] == 0) & (steps[1] == 0) & (steps[2] <= 4) & (steps[3] > 0)
    runs = np.cumsum(~goes_on)
    places = np.arange(len(runs)) - np.searchsorted(runs, runs)
    back = np.argsort(order)
    return runs[back], places[back], np.bincount(runs)[runs][back]


def _shape(text: str, mention: Mention) -> int:
    number = mention.number
    if mention.kind is Kind.LABEL or not number:
        is_label = mention.kind is Kind.LABEL
        return int(bool(mention.matches)) if is_label else 2 + text[mention.start].isupper()
    if number.is_ordinal or is_year(number):
        return 4 + number.is_ordinal
    if (
        not text[mention.start : mention.end].strip("FY").isascii()
        or not text[mention.start].isalpha()
    ):
        unit = 1 if number.is_percent else 2 if number.scale else 3 if number.currency else 0
        size = (
            0 if number.places > 0 else 1 + (abs(number.value) >= 32) + (abs(number.value) >= 1000)
        )
        return 8 + 16 * bool(number.sign) + 4 * unit + size
    return 6 + (number.value == 1)
