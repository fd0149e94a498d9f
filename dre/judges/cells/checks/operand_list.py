"""A column's numbers, added up or listed, with one dropped, added or changed."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import miscitation, omission, shown
from dre.judges.cells.citations import Citation
from dre.judges.cells.conditions import Condition, conditions_in
from dre.judges.cells.given import Given
from dre.judges.cells.listings import ELLIPSIS
from dre.judges.cells.mentions import Mention
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs
from dre.records import Cell

_UNIT = r"(?:%|million|billion)? ?(?:\([^()]*\))? ?"
_JOINERS = {"+": re.compile(rf"{_UNIT}\+"), ",": re.compile(rf"{_UNIT}(?:[,、，]|,? ?and)")}
_ROW_WORDS = re.compile(r"(?i)\b(?:rows?|ind[ei][cx]|[*×/] ?$)")
_SHORTEST, _LONGEST = 2, 200
_MOST_CONDITIONS = 8


@dataclass(slots=True)
class _Fit:
    """How a run of numbers compares with some cells."""

    cells: list[Cell]
    missing: list[Cell]
    extra: list[Mention]
    condition: Condition | None

    @property
    def cost(self) -> int:
        return max(len(self.missing), len(self.extra))


def operand_list(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    if len(sentence.mentions) < _SHORTEST or not sentence.is_asserted:
        return
    for joiner, run in _runs(sentence):
        if ELLIPSIS.search(sentence.written) or not sentence.words.isdisjoint(
            cues.SAMPLING - {"e"}
        ):
            return
        if _is_no_column(sentence, run):
            continue
        stated = conditions_in([*list(past.sentences)[-1:], _without(sentence, run)], given.index)
        fits = list(_fits(run, (stated + given.conditions)[:_MOST_CONDITIONS], given))
        if joiner == "," and len({each.keys for each in run}) == len(run):  # each value once
            for fit in fits:
                fit.missing = [
                    c
                    for c in fit.missing
                    if not any(c[0] in m.located.places.get(c[1], ()) for m in run)
                ]
        best = min(fits, key=lambda fit: (fit.cost, len(fit.extra)), default=None)
        if best and len(run) == _SHORTEST and (best.extra or not best.condition):
            continue
        if best and 0 < best.cost <= max(1, len(run) // 4):
            yield from _suspicion(sentence, run, joiner, best, given, past)


def _runs(sentence: Sentence) -> Iterator[tuple[str, list[Mention]]]:
    numbers = [each for each in sentence.mentions if each.kind == "number"]
    for joiner, pattern in _JOINERS.items() if len(numbers) >= _SHORTEST else ():
        runs = [numbers[:1]]
        for number in numbers[1:]:
            gap = sentence.between(runs[-1][-1], number)
            if pattern.fullmatch(gap):
                runs[-1].append(number)
            elif gap.count("(") <= gap.count(")") or "+" in gap:  # not a remark's own number
                runs.append([number])
        yield from (
            (joiner, run) for run in runs if _SHORTEST + (joiner == ",") <= len(run) <= _LONGEST
        )


def _is_no_column(sentence: Sentence, run: list[Mention]) -> bool:
    """Row numbers, the terms of a formula, and runs of noughts and ones."""
    lead = sentence.text[max(run[0].start - 40, 0) : run[0].start]
    is_factor = sentence.text[run[-1].end : run[-1].end + 3].strip()[:1] in tuple("*×/")
    is_slight = sum(each.keys[0] not in ("0", "1") for each in run) < 2
    return is_factor or is_slight or _ROW_WORDS.search(lead) is not None


def _without(sentence: Sentence, run: list[Mention]) -> Sentence:
    rest = [each for each in sentence.mentions[:_LONGEST] if each.end <= run[0].start]
    return Sentence(
        sentence.text, 0, sentence.tokens, sentence.first, sentence.stop, rest, sentence.words
    )


def _fits(run: list[Mention], conditions: list[Condition], given: Given) -> Iterator[_Fit]:
    index = given.index
    scopes: list[tuple[frozenset[int], Condition | None]] = [(index.rows, None)]
    scopes += [(each.rows, each) for each in conditions]
    scopes += [(a.rows & b.rows, a) for a, b in combinations(conditions, 2)]
    scopes += [(index.rows - each.rows, each) for each in conditions if len(each.rows) == 1]
    votes = Counter(column for each in run for column in each.located.whole)
    for column in (c for c, count in votes.items() if 3 * count >= 2 * len(run)):
        for rows, condition in scopes:
            if len(run) - 2 <= len(rows) <= 3 * len(run):
                cells = [(row, column) for row in sorted(rows - index.totals)]
                yield _compare(run, cells, condition, given)
    across = Counter(
        row for each in run if len(each.located.rows) < 20 for row in each.located.rows
    )
    for row in (r for r, count in across.items() if 3 * count >= 2 * len(run)):
        parts = [c for c in sorted(index.measures) if "total" not in index.column_name(c).lower()]
        yield _compare(run, [(row, column) for column in parts], None, given)


def _compare(
    run: list[Mention], cells: list[Cell], condition: Condition | None, given: Given
) -> _Fit:
    left, extra = list(cells), []
    for number in run:
        places = number.located.places
        cell = next((each for each in left if each[0] in places.get(each[1], ())), None)
        if cell:
            left.remove(cell)
        elif number.keys != ("0",) and number.located.rows.isdisjoint(given.index.totals):
            extra.append(number)
    # Leaving out a zero changes no sum.
    return _Fit(cells, [c for c in left if given.index.content(*c).amount], extra, condition)


def _suspicion(
    sentence: Sentence, run: list[Mention], joiner: str, fit: _Fit, given: Given, past: Past
) -> Iterator[Suspicion]:
    index, now = given.index, sentence.offset + run[0].start
    if any(past.workings.produced(each, now) or given.in_context(each) for each in fit.extra):
        return
    kept = [cell for cell in fit.cells if cell not in fit.missing]
    amounts = [index.content(*cell).amount or 0 for cell in kept]
    is_across = len({row for row, _ in fit.cells}) == 1
    ends_only = bool(kept) and not any(kept[0] < cell < kept[-1] for cell in fit.missing)
    if len(kept) < 2 or (
        is_across and (len(fit.extra) != len(fit.missing) and (ends_only or fit.extra))
    ):
        return
    nearby = [
        m for each in (sentence, *past.sentences) for m in each.mentions[:_LONGEST] if m not in run
    ]
    if joiner == "," and any(
        r in m.located.whole.get(c, ()) for r, c in fit.missing for m in nearby if not m.is_weak
    ):
        return
    if fit.extra:
        citation = Citation(sentence, fit.extra[0])
        what = f" for {fit.condition.label}" if fit.condition else ""
        truth = f"; {shown(index, fit.missing[0])} is left out" if fit.missing else ""
        own = sorted(citation.mention.located.whole.get(fit.cells[0][1], ())) if fit.cells else []
        cells = fit.missing or [(row, fit.cells[0][1]) for row in own]
        finding = miscitation(
            citation, cells, f"The table has no further {citation.text}{what}{truth}"
        )
    else:
        finding = omission(
            (now, sentence.offset + run[-1].end), fit.missing, "The numbers leave out", index
        )
    yield Suspicion(
        finding,
        signs(
            not_a_sum=joiner == ",",
            condition_from_question=joiner == "," and fit.condition in given.conditions,
            short_list=_SHORTEST < len(run) < 5,
            two_operands=len(run) == _SHORTEST,
            small_number=joiner == "," and sum(each.is_weak for each in run) * 2 > len(run),
            is_year=run[0].is_year,
            along_a_row=is_across,
            operand_changed=fit.extra and fit.missing,
            operand_added=fit.extra and not fit.missing,
            ends_only=not fit.extra and ends_only,
            extremes_only=not fit.extra
            and not any(
                min(amounts) <= (index.content(*c).amount or 0) <= max(amounts) for c in fit.missing
            ),
            named_earlier=fit.missing and all(past.has_named(row) for row, _ in fit.missing),
            accounts=index.has_years_as_columns,
        ),
    )
