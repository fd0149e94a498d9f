"""The errors that change a cited value: from another row, another column, or a slip of a digit."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from dre.grounding.index import Entry
from dre.tables.duplicates import plain
from dre.text.numbers import is_year, read_number
from training.data.evidence import claim_of, write_checks
from training.data.examples import Pair
from training.data.synthetic.sites import Anchor, Sites

_NEIGHBOURS = 6
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


def mix_up_rows(sites: Sites, rng: random.Random) -> Iterator[Pair]:
    for anchor in _shuffled(sites.anchors, rng):
        own, column = anchor.citation.row, anchor.citation.column
        others = sites.table_rows(own) - anchor.rivals - {own}
        # Real slips mostly land on a neighbour.
        near = sorted(others, key=lambda row: (abs(row - own), row))[:_NEIGHBOURS]
        for row in rng.sample(near, len(near)):
            if _are_alike(sites.index.entry_at(row, column), sites.index.entry_at(own, column)):
                yield from _taken_from(sites, anchor, row, column)


def mix_up_columns(sites: Sites, rng: random.Random) -> Iterator[Pair]:
    for anchor in _shuffled(sites.anchors, rng):
        row = anchor.citation.row
        columns = sites.index.columns_of(sites.index.table_of(row)) if anchor.names_column else ()
        for column in rng.sample(columns, len(columns)):
            if _could_be_confused(sites, row, anchor.citation.column, column):
                yield from _taken_from(sites, anchor, row, column)


def near_miss(sites: Sites, rng: random.Random) -> Iterator[Pair]:
    for anchor in _shuffled(sites.anchors, rng):
        said = anchor.citation.said
        slips = _slips(said) if _NUMBER.fullmatch(said) else []
        for wrong in rng.sample(slips, len(slips)):
            if 1 not in sites.grounder.matcher.number(read_number(wrong)).matches.values():
                yield from _replaced(sites, anchor, wrong, {})


def _shuffled(anchors: list[Anchor], rng: random.Random) -> list[Anchor]:
    return rng.sample(anchors, len(anchors))


def _slips(number: str) -> list[str]:
    """The first digit and the closing zeros stay: a changed one would show without the table."""
    digits = [at for at, each in enumerate(number.rstrip("0,.")) if each.isdigit()]
    significant = [at for at in digits if number[: at + 1].strip("0,.")]
    is_date = is_year(read_number(number))
    places = significant[-1:] if is_date else significant[1:]
    if len(significant) < 2 or (is_date and number[-1] == "0"):
        return []
    slips = [number[:at] + digit + number[at + 1 :] for at in places for digit in "0123456789"]
    slips += [
        number[:at] + number[at + 1] + number[at] + number[at + 2 :]
        for at in places
        if at + 1 in places
    ]
    return [slip for slip in slips if slip != number and slip[significant[-1]] != "0"]


def _are_alike(first: Entry, second: Entry) -> bool:
    if not first.tokens or "\n" in first.text or "\\n" in first.text:
        return False
    kinds = {(e.number is None, any(map(str.isdigit, e.text))) for e in (first, second)}
    return len(kinds) == 1


def _could_be_confused(sites: Sites, row: int, cited: int, column: int) -> bool:
    """Whether the other column's value would look at home under the cited one."""
    names = [sites.index.column_name(each).casefold() for each in (column, cited)]
    truth, other = sites.cell(row, cited), sites.cell(row, column)
    if names[0] == names[1]:
        return False
    if any(map(str.isdigit, truth)):
        shapes = {re.sub(r"\d+", "9", each) for each in (truth, other)}
        return len(shapes) == 1 and abs(len(truth) - len(other)) <= 1
    shapes = {re.sub(r"[^\W\d_]+(?: [^\W\d_]+)*", "a", each) for each in (truth, other)}
    is_shared = cited in sites.index.entry_at(row, column).columns
    return len(shapes) == 1 and (is_shared or bool({*names[0].split()} & {*names[1].split()}))


def _taken_from(sites: Sites, anchor: Anchor, row: int, column: int) -> Iterator[Pair]:
    # If the segment cites the other cell too, the two trade places; else one would stand twice.
    truth = sites.cell(anchor.citation.row, anchor.citation.column)
    traded = {other: other.style(truth) for other in _citing(sites, row, column)}
    yield from _replaced(sites, anchor, anchor.style(sites.cell(row, column)), traded)


def _citing(sites: Sites, row: int, column: int) -> list[Anchor]:
    return [a for a in sites.anchors if (a.citation.row, a.citation.column) == (row, column)]


def _replaced(
    sites: Sites, anchor: Anchor, wrong: str, traded: dict[Anchor, str]
) -> Iterator[Pair]:
    cited = anchor.citation
    edits = dict.fromkeys(_citing(sites, cited.row, cited.column), wrong) | traded
    is_unseen = all(map(sites.is_only_cited, (cited.said, wrong)))
    if not is_unseen or not all(_is_wrong(sites, each, said) for each, said in edits.items()):
        return
    segment, order = sites.segment, sorted(edits, key=lambda each: -each.citation.start)
    for each in order:
        segment = segment[: each.citation.start] + edits[each] + segment[each.citation.end :]
    first = order[-1].citation
    claim = claim_of(first.subject, edits[order[-1]])
    checks = [*sites.checks(first.start), sites.check(claim, "mismatch", first.row, first.column)]
    clean, reason = sites.example("clean", sites.checks()), write_checks(sites.case, checks)
    yield replace(clean, segment=segment, judgment="incorrect_citation", reason=reason), clean


def _is_wrong(sites: Sites, anchor: Anchor, said: str) -> bool:
    """Whether no fair reader could take it for the cell; or, with no column named, for any."""
    index, row = sites.index, anchor.citation.row
    columns = (
        [anchor.citation.column] if anchor.names_column else index.columns_of(index.table_of(row))
    )
    fits = {at for mention in sites.grounder.read(said).mentions for at in mention.matches}
    for entry in (index.entry_at(row, column) for column in columns):
        ours, theirs = plain(said), plain(entry.text)
        is_part = not entry.number and theirs and (ours in theirs or theirs in ours)
        is_rounded = entry.number and any(index.entries[at] is entry for at in fits)
        if ours == theirs or is_part or is_rounded:
            return False
    return bool(plain(said))
