"""Claims about sets of rows: "none", "no other", "all", a count of rows, and yes-or-no cells."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from dre.grounding.lexicon import STOP_WORDS
from dre.grounding.lines import Role
from dre.grounding.mentions import Kind, Mention
from dre.judges.cells.candidates import Candidate, Features, flags
from dre.judges.cells.cues import cues_in, cues_of
from dre.judges.cells.notes import shown
from dre.judges.cells.reading import Reading
from dre.judges.cells.selection import Selection, select
from dre.judges.cells.sheet import Rows, Sheet, members, sheet_of
from dre.records import FindingType
from dre.tables.table import TRUNCATED
from dre.text.tokens import words

_BORDER = re.compile(r";|\b(?:but|so|however|whereas|while|although|though|because|except)\b|，")
_NONE = re.compile(
    r"\b(?:no(?![.,:]| ?\d)|none|neither|nobody|nothing|never|(?<=n't )any|(?<=not )any|kein\w*"
    r"|ning[uú]n\w*|aucune?|nenhuma?|nessun\w*|geen|niemand|nadie|ninguém"
    r"|żad\w+|ни одн?\w+|никто)\b|没有|均未|均不|无|ありません|いません",
    re.IGNORECASE,
)
_ABSENT = re.compile(
    r"(?:\bnot|n['’]t) (?:\w+ ){0,2}?(?:in (?:the|this)|listed|present|appear|mention|included?"
    r"|found|exist|provided?|contain|given|shown?|specified|see|find|have)"
    r"|\b(?:absent|missing) from",
    re.IGNORECASE,
)
_ALL = re.compile(r"\b(?:all|every|each|both|alle|tod[oa]s|tou(?:te)?s)\b|全部|都", re.IGNORECASE)
_PAUSE = re.compile(r"[,:(]| (?:or|as|since|that|which) ")
_THERE_IS = re.compile(r"there(?: \w+|['’]s) $", re.IGNORECASE)
_BACK = words("such them these those neither either it this")
_OTHER = words("other others more further else additional remaining")
_TIMES = re.compile(r"\b(?:(once)|twice)\b")
_ROW_NOUNS = words("row entry record result line item zeilen filas lignes")
_DATA_NOUNS = _ROW_NOUNS | words("data information mention instance value such match evidence")
_PLAIN_WORDS = STOP_WORDS | _DATA_NOUNS | words("table column listed named given provided")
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
            is_simple = sum(each.is_value for each in mentions) <= _MAX_MENTIONS
            if is_simple and (sheet := _sheet_for(reading, mentions)):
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
        return passage.shift <= 0 and self.start < passage.answer_start + 12

    def claims(self) -> Iterator[Candidate]:
        cues = self.reading.cues(self.sentence)
        if "negation" in cues and (trigger := _NONE.search(self.text) or _ABSENT.search(self.text)):
            yield from self._none(trigger)
        elif "universal" in cues and self.mentions and (trigger := _ALL.search(self.text)):
            yield from self._all(trigger)
        elif "negation" in cues:
            yield from self._denied()
        if self.mentions:
            yield from self._counts()
            yield from self._flags()

    def _none(self, trigger: re.Match[str]) -> Iterator[Candidate]:
        """Each way of reading what is said not to exist, where the table has it all the same."""
        sheet, at = self.sheet, self.start + trigger.end()
        own = [m for m in self.mentions if m.start >= at or m.end <= at - len(trigger[0])]
        following = words(" ".join(re.findall(r"\w+", self.text[trigger.end() :])[:3]))
        pause = _PAUSE.search(self.text, trigger.end())
        end = self.start + pause.start() if pause else self.end
        readings = {"clause": own, "phrase": [m for m in own if at <= m.start < end]}
        if self.is_answer or not any(mention.is_value for mention in own):
            readings["question"] = own + self.reading.asked[:_MAX_MENTIONS]
        if not _BACK.isdisjoint(words(self.text)):
            earlier = self.reading.passage.sentence_span(max(self.sentence - 1, 0))[0]
            readings["earlier"] = (
                own + self.reading.mentions_in(earlier, self.start)[:_MAX_MENTIONS]
            )
        chosen = {name: self._select(each, either=True) for name, each in readings.items()}
        is_none, is_other = bool(_NONE.fullmatch(trigger[0])), not _OTHER.isdisjoint(following)
        named = sheet.named_columns(m for m in own if m.start >= at or not is_none)
        shared: Features = {f"empty.{name}": not each.rows for name, each in chosen.items()}
        shared |= {
            "claim.none" if is_none else "claim.absent": 1,
            "is_other": is_other,
            "is_existential": bool(_THERE_IS.search(self.text[: trigger.start()])),
            "opens_clause": len(self.text[: trigger.start()].strip(" *-\n")) < 5,
            "of_data": not _DATA_NOUNS.isdisjoint(following),
            "subjects": sum(mention.end <= at and mention.is_value for mention in own),
            "clause.filters": chosen["clause"].filters,
            "clause.unmatched": chosen["clause"].unmatched,
            "unexplained": self._unexplained(at, end),
            "asked_share": sum(m.key in self.reading.asked_keys for m in own) / (len(own) or 1),
        }
        seen = set()
        for name, each in chosen.items():
            rows = each.rows & ~self._named_before if is_other else each.rows
            if not rows or rows in seen or (rows == sheet.body and not named):
                continue
            seen.add(rows)
            column = max(named, key=named.__getitem__, default=each.column)
            if each.filters and column == 0:  # "no members aged 41" is about the age
                column = each.column
            filled = rows & sheet.filled(column)
            features = each.features(sheet) | shared
            features |= {
                f"reading.{name}": 1,
                "rows": rows.bit_count(),
                "filled": filled.bit_count() / rows.bit_count(),
                "filled.rows": filled.bit_count(),
                "naming": named.get(column, 0),
                "is_other_column": column != each.column,
                "is_sparse": sheet.filled(column) & sheet.body != sheet.body,
                "named_before": (rows & self._named_before).bit_count() / rows.bit_count(),
            }
            yield self._candidate(
                "false_absence", filled or rows, column, features, "The table does have"
            )

    def _denied(self) -> Iterator[Candidate]:
        """As in "row 4 is not on clay", where it is."""
        keys = self.reading.passage.words
        for at, mention in enumerate(self.mentions):
            if mention.is_value and "not" in keys[max(mention.position - 4, 0) : mention.position]:
                subject, whole = self._select(self.mentions[:at]), self._select(self.mentions)
                if whole.rows and subject.rows != self.sheet.body and mention.matches:
                    features = whole.features(self.sheet) | {
                        "claim.denied": 1,
                        "odd_share": whole.rows.bit_count() / (subject.rows.bit_count() or 1),
                        "predicate.quality": max(mention.matches.values()),
                        "predicate.is_near": keys[mention.position - 1] == "not",
                    }
                    yield self._candidate(
                        "false_absence", whole.rows, whole.column, features, "The table does have"
                    )
                return

    def _unexplained(self, start: int, end: int) -> int:
        """The words in a stretch that may narrow a claim in a way that no filter shows."""
        passage = self.reading.passage
        first, last = (bisect_left(passage.word_starts, at) for at in (start, end))
        known = {mention.position for mention in self.mentions if mention.matches}
        keys = (passage.words[at] for at in range(first, last) if at not in known)
        return sum(key.isalpha() and key not in _PLAIN_WORDS for key in keys)

    def _all(self, trigger: re.Match[str]) -> Iterator[Candidate]:
        at = self.start + trigger.end()
        said = [m for m in self.mentions if m.start >= at and m.is_value and m.matches]
        if not said:
            return
        predicate, subject = (
            self._select(said[-1:]),
            self._select([m for m in self.mentions if m is not said[-1]], either=True),
        )
        rows = subject.rows
        if trigger[0].lower() == "both":
            rows = self._either([m for m in self.mentions if m is not said[-1]])
        if (odd := rows & ~predicate.rows) and not subject.unmatched:
            features = subject.features(self.sheet) | {
                "claim.all": 1,
                "is_both": trigger[0].lower() == "both",
                "odd_share": odd.bit_count() / rows.bit_count(),
                "predicate.quality": min(predicate.qualities, default=0),
                "predicate.limits": predicate.limits,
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
        if not actual or count == actual or chosen.unmatched:
            return
        if is_whole and (count == self.sheet.height or not 0.5 < count / actual < 2):
            return
        columns = self.sheet.columns
        features |= chosen.features(self.sheet) | {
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

    def _select(self, mentions: list[Mention], *, either: bool = False) -> Selection:
        return select(self.sheet, self.reading.passage, mentions, either=either)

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
            "mentions": sum(bool(mention.matches) for mention in self.mentions),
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
