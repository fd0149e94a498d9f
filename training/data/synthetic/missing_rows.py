"""The errors that take a row away. A pair has the same text, and differs only in the table."""

import random
import re
from collections.abc import Iterator

from dre.judges import Case
from training.data.citations import Passage
from training.data.evidence import Check, claim_at
from training.data.examples import Pair
from training.data.synthetic.sites import RowList, Sites

_MARKER = re.compile(r"(?im)^([\s*•(-]*(?:row |index )?)(\d{1,6})(?=\**[.):]\**\s)")
_MAX_TRIES = 4  # each reads the response again


def remove_row(sites: Sites, rng: random.Random) -> Iterator[Pair]:
    """The table loses a row that the segment cites; in the clean example, one that it does not."""
    earlier = sites.rows_named(outside=(0, len(sites.segment)))
    firsts = {
        anchor.citation.row: anchor.citation
        for anchor in reversed(sites.anchors)
        if anchor.citation.row not in earlier and len(anchor.rivals) == 1
        if sites.is_only_cited(anchor.citation.said)  # to restate the question is no error
    }
    if not firsts or sites.lists:
        return
    cited = rng.choice(list(firsts.values()))
    if not (spare := sorted(sites.table_rows(cited.row) - sites.rows_named())):
        return
    clean = _reread(sites, rng.choice(spare), sites.segment)
    if clean.findings or len(clean.citations) != len(sites.citations):
        return
    faulty = _reread(sites, cited.row, sites.segment)
    first = next(each for each in sites.citations if each.row == cited.row and not each.is_subject)
    start = min(each.start for each in sites.citations if each.row == cited.row)
    absent = Check(first.claim, "mismatch")
    yield (
        faulty.example("incorrect_citation", [*faulty.checks(start), absent]),
        clean.example("clean", clean.checks()),
    )


def remove_listed_row(sites: Sites, rng: random.Random) -> Iterator[Pair]:
    """A list loses an item. The clean one's table loses that row too, so its list is whole."""
    choices = [(each, at) for each in sites.lists for at in range(len(each.items))]
    for listed, at in rng.sample(choices, min(len(choices), _MAX_TRIES)):
        item = listed.items[at]
        segment = _without_item(sites.segment, listed, at)
        if segment is None or item.row in sites.rows_named(outside=(item.start, item.end)):
            continue
        faulty, clean = _reread(sites, None, segment), _reread(sites, item.row, segment)
        # Only a list that sets out to be whole can omit a row, and the judge is strict about that.
        place = sites.index.place(item.row, listed.column)
        missed = [(f.kind, f.table, {row for row, _ in f.cells}) for f in faulty.findings]
        if missed != [("omitted_information", place.table, {place.row})] or clean.findings:
            continue
        start, end = (
            n - len(sites.before) for n in (faulty.findings[0].start, faulty.findings[0].end)
        )
        missing = sites.check(
            claim_at(segment, max(start, 0), end), "missing", item.row, listed.column
        )
        if checks := clean.checks():
            yield (
                faulty.example("omitted_information", [*faulty.checks(), missing]),
                clean.example("clean", checks),
            )


def renumbered(text: str) -> str:
    """The lines' numbers in order from the first one's, so that no gap shows."""
    numbers = [int(marker[2]) for marker in _MARKER.finditer(text)]
    if not numbers or numbers[0] > 1:  # then they are cells or true positions, not a count
        return text
    following = iter(range(numbers[0], numbers[0] + len(numbers)))
    return _MARKER.sub(lambda marker: f"{marker[1]}{next(following)}", text)


def _without_item(segment: str, listed: RowList, at: int) -> str | None:
    items = listed.items
    if listed.is_inline:
        # The last two are joined by "and", which must stay.
        is_before_last_two = at + 2 < len(items)
        return (
            segment[: items[at].start] + segment[items[at + 1].start :]
            if is_before_last_two
            else None
        )
    if at + 1 < len(items):
        cut = items[at].start, items[at + 1].start
    elif segment[items[-2].end : items[-1].start].strip():
        return None  # items of several lines, and no telling where the last one ends
    else:
        cut = items[-2].end, items[-1].end
    start, end = items[0].start, items[-1].end
    body = segment[start : cut[0]] + segment[cut[1] : end]
    if at == 0 and (first := _MARKER.match(segment[start:end])):
        body = _MARKER.sub(lambda marker: marker[1] + first[2], body, count=1)
    return segment[:start] + renumbered(body) + segment[end:]


def _reread(sites: Sites, lost_row: int | None, segment: str) -> Passage:
    case = sites.case
    if lost_row is not None:
        tables, number = list(case.tables), sites.index.table_of(lost_row)
        rows, at = tables[number].rows, lost_row - sites.index.first_rows[number]
        tables[number] = tables[number].model_copy(update={"rows": rows[:at] + rows[at + 1 :]})
        case = Case.from_tables(tables, case.question, case.context, history=case.history)
    return Passage(case, sites.before, segment, sites.last)
