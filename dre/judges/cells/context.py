"""The features of a value that come from its sentence and from the links around it."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dre.grounding.derivation import size_of
from dre.grounding.links import Cell, Link
from dre.grounding.mentions import Kind
from dre.grounding.view import MAX_ROWS
from dre.judges.cells.candidates import Features, flags
from dre.judges.cells.cues import cues_of
from dre.judges.cells.reading import Reading
from dre.text.numbers import is_year

_RANGE_ENDS = [["<number>", joint] for joint in ("to", "-", "through")]
_MAX_PHRASE = 8  # mentions
_OPERATORS = frozenset("+-/×=≈<>→x")


class _Places(NamedTuple):
    """Where a mention's cells are, and the columns whose label it is."""

    rows: set[int]
    columns: set[int]
    labels: set[int]


class Context:
    """What the other links of the passage say about one."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._known: dict[int, _Places] = {}
        self._sentences = reading.passage.sentence_of.tolist()
        self._keys = [mention.key for mention in reading.passage.mentions]
        self._lines = reading.passage.line_of.tolist()

    @cached_property
    def cited(self) -> Counter[Cell]:
        cited = Counter[Cell]()
        for link in self.reading.grounding.links:
            if link.cell and link.confidence > 0.5:
                cited[link.cell] += 1
        return cited

    @cached_property
    def _uses(self) -> dict[int, tuple[int, float]]:
        """For each link: how often its value came before, and the best support that it had."""
        seen: dict[str, tuple[int, float]] = {}
        uses = {}
        links = {link.number: link for link in self.reading.grounding.links}
        for number, mention in enumerate(self.reading.passage.mentions):
            count, support = uses[number] = seen.get(mention.key, (0, 0.0))
            link = links.get(number)
            seen[mention.key] = count + 1, max(support, link.support if link else 0)
        return uses

    @cached_property
    def _mean_support(self) -> float:
        links = self.reading.grounding.links
        return (sum(link.support for link in links) + 0.5) / (len(links) + 1)

    def cites(self, link: Link, cell: Cell) -> float:
        return max(
            (each.confidence for each in self.reading.neighbours(link) if each.cell == cell),
            default=0,
        )

    def loops(self, link: Link) -> bool:
        """Whether the text is stuck on a phrase. That is judged where it first stands."""
        keys, at = self._keys, link.number
        return any(
            keys[at - step] == keys[at]
            and keys[start : start + step] * 3 == keys[start : start + 3 * step]
            for step in range(2, min(at, _MAX_PHRASE) + 1)
            for start in (at - step, max(at - 3 * step + 1, 0))
        )

    def rests_on_row_number(self, link: Link) -> bool:
        """Whether only "row 6" speaks against a name, before the text has shown how it counts."""
        first = self._first_row_number
        return first is not None and 0 < link.mention.position - first < 6

    @cached_property
    def _first_row_number(self) -> int | None:
        numbers = (each for each in self.reading.passage.mentions if each.kind is Kind.ROW)
        return next((each.position for each in numbers), None)

    def witnesses(self, link: Link, rival: Cell) -> Features:
        """Whether the mentions around a value name its own row and column, or the rival's."""
        passage = self.reading.passage
        index, sentence = passage.index, self._sentences[link.number]
        own = self._places(link.number)
        features = Counter[str]()
        for number in range(max(link.number - 10, 0), min(link.number + 7, len(passage.mentions))):
            rows, columns, labels = self._places(number)
            scope = "near" if self._sentences[number] != sentence else "here"
            if number == link.number or (scope == "near" and number > link.number):
                continue
            if labels:
                features[f"{scope}.own_label"] += not labels.isdisjoint(own.columns)
                features[f"{scope}.rival_label"] += rival[1] in labels
            if 0 < len(rows) <= max(3, index.height // 3) and columns != own.columns:
                is_own = not rows.isdisjoint(own.rows)
                features[f"{scope}.own_row"] += is_own
                features[f"{scope}.rival_row"] += not is_own and rival[0] in rows
                features[f"{scope}.other_row"] += not is_own and rival[0] not in rows
                if scope == "here" and number < link.number:
                    features["subject.is_own"] = is_own
            elif scope == "here" and rows and columns == own.columns:
                features["here.siblings"] += 1
        for number in range(min(len(self.reading.asked), 20)):
            rows, _, labels = self._places(number)
            features["asked.own_label"] += not labels.isdisjoint(own.columns)
            features["asked.rival_row"] += len(rows) < 3 and rival[0] in rows
        features["labels.lead"] = features["here.rival_label"] - features["here.own_label"]
        features["rows.lead"] = features["here.rival_row"] - features["here.own_row"]
        return dict(features) | self._hints(link, own, rival)

    def _hints(self, link: Link, own: _Places, rival: Cell) -> Features:
        """The same from the nearest words' meanings, each counting less the further off it is."""
        passage, hints = self.reading.passage, {"hint.own": 0.0, "hint.rival": 0.0}
        for other in passage.mentions[max(link.number - 4, 0) : link.number + 3]:
            reach = 3 / (2 + abs(other.position - link.mention.position))
            for number, quality in (
                () if other.is_value else (other.related | other.matches).items()
            ):
                entry = passage.index.entries[number]
                if entry.is_label:
                    sides = not own.columns.isdisjoint(entry.columns), rival[1] in entry.columns
                else:
                    sides = entry.rows[0] in own.rows, entry.rows[0] == rival[0]
                if sides[0] != sides[1]:
                    name = "hint.own" if sides[0] else "hint.rival"
                    hints[name] = max(hints[name], quality * reach)
        return hints

    def _places(self, number: int) -> _Places:
        if (places := self._known.get(number)) is None:
            places = self._known[number] = _Places(set(), set(), set())
            passage = self.reading.passage
            mention = passage.mentions[number]
            floor = 0.6 * max(mention.matches.values(), default=0)
            places.rows.update(row for row, belief in mention.rows.items() if belief > 0.6)
            for entry, quality in mention.matches.items():
                if (found := passage.index.entries[entry]).is_label:
                    places.labels.update(found.columns)
                elif quality >= floor and (mention.is_value or quality > 0.25):
                    places.rows.update(found.rows[:MAX_ROWS])
                    places.columns.update(found.columns[:MAX_ROWS])
        return places

    def operands(self, link: Link) -> list[float]:
        mentions = self.reading.passage.mentions
        near = [*mentions[max(link.number - 14, 0) : link.number][::-1][:14]]
        before = [each for each in near if each.is_amount][:6][::-1]
        after = [each for each in mentions[link.number + 1 : link.number + 9] if each.is_amount][:4]
        return [size_of(each.number) for each in (*before, *after) if each.number]

    def features(self, link: Link) -> Features:
        reading, mention = self.reading, link.mention
        passage, number = reading.passage, mention.number
        sentence, line = self._sentences[link.number], passage.lines[self._lines[link.number]]
        others = self.reading.neighbours(link)
        supports = [each.support for each in others]
        values = [each.mention for each in (link, *others)]
        before = passage.words[max(mention.position - 4, 0) : mention.position]
        after = passage.words[mention.position + 1 : mention.position + 3]
        uses, earlier_support = self._uses[link.number]
        features: Features = {
            "support": link.support,
            "confidence": link.confidence,
            "expectation": link.expectation,
            f"kind.{mention.kind.name}": 1,
            "tokens": mention.length,
            "characters": mention.end - mention.start,
            "is_asked": mention.key in reading.asked_keys,
            "is_given": reading.prompt.context_keys.issuperset(mention.key.split()),
            "has_context": len(reading.prompt.context_keys) > 30,
            "asked_share": sum(each.key in reading.asked_keys for each in values) / len(values),
            "uses": uses,
            "earlier_support": earlier_support,
            "neighbours": len(others),
            "neighbours.best": max(supports, default=-1),
            "neighbours.worst": min(supports, default=-1),
            "neighbours.mean": sum(supports) / len(supports) if supports else -1,
            "neighbours.unmatched": sum(each.cell is None for each in others),
            "passage.support": self._mean_support,
            "role": line.role,
            "sentence.length": np.diff(passage.sentence_span(sentence))[0],
            "is_operand": not _OPERATORS.isdisjoint([*before[-1:], *after[:1]]),
            "is_result": before[-1:] in (["="], ["≈"]),
            "is_range": ("from" in before[-1:] and "to" in after[:1]) or before[-2:] in _RANGE_ENDS,
            "is_glued": passage.text[mention.start - 1].isalpha() and mention.key.isascii(),
            "is_capitalised": passage.text[mention.start].isupper(),
            **flags("sentence", reading.cues(sentence)),
            **flags("previous", reading.cues(sentence - 1) & {"claim", "supposition", "source"}),
            **flags("before", cues_of(before[-2:])),
            **flags("near", cues_of(before + after) & {"negation", "comparison", "change"}),
        }
        if number:
            features |= {
                "digits": mention.digits,
                "size": abs(float(number.value)),
                "places": number.places,
                "is_percent": number.is_percent,
                "is_money": bool(number.currency or number.scale),
                "is_year": is_year(number),
                "is_ordinal": number.is_ordinal,
                "is_spelled": passage.text[mention.start].isalpha(),
                "is_signed": bool(number.sign),
            }
        return features
