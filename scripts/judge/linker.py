"""Train the linker on faithful text, where a value tells which cell was meant."""

import math
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import dropout

from dre.grounding import network
from dre.grounding.evidence import SHAPES, Chunk, Inputs, chunks
from dre.grounding.grounder import Grounder
from dre.grounding.links import likelihoods
from dre.grounding.mentions import Kind
from dre.grounding.passage import Passage
from dre.judges import Case
from scripts.judge.corpus import Item

_WIDTH, _STATE, _PAIR, _PLACE = 48, 96, 48, 32
_MIN_TABLES = 15  # a word must be used of this many, so that no source's own words are kept
_MAX_CHARACTERS = 2500  # of one text
_BATCH_TARGETS, _BATCH_TEXTS = 400, 96
_LEARNING_RATE = 1.6e-2
_LOST_LABELS, _LOST_WORDS, _LOST_VECTORS = 0.05, 0.25, 0.05
_DROPOUT, _DECAY = 0.2, 0.1
_STEPS = 60  # inputs are stored as bytes, or they would not fit in memory
_ERRORS = 1e-3  # faithful text is not quite that


Text = tuple[Item, Grounder, Passage]


class Example(NamedTuple):
    inputs: Inputs
    cells: np.ndarray  # M × R × C likelihoods
    none: np.ndarray
    weights: np.ndarray


@lru_cache(maxsize=1)
def grounder_of(case: Case) -> Grounder:
    return Grounder(case.tables, case.context)


def read(items: Iterable[Item]) -> Iterator[Text]:
    for item in items:
        grounder = grounder_of(item.case)
        yield item, grounder, grounder.read(item.text[:_MAX_CHARACTERS], item.case.question)


def choose_vocabulary(texts: Sequence[Text]) -> list[str]:
    tables = defaultdict(set)
    for item, grounder, passage in texts:
        headers = (grounder.index.entries[header].shares for header in grounder.index.headers)
        for word in set(passage.words).union(*headers):
            tables[word].add(item.table)
    return ["", "<unknown>", *sorted(w for w, used in tables.items() if len(used) >= _MIN_TABLES)]


def examples_of(texts: Iterable[Text], vocabulary: list[str]) -> list[Example]:
    numbers = {word: at for at, word in enumerate(vocabulary)}
    return [
        _example(passage, chunk)
        for _, grounder, passage in texts
        for chunk in chunks(passage, passage.segment_start, numbers, grounder.whole)
    ]


def _example(passage: Passage, chunk: Chunk) -> Example:
    mentions = [passage.mentions[target] for target in chunk.targets]
    likelihood = likelihoods(mentions, chunk)
    weights = np.array([0.5 if each.kind is Kind.NAME else 1 for each in mentions], np.float32)
    small = (
        (a * _STEPS).round().clip(-127, 127).astype(np.int8) if a.dtype == np.float32 else a
        for a in chunk.inputs
    )
    cells = likelihood[:, :-1].reshape(chunk.fits.shape).astype(np.float16)
    return Example(Inputs(*small), cells, likelihood[:, -1], weights)


def train(
    examples: list[Example],
    vocabulary: list[str],
    epochs: int,
    start: dict[str, np.ndarray] | None = None,
    seed: int = 0,
) -> dict[str, np.ndarray]:
    """From scratch, or more gently from the weights `start`."""
    torch.manual_seed(seed)
    shuffler = random.Random(seed)
    weights = _initial_weights(examples[0].inputs, len(vocabulary))
    for name in weights if start else ():
        weights[name].data = torch.from_numpy(start[name]).float()
    optimizers = _optimizers(weights)
    rounds = [_batches(examples, shuffler) for _ in range(epochs)]
    steps, step, started = sum(map(len, rounds)), 0, time.process_time()
    for epoch, batches in enumerate(rounds):
        totals = Counter[str]()
        for batch in map(_collate, batches):
            step += 1
            rate = _LEARNING_RATE * (0.5 if start else 1) * min(step / 100, 1.02 - step / steps)
            loss = _loss(weights, batch)
            (loss / _BATCH_TARGETS).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1)
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = rate
                optimizer.step()
                optimizer.zero_grad()
            totals.update(loss=loss.item(), targets=batch.weights.sum().item())
        seconds = time.process_time() - started
        print(
            f"epoch {epoch + 1}: loss {totals['loss'] / totals['targets']:.3f}, {seconds:.0f} s",
            flush=True,
        )
    trained = {name: each.detach().numpy().astype(np.float16) for name, each in weights.items()}
    return trained | {"vocabulary": np.array(vocabulary)}


def _optimizers(weights: dict[str, torch.Tensor]) -> list[torch.optim.Optimizer]:
    """Muon for the hidden layers, where it reaches AdamW's loss in half the steps."""
    hidden = {n for n, w in weights.items() if w.ndim == 2 and min(w.shape) > 8}
    hidden -= {"words", "shapes"}
    matrices, others = (
        [w for n, w in weights.items() if (n in hidden) is side] for side in (True, False)
    )
    return [
        torch.optim.Muon(
            matrices, weight_decay=_DECAY, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=_DECAY, fused=True),
    ]


def _loss(weights: dict[str, torch.Tensor], batch: Example) -> torch.Tensor:
    """The likelihood of what was written, summed over every cell that it could be a copy of."""
    inputs = Inputs(*(a / _STEPS if a.dtype == torch.int8 else a for a in batch.inputs))
    # Other people's text has other words, so the linker must manage without any one of them.
    is_dropped = (
        (torch.rand(inputs.words.shape) < _LOST_WORDS) & (inputs.shapes == 0) & (inputs.words > 0)
    )
    words, shapes = torch.where(is_dropped, 1, inputs.words), inputs.shapes.clone()
    # And it must stay unsure where a label was put in words that no index knows.
    texts = torch.arange(len(words))[:, None].expand_as(inputs.anchors)
    is_worded = inputs.shapes[texts, inputs.anchors] < 4
    is_lost = (torch.rand(inputs.anchors.shape) < _LOST_LABELS) & is_worded
    words[texts[is_lost], inputs.anchors[is_lost]] = 1
    shapes[texts[is_lost], inputs.anchors[is_lost]] = 0
    is_hidden = torch.rand(words.shape) < _LOST_VECTORS
    is_hidden[texts[is_lost], inputs.anchors[is_lost]] = True
    inputs = inputs._replace(
        words=words,
        shapes=shapes,
        vectors=inputs.vectors * ~is_hidden[..., None],
        row_vectors=dropout(inputs.row_vectors, _DROPOUT),
        column_vectors=dropout(inputs.column_vectors, _DROPOUT),
        is_other=inputs.is_other & ~is_lost[:, None],
    )
    logits, _ = network.forward(torch, weights, inputs)
    likelihood = torch.cat([batch.cells.float().flatten(2), batch.none[..., None]], -1)
    likelihood = likelihood + _ERRORS * batch.none[..., None] + 1e-9
    return -((logits.softmax(-1) * likelihood).sum(-1).log() * batch.weights).sum()


def _batches(examples: list[Example], rng: random.Random) -> list[list[Example]]:
    """Examples of like size, so that little is padding."""

    def size(example: Example) -> tuple[int, ...]:
        _, rows, columns = example.cells.shape
        anchors = len(example.inputs.anchors)
        return round(3 * math.log(anchors)), round(2 * math.log(rows)), columns // 3

    batches: list[list[Example]] = [[]]
    targets = 0
    for example in sorted(rng.sample(examples, len(examples)), key=size):
        if targets >= _BATCH_TARGETS or len(batches[-1]) >= _BATCH_TEXTS:
            batches.append([])
            targets = 0
        batches[-1].append(example)
        targets += len(example.none)
    return rng.sample(batches, len(batches))


def _collate(batch: list[Example]) -> Example:
    return Example(
        Inputs(*map(_stack, zip(*(each.inputs for each in batch), strict=True))),
        *map(_stack, zip(*(each[1:] for each in batch), strict=True)),
    )


def _stack(arrays: Sequence[np.ndarray]) -> torch.Tensor:
    stacked = np.zeros((len(arrays), *np.max([a.shape for a in arrays], 0)), arrays[0].dtype)
    for at, array in enumerate(arrays):
        stacked[(at, *map(slice, array.shape))] = array
    return torch.from_numpy(stacked)


def _initial_weights(inputs: Inputs, words: int) -> dict[str, torch.Tensor]:
    heads = network.ROW_HEADS + network.COLUMN_HEADS + network.CELL_HEADS
    dimensions = inputs.vectors.shape[-1]
    layers = {
        **{f"conv{step}": (3 * _WIDTH, _WIDTH) for step in network.DILATIONS},
        "target": (5 * _WIDTH + inputs.target_features.shape[-1], _STATE),
        "anchor": (_WIDTH + inputs.anchor_features.shape[-1], _STATE),
        "barrier": (_WIDTH, 6),
        "crossed": (6, _PAIR),
        "pair": (inputs.pairs.shape[-1], _PAIR),
        **{f"{a}.{b}": (_STATE, _PAIR) for a in ("pair", "earlier") for b in ("target", "anchor")},
        "pair2": (_PAIR, 24),
        "heads": (24, heads),
        "found": (_STATE, 4),
        "state": (_STATE + 4 * heads, _STATE),
        "row": (network.ROW_HEADS * inputs.anchor_rows.shape[-1], _PLACE),
        "column": (network.COLUMN_HEADS * inputs.anchor_columns.shape[-1], _PLACE),
        "vectors": (dimensions, _WIDTH),
        "row.own": (inputs.rows.shape[-1] + dimensions, _PLACE),
        "column.own": (inputs.columns.shape[-1] + _WIDTH + 2 * dimensions, _PLACE),
        **{f"{a}.{b}": (_STATE, _PLACE) for a in ("row", "column") for b in ("state", "query")},
        **{f"{axis}.own2": (_PLACE, _PLACE) for axis in ("row", "column")},
        **{f"{axis}.out": (_PLACE, 1) for axis in ("row", "column")},
        **{f"{axis}.joint": (_PLACE, 4) for axis in ("row", "column")},
        "cell": (_STATE, network.CELL_HEADS + inputs.cells.shape[-1]),
        "none": (_STATE, 1),
    }
    weights = {
        "words": 0.1 * torch.randn(words, _WIDTH),
        "shapes": 0.1 * torch.randn(SHAPES, _WIDTH),
    }
    for name, (wide, narrow) in layers.items():
        gain = 4 if name in ("row", "column") else 1
        weights[name] = gain * torch.randn(wide, narrow) / math.sqrt(wide)
        weights[f"{name}.bias"] = torch.zeros(narrow)
    return {name: weight.requires_grad_() for name, weight in weights.items()}
