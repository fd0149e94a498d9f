"""Incomplete lists and walks: the rows that a text goes through, against those that it should."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import or_

from dre.grounding.links import Link
from dre.grounding.mentions import Kind, Mention
from dre.judges.cells.blocks import Block, VisitedRows, find_blocks, listed_columns
from dre.judges.cells.candidates import Candidate, Features, flags
from dre.judges.cells.conditions import Condition, Explainer
from dre.judges.cells.cues import cues_in
from dre.judges.cells.notes import shown
from dre.judges.cells.reading import Reading
from dre.judges.cells.sheet import Rows, Sheet, as_rows, members, sheet_of

# The log-odds that a list is of this kind, before its rows are seen, and the gain for stating it.
_PRIORS = {
    "all": (0, 1),
    "value": (-1, 1),
    "range": (-2.5, 0),
    "shared": (-2.5, 2),
    "section": (-1.5, 1.2),
    "among": (-4, 1.5),
    "other": (-3.5, 2),
    "threshold": (-3, 1.8),
    "sign": (-2.5, 1.5),
    "ratio": (-2.5, 1.5),
    "top": (-3.5, 1.5),
    "comparison": (-3, 1.3),
}
# After a list, these say that it goes on, or that the search is over.
_GOES_ON = re.compile(
    r"[\s*(-]{0,8}(?:etc\b|\.\.\.|…|and so on|ah\b|found it|t?here it is)", re.IGNORECASE
)
_MAX_CELLS = 5  # named in one finding
_LEAD_IN = 240  # characters


def check_lists(reading: Reading) -> Iterator[Candidate]:
    for listing in listings(reading):
        yield from listing.gaps()


def listings(reading: Reading) -> Iterator["Listing"]:
    """Each stretch of the segment that goes through some rows."""
    rows = VisitedRows(reading)
    seen: set[tuple[int, Rows]] = set()
    for block in find_blocks(reading):
        for column, links in listed_columns(block, reading):
            table = reading.passage.index.table_of(links[0].cell[0] if links[0].cell else 0)
            if sheet := sheet_of(reading.passage.index, table):
                order = rows.visited(links, sheet)
                if (key := (table, as_rows(order))) not in seen:
                    seen.add(key)
                    yield Listing(reading, block, sheet, column, links, order, rows)


@dataclass
class Listing:
    reading: Reading
    block: Block
    sheet: Sheet
    column: int
    links: list[Link]
    order: list[int]
    rows: VisitedRows

    @cached_property
    def listed(self) -> Rows:
        return as_rows(self.order)

    @cached_property
    def said(self) -> list[Mention]:
        """What is said of the list, in its heading, its lead-in, and around its values."""
        reading, block = self.reading, self.block
        start, end = block.lead_in
        said = reading.mentions_in(max(start, end - _LEAD_IN), end)
        line = reading.passage.lines[reading.passage.line_of[self.links[0].number]]
        if line.heading >= 0:
            said += reading.mentions_in(*reading.passage.lines[line.heading][:2])
        own = {id(link.mention) for link in self.links}
        own |= {id(link.mention) for link in self._quoted if link.mention.number}
        if block.form in ("sentence", "answer"):
            return said + [
                m for m in reading.mentions_in(block.start, block.end) if id(m) not in own
            ]
        first = reading.mentions_in(block.start, self.links[0].mention.start)
        return said + (first[:12] if block.form != "items" else [])

    @cached_property
    def _quoted(self) -> list[Link]:
        """The block's copies of the listed rows' cells."""
        rows = {self.sheet.first_row + row for row in self.order}
        return [e for e in self.block.links if e.cell and e.cell[0] in rows and e.confidence > 0.6]

    @cached_property
    def _cited(self) -> list[int]:
        """The columns that are quoted for most of the rows."""
        cited = Counter(
            link.cell[1] - self.sheet.first_column for link in self._quoted if link.cell
        )
        return [column for column, count in cited.items() if 2 * count >= len(self.order)]

    @cached_property
    def conditions(self) -> list[tuple[float, Condition]]:
        """Each that the listed rows meet, with its weight, the best first."""
        scope = [*self.reading.asked, *self.said][:50]
        found = Explainer(
            self.sheet, self.reading.passage, self.listed, scope, self._cited
        ).conditions()
        if "universal" in self._cues:
            found = (each._replace(naming=1) if each.kind == "all" else each for each in found)
        return sorted(((self._weight(each), each) for each in found), reverse=True)

    @cached_property
    def _cues(self) -> frozenset[str]:
        """Of the question and the lead-in."""
        start, end = self.block.lead_in
        lead_in = self.reading.passage.text[max(start, end - _LEAD_IN) : end]
        return self.reading.asked_cues | cues_in(lead_in)

    @property
    def _direction(self) -> int:
        """Whether they speak of more, or of less."""
        return ("up" in self._cues) - ("down" in self._cues)

    def gaps(self) -> Iterator[Candidate]:
        if not self.order or self.listed & self.sheet.body == self.sheet.body:
            return
        if _GOES_ON.match(self.reading.passage.text, self.block.end):
            return
        touched = self.listed | self._named_rows(self.block.start, self.block.end)
        short = [e for e in self.conditions if e[1].rows & ~touched and self._may_be_whole(e[1])]
        whole = (e for e in self.conditions if not e[1].rows & ~touched and e[1].kind != "range")
        best_whole = next(whole, (-9.0, Condition("none", 0, 0)))
        gaps = set()
        for weight, condition in short[:2]:
            missing = condition.rows & ~touched
            if weight > max(best_whole[0] - 1.5, short[0][0] - 2, -0.5) and missing not in gaps:
                gaps.add(missing)
                features = self.features | self._gap_features(condition, missing)
                features |= {"weight": weight, "weight.whole": best_whole[0], "rank": len(gaps)}
                features |= {
                    "weight.margin": weight - best_whole[0],
                    "weight.behind": short[0][0] - weight,
                }
                features |= {f"whole.{best_whole[1].kind}": 1, "whole.naming": best_whole[1].naming}
                features["whole.is_asked"] = self._asked_for.get(best_whole[1].rows, 0)
                features["whole.is_joined"] = best_whole[1].is_joined
                features["whole.direction"] = best_whole[1].direction * self._direction
                features["agreeing"] = sum(each.rows & ~touched == missing for _, each in short)
                yield self._candidate(missing, features)

    def _may_be_whole(self, condition: Condition) -> bool:
        """A few statements in prose are no list, unless one is asked for or announced."""
        if self.block.form in ("items", "table") or len(self.order) > 3:
            return True
        is_asked = self.reading.prompt.question.strip()
        cues = cues_in(self.reading.passage.text[self.block.start : self.block.end][:_LEAD_IN])
        is_stated = condition.kind in ("value", "threshold", "shared") and condition.naming >= 1
        return bool(is_asked or is_stated or {"universal", "only", "walk"} & (cues | self._cues))

    def _weight(self, condition: Condition) -> float:
        """How much better a condition explains the listed rows than chance does."""
        count, size = len(self.order), condition.rows.bit_count()
        height = (self.sheet.body | self.listed).bit_count()
        base, gain = _PRIORS[condition.kind]
        fit = _log_choose(height, count) - _log_choose(size, count)
        base -= 1.5 * condition.is_joined
        return base + gain * condition.naming + fit + 0.7 * condition.direction * self._direction

    def _named_rows(self, start: int, end: int) -> Rows:
        """The rows that a stretch of text names beyond doubt."""
        first, last = map(self.reading.passage.first_from, (start, end))
        return reduce(or_, self.rows.named(self.sheet)[first:last], 0)

    @cached_property
    def _around(self) -> tuple[Rows, Rows, Rows]:
        passage, block = self.reading.passage, self.block
        return (
            self._named_rows(0, passage.answer_start),
            self._named_rows(max(passage.answer_start, block.start - 1000), block.start),
            self._named_rows(block.end, block.end + 1000),
        )

    @cached_property
    def features(self) -> Features:
        reading, block, links = self.reading, self.block, self.links
        text, (lead_start, lead_end) = reading.passage.text, block.lead_in
        opening = text[max(lead_start, lead_end - _LEAD_IN) : lead_end] if block.items != 1 else ""
        opening += text[block.start : min(links[0].mention.start, block.start + _LEAD_IN)]
        steps = [b - a for a, b in pairwise(self.order)]
        gaps = [b.mention.position - a.mention.position for a, b in pairwise(links)]
        closing = text[links[-1].mention.end : block.end + 24][-80:]
        inside = text[links[0].mention.start : block.end][:600]
        return {
            f"form.{block.form}": 1,
            "listed": len(self.order),
            "height": self.sheet.body.bit_count(),
            "items_over": block.items - len(self.order) if block.items > 1 else 0,
            "repeats": len(links) - len(self.order),
            "is_key": self.column
            in self.sheet.index.key_columns[self.sheet.index.table_of(self.sheet.first_row)],
            "is_numbers": links[0].mention.kind is Kind.NUMBER,
            "sureness": min(map(self.rows.sureness, links)),
            "confidence": min(link.confidence for link in links),
            "unlinked": sum(link.cell is None for link in block.links) / len(self.order),
            "forward": sum(step > 0 for step in steps) / (len(steps) or 1),
            "consecutive": sum(abs(step) == 1 for step in steps) / (len(steps) or 1),
            "is_sorted": len(steps) > 1 and any(map(self._is_sorted, self.sheet.measures.values())),
            "spacing": sum(gaps) / (len(gaps) or 1),
            "unevenness": max(gaps, default=0) - min(gaps, default=0),
            "asked_share": sum(link.mention.key in reading.asked_keys for link in links)
            / len(links),
            "starts_at_top": self.order[0] == 0,
            "ends_at_bottom": self.order[-1] == self.sheet.height - 1,
            "is_unfinished": block.end >= len(text.rstrip()) and text[-1:].isalnum(),
            "text_after": min(len(text) - block.end, 500) + 500 * (not reading.is_last),
            "text_before": block.start
            - reading.passage.answer_start
            + max(reading.passage.shift, 0),
            "asked.columns": len(self._asked_columns),
            "asked.values": sum(mention.is_value for mention in self.reading.asked),
            "quoted": len(self._cited),
            "has_colon": ":" in opening[-30:] or "：" in opening[-30:],
            **flags("asked", reading.asked_cues),
            **flags("opening", cues_in(opening)),
            **flags(
                "inside", cues_in(inside) & {"ellipsis", "comparison", "walk", "only", "arithmetic"}
            ),
            **flags("closing", cues_in(closing) & {"ellipsis", "other", "negation", "only"}),
        }

    @cached_property
    def _asked_for(self) -> dict[Rows, float]:
        asked = Explainer(self.sheet, self.reading.passage, self.listed, self.reading.asked[:25])
        found: dict[Rows, float] = {}
        for each in asked.conditions():
            found[each.rows] = max(found.get(each.rows, 0), each.naming)
        return found

    @cached_property
    def _asked_columns(self) -> dict[int, float]:
        """Those that the question names, but for the list's own."""
        named = self.sheet.named_columns(self.reading.asked)
        return {c: n for c, n in named.items() if c != self.column - self.sheet.first_column}

    @cached_property
    def _kinds(self) -> list[tuple[tuple[int, ...], set[int]]]:
        """The categories in which the listed rows are alike, with their values there."""
        held = ((each, {each[row] for row in self.order}) for each in self.sheet.categories)
        return [(each, kinds) for each, kinds in held if len(kinds) < max(len(self.order), 2)]

    def _spread(self, missing: Rows) -> float:
        """In how many of the quoted columns the missing rows lie among the listed ones."""
        columns = [self.sheet.measures[c] for c in self._cited if c in self.sheet.measures]
        ranges = [(column, [column[row] for row in self.order]) for column in columns]
        inside = [min(v) <= c[row] <= max(v) for c, v in ranges for row in members(missing)]
        return sum(inside) / len(inside) if inside else -1

    def _is_sorted(self, column: list[float]) -> bool:
        values = [column[row] for row in self.order]
        return len(set(values)) > 2 and sorted(values) in (values, values[::-1])

    def _gap_features(self, condition: Condition, missing: Rows) -> Features:
        sheet, count, size = self.sheet, missing.bit_count(), condition.rows.bit_count()
        asked, before, after = self._around
        counts = Counter(
            m.key for m in (*self.said, *self.reading.asked) if m.is_value and m.number
        )
        column = sheet.columns[min(self.column - sheet.first_column, len(sheet.columns) - 1)]
        held = {column[row] for row in self.order}
        inner = (2 << max(self.order)) - (1 << min(self.order))
        return {
            f"condition.{condition.kind}": 1,
            "naming": condition.naming,
            "direction": condition.direction * self._direction,
            "is_asked": self._asked_for.get(condition.rows, 0),
            "is_joined": condition.is_joined,
            "unused": max(
                (n for c, n in self._asked_columns.items() if c != condition.column), default=0
            ),
            "is_quoted": condition.column in self._cited,
            "missing.odd": max(
                sum(each[row] not in kinds for each, kinds in self._kinds)
                for row in members(missing)
            ),
            "missing.spread": self._spread(missing),
            "missing": count,
            "missing.share": count / size,
            "missing.inner": (missing & inner).bit_count() / count,
            "missing.alike": sum(column[row] in held for row in members(missing)) / count,
            "missing.blank": all(
                not sheet.index.entries[column[r]].tokens for r in members(missing)
            ),
            "missing.asked": (missing & asked).bit_count() / count,
            "missing.before": (missing & before).bit_count() / count,
            "missing.after": (missing & after).bit_count() / count,
            "others_after": (after & ~condition.rows).bit_count(),
            "counts.listed": str(len(self.order)) in counts,
            "counts.expected": str(size) in counts,
            "condition.share": size / sheet.height,
        }

    def _candidate(self, missing: Rows, features: Features) -> Candidate:
        sheet, block = self.sheet, self.block
        rows = [sheet.first_row + row for row in members(missing)]
        start, end = self.links[0].mention.start, self.links[-1].mention.end
        if block.form not in ("whole", "paragraph"):
            start, end = (
                block.start,
                block.start + len(self.reading.passage.text[block.start : block.end].rstrip()),
            )
        cells = [(row, self.column) for row in rows[:_MAX_CELLS]]
        return Candidate(
            start, end, "missing_row", cells, partial(_note, sheet, rows, self.column), features
        )


def _note(sheet: Sheet, rows: list[int], column: int) -> str:
    index, names = sheet.index, []
    for row in rows[:_MAX_CELLS]:
        name, value = shown(index.row_name(row)), shown(index.entry_at(row, column).text)
        names.append(name if value in name else f"{name} ({value})")
    more = f" and {len(rows) - _MAX_CELLS} more" if len(rows) > _MAX_CELLS else ""
    return f"The list leaves out {'; '.join(names)}{more}"


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
