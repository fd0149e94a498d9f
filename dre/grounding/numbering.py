"""Which row "row 4" or the fourth item of a list means, learned from the ones before it."""

from dre.grounding.index import Index
from dre.grounding.mentions import Kind, Mention

# A response may count from 0, from 1, or from the header. The last chance is "no row at all".
_OFFSETS = (0, 1, 2)
_ROW_PRIOR = (0.3, 0.5, 0.1, 0.1)
_ITEM_PRIOR = (0.01, 0.14, 0.0, 0.85)
_SWITCH = 0.03  # the chance that the counting changes
_MAX_WITNESSES = 6


def number_rows(text: str, mentions: list[Mention], index: Index) -> None:
    """Set the `rows` of each row number, by a hidden Markov model of how the text counts."""
    rows = index.rows_of(len(index.tables) - 1)
    beliefs = {False: list(_ROW_PRIOR), True: list(_ITEM_PRIOR)}
    for at, mention in enumerate(mentions):
        if mention.kind is not Kind.ROW:
            continue
        number = int(mention.key)
        line = text[max(0, mention.start - 12) : mention.start].rpartition("\n")[2]
        is_item = not line.strip(' \t>*#"-') and text[mention.start].isdigit()
        prior = _ITEM_PRIOR if is_item else _ROW_PRIOR
        switch = 1 if is_item and number == 1 else _SWITCH
        belief = [
            (1 - switch) * b + switch * p for b, p in zip(beliefs[is_item], prior, strict=True)
        ]
        meant = [rows.start + number - offset for offset in _OFFSETS]
        mention.rows = {row: b for row, b in zip(meant, belief, strict=False) if row in rows}
        for witness in mentions[at + 1 : at + 1 + _MAX_WITNESSES]:
            if witness.kind is Kind.ROW or text.find("\n", mention.end, witness.start) >= 0:
                break
            cells = sum(len(index.entries[entry].rows) for entry in witness.matches)
            if witness.is_value and cells:
                for offset, row in enumerate(meant):
                    fits = row in rows and not witness.matches.keys().isdisjoint(index.grid[row])
                    belief[offset] *= 0.2 + 0.8 * fits * max(1, min(len(rows) / cells, 8))
        beliefs[is_item] = [b / sum(belief) for b in belief]
