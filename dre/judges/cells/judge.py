import logging
from collections import OrderedDict
from typing import TypeVar

from dre.concurrency import off_loop
from dre.judges.cells.given import Given
from dre.judges.cells.index import TableIndex
from dre.judges.cells.reading import Reading
from dre.judges.cells.scoring import segment_probability
from dre.judges.cells.turning import is_on_its_side, turned, turned_back
from dre.judges.protocol import Case, Verdict
from dre.tables import Table

log = logging.getLogger(__name__)

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

SURE = 0.95  # the score from which a finding needs no second opinion
_CHARACTERS_A_CELL = 5  # of a response take about as long as one cell to index
_KEPT_TABLES = 16
_KEPT_READINGS = 256


class CellsJudge:
    """Ties what a response says to the cells. It needs no model and never reads gold."""

    name = "cells"
    version = "cells-3"

    def __init__(self) -> None:
        self._indexes: OrderedDict[str, TableIndex] = OrderedDict()
        self._givens: OrderedDict[Case, Given] = OrderedDict()
        # Unfinished readings, so that the next segment need not read its past again.
        self._readings: OrderedDict[tuple[Case, str], Reading] = OrderedDict()

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        try:
            size = case.table.size + len(segment) // _CHARACTERS_A_CELL
            return await off_loop(size, lambda: self._judge(case, before, segment, last))
        except Exception as error:
            # One odd response must not end a long run, nor pass as clean.
            log.exception("The cells judge failed. This is a bug in dre; please report it.")
            return Verdict("unknown", error=f"the cells judge failed: {error!r}")

    def _judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        reading = self._readings.pop((case, before), None)
        if reading is None:
            reading = Reading(self._given(case))
            reading.read(before, last=False)
        findings = reading.read(segment, last=last)
        if not last:
            _keep(self._readings, (case, before + segment), reading, _KEPT_READINGS)
        coverage = reading.tally.coverage(findings)
        strongest = max((each.finding.score or 0 for each in reading.suspicions), default=0)
        supports = reading.tally.supports
        if reading.given.index.is_turned:
            supports = [each._replace(cell=turned_back(each.cell)) for each in supports]
            findings = [
                each.model_copy(update={"cells": list(dict.fromkeys(map(turned_back, each.cells)))})
                for each in findings
            ]
        return Verdict(
            "dre" if findings else "clean",
            findings,
            score=segment_probability(strongest, coverage.values),
            cites_table=reading.tally.cites_table,
            coverage=coverage,
            supports=supports,
        )

    def _given(self, case: Case) -> Given:
        if given := self._givens.get(case):
            return given
        digest = case.table.digest()
        index = self._indexes.pop(digest, None) or _index_of(case.table)
        _keep(self._indexes, digest, index, _KEPT_TABLES)
        given = Given(index, case.question, case.context)
        _keep(self._givens, case, given, _KEPT_TABLES)
        return given


def _index_of(table: Table) -> TableIndex:
    return TableIndex(turned(table), is_turned=True) if is_on_its_side(table) else TableIndex(table)


def _keep(cache: OrderedDict[_Key, _Value], key: _Key, value: _Value, most: int) -> None:
    cache[key] = value
    if len(cache) > most:
        cache.popitem(last=False)
