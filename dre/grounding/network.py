"""The linker: a pointer network from a value's surroundings to the cell that it was meant to be.

Convolutions read the words. Each target then attends to the mentions near it, and each head
carries their rows or columns, or the ones next to those, over to the target. It is written once
for NumPy, which runs it, and torch, which trains it.
"""

from collections.abc import Mapping
from typing import Any

from dre.grounding.evidence import Inputs

DILATIONS = (1, 2, 4, 8)
ROW_HEADS, COLUMN_HEADS, CELL_HEADS = 8, 8, 3
IMPOSSIBLE = -1e4


def forward(xp: Any, weights: Mapping[str, Any], inputs: Inputs) -> tuple[Any, Any]:
    """Logits for each cell and then for "not a cell", and each target's hidden state.

    `xp` is numpy or torch. Every input has a leading axis for the batch.
    """

    def dense(name: str, *parts: Any) -> Any:
        joined = parts[0] if len(parts) == 1 else xp.concatenate(parts, -1)
        flat = joined.reshape(-1, joined.shape[-1]) @ weights[name] + weights[f"{name}.bias"]
        return flat.reshape(*joined.shape[:-1], -1)

    def relu(values: Any) -> Any:
        return values.clip(min=0)

    size, count = inputs.targets.shape
    batch = xp.arange(size)[:, None]
    text = weights["words"][inputs.words] + weights["shapes"][inputs.shapes]
    text = text + dense("vectors", inputs.vectors)
    for step in DILATIONS:
        text = text + relu(
            dense(f"conv{step}", xp.roll(text, step, 1), text, xp.roll(text, -step, 1))
        )
    ends = text.cumsum(1)[batch[..., None, None], inputs.spans]
    lengths = (inputs.spans[..., 1:] - inputs.spans[..., :1]).clip(min=1)
    means = ((ends[..., 1, :] - ends[..., 0, :]) * _like(xp, 1 / lengths)).reshape(size, count, -1)
    target = relu(dense("target", text[batch, inputs.targets], means, inputs.target_features))
    anchor = relu(dense("anchor", text[batch, inputs.anchors], inputs.anchor_features))

    barriers = xp.exp(dense("barrier", text).clip(max=4) - 3).cumsum(1)
    crossed = barriers[batch, inputs.targets][:, :, None] - barriers[batch, inputs.anchors][:, None]
    pair = dense("pair", inputs.pairs) + dense("crossed", xp.exp(-abs(crossed)))
    pair = pair + dense("pair.target", target)[:, :, None] + dense("pair.anchor", anchor)[:, None]
    earlier = dense("earlier.target", target)[:, :, None] + dense("earlier.anchor", anchor)[:, None]
    pair = relu(dense("pair2", relu(pair + inputs.pairs[..., :1] * earlier)))
    attention = (xp.exp(dense("heads", pair).clip(max=20)) * inputs.is_other[..., None]).swapaxes(
        2, 3
    )
    attention = attention / (1 + attention.sum(-1)[..., None])

    def carry(heads: slice, evidence: Any) -> Any:
        """B × M × places × (heads · relations), from the anchors' B × A × places × relations."""
        chosen = attention[:, :, heads]
        _, anchors, places, relations = evidence.shape
        pooled = chosen.reshape(size, -1, anchors) @ evidence.reshape(size, anchors, -1)
        pooled = pooled.reshape(size, count, -1, places, relations).swapaxes(2, 3)
        return pooled.reshape(size, count, places, -1)

    found = attention.reshape(size, -1, anchor.shape[1]) @ dense("found", anchor)
    state = relu(dense("state", target, found.reshape(size, count, -1)))

    def score(name: str, carried: Any, *features: Any) -> Any:
        own = relu(dense(f"{name}.own", *features))
        hidden = dense(name, carried) + dense(f"{name}.own2", own)[:, None]
        hidden = relu(hidden + dense(f"{name}.state", state)[:, :, None])
        topic = dense(f"{name}.query", state) @ own.swapaxes(1, 2) / 4
        return dense(f"{name}.out", hidden)[..., 0] + topic, dense(f"{name}.joint", hidden)

    headers = weights["words"][inputs.headers].mean(2)
    rows = carry(slice(ROW_HEADS), inputs.anchor_rows)
    columns = carry(slice(ROW_HEADS, -CELL_HEADS), inputs.anchor_columns)
    rows, row_parts = score("row", rows, inputs.rows, inputs.row_vectors)
    columns, column_parts = score("column", columns, inputs.columns, headers, inputs.column_vectors)

    gates = dense("cell", state)
    repeated = (attention[:, :, -CELL_HEADS:] * 4 * gates[..., :CELL_HEADS, None]).sum(2)
    kinds = inputs.cells.reshape(size, -1, inputs.cells.shape[-1]).swapaxes(1, 2)
    cells = rows[..., None] + columns[:, :, None] + row_parts @ column_parts.swapaxes(2, 3) / 4
    cells = cells.reshape(size, count, -1)
    cells = cells + gates[..., CELL_HEADS:] @ kinds
    cells = cells + repeated @ inputs.anchor_cells.reshape(size, anchor.shape[1], -1)
    cells = xp.where(inputs.is_cell.reshape(size, 1, -1), cells, IMPOSSIBLE)
    return xp.concatenate([cells, dense("none", state)], -1), state


def _like(xp: Any, values: Any) -> Any:
    return xp.asarray(values, dtype=xp.float32)
