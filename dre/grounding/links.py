"""Link each value of a passage to the cell that it was copied from, and the one that was meant."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from dre.grounding.evidence import Chunk, Inputs, chunks
from dre.grounding.mentions import Kind, Mention
from dre.grounding.network import forward
from dre.grounding.passage import Passage
from dre.grounding.plain import plain_cell
from dre.grounding.view import View
from dre.text.numbers import is_year

Cell = tuple[int, int]  # a row and a column, as the index numbers them

WEIGHTS = Path(str(files(__package__) / "linker.npz"))
_TITLE_REACH = 4  # mentions
_OTHER_TABLE = 0.03
_PLAIN = 0.98
# The chance that a number which is no copy equals some cell all the same, by its digits.
_COINCIDENCE = (0.15, 0.15, 0.02, 0.003, 0.0005)


@dataclass(slots=True)
class Link:
    mention: Mention
    number: int  # of the mention, in its passage
    cell: Cell | None  # the likeliest of the cells that hold the written value
    confidence: float  # that the value is a copy of that cell
    support: float  # that the surrounding text alone points at a cell with this value
    expected: Cell  # where the surrounding text points, whatever was written
    expectation: float  # how surely it does


@dataclass
class Scored:
    """A chunk of links, with the probabilities behind them."""

    chunk: Chunk
    links: list[Link]
    cells: np.ndarray  # M × R × C: that this cell was meant, from the surrounding text alone
    none: np.ndarray  # M: that no cell was
    fits: np.ndarray  # M × R × C: the likelihood of the written value, given the cell
    states: np.ndarray


class Linker:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.vocabulary = {word: at for at, word in enumerate(weights["vocabulary"].tolist())}
        self._weights = {k: v.astype(np.float32) for k, v in weights.items() if k != "vocabulary"}

    def link(self, passage: Passage, start: int, whole: View | None) -> list[Scored]:
        """Link the values from the offset `start` on."""
        return [
            self.score(passage, each) for each in chunks(passage, start, self.vocabulary, whole)
        ]

    def score(self, passage: Passage, chunk: Chunk) -> Scored:
        batch = Inputs(*(each[None] for each in chunk.inputs))
        logits, states = (each[0] for each in forward(np, self._weights, batch))
        prior = np.exp(logits - logits.max(1, keepdims=True))
        if passage.index.titles:
            _favour_named_tables(prior, passage, chunk)
        prior /= prior.sum(1, keepdims=True)
        _favour_plain_readings(prior, passage, chunk)
        mentions = [passage.mentions[target] for target in chunk.targets]
        likelihood = likelihoods(mentions, chunk)
        joint = prior * likelihood + 1e-12 * (likelihood > 0)
        own, expected = joint[:, :-1].argmax(1), prior[:, :-1].argmax(1)
        each, view = np.arange(len(mentions)), chunk.view
        columns = (
            own,
            joint[each, own] / joint.sum(1),
            (prior[:, :-1] * (likelihood[:, :-1] > 0)).sum(1),
            expected,
            prior[each, expected],
        )

        def cell(at: int) -> Cell:
            return view.rows[at // len(view.columns)], view.columns[at % len(view.columns)]

        links = [
            Link(
                mention, target, cell(at) if sure else None, sure, support, cell(meant), expectation
            )
            for mention, target, at, sure, support, meant, expectation in zip(
                mentions, chunk.targets, *(column.tolist() for column in columns), strict=True
            )
        ]
        cells, fits = (a[:, :-1].reshape(chunk.fits.shape) for a in (prior, likelihood))
        return Scored(chunk, links, cells, prior[:, -1], fits, states)


def _favour_plain_readings(prior: np.ndarray, passage: Passage, chunk: Chunk) -> None:
    """The network may be swayed by the sentences around one that leaves no doubt."""
    view = chunk.view
    for at, target in enumerate(chunk.targets):
        cell = passage.mentions[target].is_amount and plain_cell(passage, target)
        if cell and cell[0] in view.row_at and cell[1] in view.column_at:
            prior[at] *= 1 - _PLAIN
            prior[at, view.row_at[cell[0]] * len(view.columns) + view.column_at[cell[1]]] += _PLAIN


def _favour_named_tables(prior: np.ndarray, passage: Passage, chunk: Chunk) -> None:
    """A value that follows one table's title in its sentence is about that table.

    Training text has too few tables with like labels for the network to learn how surely.
    """
    index, view = passage.index, chunk.view
    tables = np.repeat([index.table_of(row) for row in view.rows], len(view.columns))
    for at, target in enumerate(chunk.targets):
        start = passage.sentence_starts[passage.sentence_of[target]]
        earlier = passage.mentions[max(passage.first_from(start), target - _TITLE_REACH) : target]
        named = {
            index.titles.get(entry)
            for mention in earlier
            if max(mention.matches, key=mention.matches.__getitem__, default=-1) in index.titles
            for entry in mention.matches
        } - {None}
        if len(named) == 1:
            prior[at, :-1][tables != named.pop()] *= _OTHER_TABLE


@cache
def shipped_linker() -> Linker:
    return Linker(dict(np.load(WEIGHTS, allow_pickle=False)))


def likelihoods(mentions: list[Mention], chunk: Chunk) -> np.ndarray:
    """The chance of each written value given each cell, and last given that it copies none."""
    fits = chunk.fits.reshape(len(mentions), -1)
    best = fits.max(1)
    chances = [
        _coincidence(mention, quality, label)
        for mention, quality, label in zip(
            mentions, best.tolist(), chunk.labels.tolist(), strict=True
        )
    ]
    is_name = np.array([mention.kind is Kind.NAME for mention in mentions])
    relative = fits / np.maximum(best, 1e-6)[:, None]
    fits = np.where(is_name[:, None], relative**2, fits * relative)
    return np.column_stack([fits, chances]).astype(np.float32)


def _coincidence(mention: Mention, quality: float, label: float) -> float:
    if not quality or label >= 0.3:
        return 0.5
    if mention.number:
        return 0.05 if is_year(mention.number) else _COINCIDENCE[min(mention.digits, 4)]
    return 0.01 if quality > 0.75 or mention.length > 1 else 0.1
