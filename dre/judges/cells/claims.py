"""Claims about sets of rows: "none", "no other", "all", a count of rows, and yes-or-no cells."""

import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from dre.grounding.lines import Role
from dre.grounding.mentions import Kind, Mention
from dre.judges.cells.candidates import Candidate, Features, flags
from dre.judges.cells.conditions import Rows, Sheet, as_rows, limits_of, members, sheet_of
from dre.judges.cells.cues import cues_in, cues_of
from dre.judges.cells.notes import shown
from dre.judges.cells.reading import Reading
from dre.records import FindingType
from dre.tables.table import TRUNCATED
from dre.text.tokens import words

_BORDER = re.compile(r";|\b(?:but|so|however|whereas|while|although|though|because|except)\b|，")
_NONE = re.compile(
    r"\b(?:no(?![.,:]| ?\d)|none|neither|nobody|nothing|never|(?<=n't )any|(?<=not )any|kein\w*"
    r"|ning[uú]n\w*|aucune?|nenhuma?|nessun\w*|geen)\b|没有|无|ありません",
    re.IGNORECASE,
)
_ABSENT = re.compile(
    r"(?:\bnot|n['’]t) (?:\w+ ){0,2}?(?:in (?:the|this)|listed|present|appear|mention|included?"
    r"|found|exist|provided?|contain|given|shown?|specified|see|find|have)"
    r"|\b(?:absent|missing) from",
    re.IGNORECASE,
)
_ALL = re.compile(r"\b(?:all|every|each|both|alle|tod[oa]s|tou(?:te)?s)\b|全部|都", re.IGNORECASE)
_TIMES = re.compile(r"\b(?:(once)|twice)\b")
_ROW_NOUNS = words("row entry record result line item zeilen filas lignes")
_DATA_NOUNS = _ROW_NOUNS | words("data information mention instance value such match evidence")
_BEFORE_COUNT = words(
    "are is were was only all the of returned has have contains lists appears los les die der"
)
_YES, _NO = words("yes true y ja sí oui sim 是 ✓"), words("no false n nein non não 否 ✗")
_MAX_CELLS = 3
_MAX_MENTIONS = 12  # a clause with more is no simple claim


def check_claims(reading: Reading) -> Iterator[Candidate]:
    passage = reading.passage
    if not passage.index.height:
        yield from _cited_from_nothing(reading)
        return
    for sentence, start in enumerate(passage.sentence_starts):
        if start < passage.segment_start:
            continue
        end = passage.sentence_span(sentence)[1]
        borders = [start, *(m.end() for m in _BORDER.finditer(passage.text, start, end)), end]
        for span in pairwise(borders):
            mentions = reading.mentions_in(*span)
            if len(mentions) <= _MAX_MENTIONS and (sheet := _sheet_for(reading, mentions)):
                yield from _Clause(reading, sheet, sentence, *span, mentions).claims()


def _sheet_for(reading: Reading, mentions: list[Mention]) -> Sheet | None:
    """The table that a clause is about, unless rows of it are hidden."""
    index = reading.passage.index
    votes = [0.0] * len(index.tables)
    for mention in (*mentions, *reading.asked) if len(votes) > 1 else ():
        for number, quality in mention.matches.items():
            votes[index.table_of_column(index.entries[number].columns[0])] += quality
    table = max(reversed(range(len(votes))), key=votes.__getitem__)
    return None if TRUNCATED in (index.tables[table].title or "") else sheet_of(index, table)


def _cited_from_nothing(reading: Reading) -> Iterator[Candidate]:
    """A figure given for a column of a result that has no rows. No model is needed for that."""
    passage = reading.passage
    mentions = reading.mentions_in(passage.segment_start, len(passage.text))
    for label, value in pairwise(mentions):
        is_new = (
            value.key not in reading.asked_keys and value.key not in reading.prompt.context_keys
        )
        if label.matches and value.is_amount and value.digits > 1 and is_new:
            cues = reading.cues(int(passage.sentence_of[passage.first_from(value.start)]))
            if value.position - label.position < 5 and cues.isdisjoint(
                {"negation", "supposition", "bound"}
            ):
                note = (
                    f"The table has no rows, so no {shown(passage.text[value.start : value.end])}"
                )
                yield Candidate(value.start, value.end, "invented", [], note.__str__, {}, score=0.9)


@dataclass
class _Selection:
    """The rows that some mentions pick out together."""

    rows: Rows
    column: int
    features: Features


@dataclass
class _Clause:
    reading: Reading
    sheet: Sheet
    sentence: int
    start: int
    end: int
    mentions: list[Mention]

    @cached_property
    def text(self) -> str:
        return self.reading.passage.text[self.start : self.end]

    @cached_property
    def is_answer(self) -> bool:
        """Whether it opens the response, and so answers the question."""
        passage = self.reading.passage
        return passage.shift <= 0 and self.start < passage.answer_start + 8

    def claims(self) -> Iterator[Candidate]:
        cues = self.reading.cues(self.sentence)
        if "negation" in cues and (trigger := _NONE.search(self.text) or _ABSENT.search(self.text)):
            yield from self._none(trigger)
        elif "universal" in cues and self.mentions and (trigger := _ALL.search(self.text)):
            yield from self._all(trigger)
        if self.mentions:
            yield from self._counts()
            yield from self._flags()

    def _none(self, trigger: re.Match[str]) -> Iterator[Candidate]:
        at = self.start + trigger.end()
        own = [
            mention
            for mention in self.mentions
            if mention.start >= at or mention.end <= at - len(trigger[0])
        ]
        following = set(re.findall(r"\w+", self.text[trigger.end() :].lower())[:3])
        chosen = self._select(own)
        is_borrowed = chosen.rows == self.sheet.body and (self.is_answer or not own)
        if is_borrowed:
            chosen = self._select(self.reading.asked[:_MAX_MENTIONS])
        named = self.sheet.named_columns(
            m for m in own if m.start >= at or not _NONE.fullmatch(trigger[0])
        )
        column = max(named, key=named.__getitem__, default=chosen.column)
        if chosen.features["filters"] and column == 0:  # "no members aged 41" is about the age
            column = chosen.column
        is_other = not following.isdisjoint(
            {"other", "others", "more", "further", "else", "additional"}
        )
        rows = chosen.rows & ~self._named_before if is_other else chosen.rows
        filled = as_rows(row for row in members(rows) if self._is_filled(row, column))
        if not rows or chosen.features["unmatched"] or (rows == self.sheet.body and not named):
            return
        before = sum(mention.end <= at and mention.is_value for mention in own)
        features = chosen.features | {
            "claim.none": bool(_NONE.fullmatch(trigger[0])),
            "claim.absent": not _NONE.fullmatch(trigger[0]),
            "is_other": is_other,
            "is_borrowed": is_borrowed,
            "is_existential": bool(
                re.search(r"there(?: \w+|['’]s) $", self.text[: trigger.start()], re.I)
            ),
            "opens_clause": len(self.text[: trigger.start()].strip(" *-\n")) < 5,
            "of_data": not _DATA_NOUNS.isdisjoint(words(" ".join(following))),
            "subjects": before,
            "filled": filled.bit_count() / rows.bit_count(),
            "naming": named.get(column, 0),
            "is_other_column": column != chosen.column,
            "named_before": (rows & self._named_before).bit_count() / rows.bit_count(),
        }
        yield self._candidate(
            "false_absence", filled or rows, column, features, "The table does have"
        )

    def _all(self, trigger: re.Match[str]) -> Iterator[Candidate]:
        at = self.start + trigger.end()
        said = [m for m in self.mentions if m.start >= at and m.is_value and m.matches]
        if not said:
            return
        predicate, subject = (
            self._select(said[-1:]),
            self._select([m for m in self.mentions if m is not said[-1]]),
        )
        rows = subject.rows
        if trigger[0].lower() == "both":
            rows = self._either([m for m in self.mentions if m is not said[-1]])
        if (odd := rows & ~predicate.rows) and not subject.features["unmatched"]:
            features = subject.features | {
                "claim.all": 1,
                "is_both": trigger[0].lower() == "both",
                "odd_share": odd.bit_count() / rows.bit_count(),
                "predicate.quality": predicate.features["quality"],
                "predicate.limits": predicate.features["limits"],
                "predicate.is_last": said[-1].end + 12 > self.end,
            }
            yield self._candidate("wrong_row", odd, predicate.column, features, "That is not so of")

    def _counts(self) -> Iterator[Candidate]:
        keys = self.reading.passage.words
        if times := _TIMES.search(self.text):
            span = self.start + times.start(), self.start + times.end()
            yield from self._count(2 - bool(times[1]), span, self.mentions, {"of_times": 1})
        for mention in self.mentions:
            number = mention.number
            if mention.kind is not Kind.NUMBER or not mention.key.isdigit() or not number:
                continue
            before, after = (
                keys[max(mention.position - 2, 0) : mention.position],
                keys[mention.position + 1 : mention.position + 3],
            )
            is_of_rows, is_of_times = not _ROW_NOUNS.isdisjoint(after), after[:1] == ["time"]
            is_plain = not (
                number.is_percent or number.is_ordinal or number.currency or number.scale
            )
            if is_plain and (
                is_of_rows or is_of_times or not _BEFORE_COUNT.isdisjoint(before[-1:])
            ):
                features: Features = {
                    "of_rows": is_of_rows,
                    "of_times": is_of_times,
                    "of_the": before
                    in (["of", "the"], ["out", "of"], ["across", "the"], ["from", "the"])
                    or before[-1:] == ["all"],
                    "is_existential": "there" in before
                    or before[-1:] in (["returned"], ["contain"]),
                    "after_only": before[-1:] == ["only"],
                    "is_spelled": self.reading.passage.text[mention.start].isalpha(),
                    "is_cell": max(mention.matches.values(), default=0),
                }
                others = [each for each in self.mentions if each is not mention]
                if (
                    features["of_the"]
                    or is_of_rows
                    or is_of_times
                    or "there" in before
                    or features["after_only"]
                ):
                    span = mention.start, mention.end
                    yield from self._count(
                        int(mention.key), span, [] if features["of_the"] else others, features
                    )

    def _count(
        self, count: int, span: tuple[int, int], mentions: list[Mention], features: Features
    ) -> Iterator[Candidate]:
        chosen = self._select(mentions)
        actual, is_whole = chosen.rows.bit_count(), chosen.rows == self.sheet.body
        if not actual or count == actual or chosen.features["unmatched"]:
            return
        if is_whole and (count == self.sheet.height or not 0.5 < count / actual < 2):
            return
        columns = self.sheet.columns
        features |= chosen.features | {
            "claim.count": 1,
            "count": count,
            "count.over": count - actual,
            "count.ratio": count / actual,
            "count.is_asked": str(count) in self.reading.asked_keys,
            "count.is_distinct": any(
                len({c[r] for r in members(chosen.rows)}) == count for c in columns
            ),
            "count.is_width": count == len(columns),
            "count.is_named": count == self._named_before.bit_count(),
        }
        sheet = self.sheet
        noun = ("" if is_whole else "such ") + ("rows" if actual > 1 else "row")
        note = f"The table has {actual} {noun}, not {count}"
        cells = [
            (sheet.first_row + row, sheet.first_column + chosen.column)
            for row in members(chosen.rows)
        ]
        type_: FindingType = "missing_row" if count < actual else "invented"
        yield Candidate(*span, type_, cells[-_MAX_CELLS:], note.__str__, self.features | features)

    def _flags(self) -> Iterator[Candidate]:
        """A yes-or-no column, said of a row the wrong way round."""
        sheet = self.sheet
        for label in self.mentions if sheet.flags else ():
            for column, naming in sheet.named_columns([label]).items():
                subjects = [m for m in self.mentions if m.kind is Kind.NAME and m is not label]
                subjects = [m for m in subjects if m.key not in _YES | _NO] or self.reading.asked
                rows = self._either(
                    [m for m in subjects if m.end <= label.start][-3:] or subjects[:1]
                )
                if column not in sheet.flags or not rows:
                    continue
                near = self.reading.passage.words[max(label.position - 6, 0) : label.position + 3]
                is_denied = "negation" in cues_of(near) or not _NO.isdisjoint(
                    m.key for m in self.mentions
                )
                if odd := rows & sheet.flags[column] if is_denied else rows & ~sheet.flags[column]:
                    features: Features = {
                        "claim.flag": 1,
                        "naming": naming,
                        "is_denied": is_denied,
                        "rows": rows.bit_count(),
                        "odd_share": odd.bit_count() / rows.bit_count(),
                        "is_borrowed": subjects is self.reading.asked,
                    }
                    yield self._candidate("wrong_row", odd, column, features, "The table has")

    def _either(self, mentions: list[Mention]) -> Rows:
        """The rows that the mentions name singly."""
        named = (self.sheet.rows_of(mention, 0.9) for mention in mentions if mention.is_value)
        return sum({rows for rows in named if rows.bit_count() == 1})

    def _select(self, mentions: list[Mention]) -> _Selection:
        sheet, passage = self.sheet, self.reading.passage
        rows, column, qualities, limits, unmatched = sheet.body, 0, [], 0, 0
        named = sheet.named_columns(self.mentions + mentions)
        for mention in mentions:
            near = cues_of(passage.words[max(mention.position - 3, 0) : mention.position])
            direction = ("up" in near) - ("down" in near)
            if direction and (found := _past(sheet, mention, direction, named)):
                rows, column, limits = rows & found[0], found[1], limits + 1
            elif mention.kind is Kind.ROW:
                rows &= as_rows(
                    r - sheet.first_row
                    for r, p in mention.rows.items()
                    if p > 0.45 and r >= sheet.first_row
                )
            elif mention.is_value and (found := sheet.cells_of(mention, named)):
                rows, column = rows & found[0], found[1]
                qualities.append(max(mention.matches.values()))
            elif mention.is_value and not sheet.named_columns([mention]):
                unmatched += 1
        features: Features = {
            "rows": rows.bit_count(),
            "rows.share": rows.bit_count() / sheet.height,
            "filters": len(qualities),
            "quality": min(qualities, default=0),
            "limits": limits,
            "unmatched": unmatched,
            "asked_share": sum(m.key in self.reading.asked_keys for m in mentions)
            / (len(mentions) or 1),
        }
        return _Selection(rows, column, features)

    def _is_filled(self, row: int, column: int) -> bool:
        entry = self.sheet.index.entries[self.sheet.grid[row][column]]
        return bool(entry.tokens) and entry.tokens[0].key not in (
            "0",
            "no",
            "none",
            "na",
            "null",
            "nan",
        )

    @cached_property
    def _named_before(self) -> Rows:
        earlier = self.reading.mentions_in(
            max(self.start - 800, self.reading.passage.answer_start), self.start
        )
        return self._either([mention for mention in earlier if mention.digits != 1])

    @cached_property
    def features(self) -> Features:
        reading, passage = self.reading, self.reading.passage
        covered = sum(mention.end - mention.start for mention in self.mentions)
        line = passage.lines[passage.line_at(self.start)]
        return {
            "is_answer": self.is_answer,
            "characters": len(self.text),
            "uncovered": len(self.text) - covered,
            "mentions": len(self.mentions),
            "labels": sum(not mention.is_value for mention in self.mentions),
            "is_item": line.role is Role.ITEM,
            "height": self.sheet.height,
            **flags("clause", cues_in(self.text)),
            **flags(
                "sentence", reading.cues(self.sentence) & {"claim", "supposition", "task", "asking"}
            ),
            **flags("asked", reading.asked_cues & {"up", "down", "negation", "listing"}),
        }

    def _candidate(
        self, type_: FindingType, rows: Rows, column: int, features: Features, opening: str
    ) -> Candidate:
        index = self.sheet.index
        column += self.sheet.first_column
        cells = [(self.sheet.first_row + row, column) for row in members(rows)][:_MAX_CELLS]

        def note() -> str:
            value, name = shown(index.entry_at(*cells[0]).text), shown(index.row_name(*cells[0]))
            return f"{opening} {name}, whose {shown(index.column_name(column))} is {value}"

        start = self.end - len(self.text.lstrip())
        end = self.start + len(self.text.rstrip())
        return Candidate(start, end, type_, cells, note, self.features | features)


def _past(
    sheet: Sheet, limit: Mention, direction: int, named: dict[int, float]
) -> tuple[Rows, int] | None:
    """The rows past a limit, in the column that is named, or else one that it could be for."""
    compare = operator.gt if direction > 0 else operator.lt
    fitting = []
    for number, column in sheet.measures.items():
        known = [value for value in column if value == value]
        for value in limits_of(limit):
            if min(known) - abs(min(known)) / 2 <= value <= max(known) + abs(max(known)) / 2:
                rows = as_rows(row for row, each in enumerate(column) if compare(each, value))
                fitting.append((named.get(number, 0), -rows.bit_count(), rows, number))
    return max(fitting)[2:] if fitting else None
