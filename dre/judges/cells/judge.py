"""The `cells` judge: ground a segment, run the checks, and report what their models believe."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from threading import Lock

from cachetools import LRUCache, cached

from dre import grounding, text
from dre.concurrency import off_loop
from dre.grounding.grounder import Grounder
from dre.grounding.links import Link
from dre.judges.cells.candidates import Candidate
from dre.judges.cells.claims import check_claims
from dre.judges.cells.coverage import checked, is_supported, is_value
from dre.judges.cells.lists import check_lists
from dre.judges.cells.reading import Prompt, Reading, read
from dre.judges.cells.scoring import distinct, shipped_verifier
from dre.judges.cells.units import check_units
from dre.judges.cells.values import check_values
from dre.judges.protocol import Case, Support, Verdict
from dre.records import Coverage

log = logging.getLogger(__name__)

SURE = 0.95  # the score from which a finding needs no second opinion
CHECKS: dict[str, Callable[[Reading], Iterator[Candidate]]] = {
    "values": check_values,
    "units": check_units,
    "lists": check_lists,
    "claims": check_claims,
}
_CHARACTERS_PER_CELL = 2  # of a response take about as long as one cell takes to index


class CellsJudge:
    """Links what a response says to the cells. It calls no model and never reads gold."""

    name = "cells"
    reads_gold = False

    @property
    def version(self) -> str:
        return _version()

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        try:
            size = sum(table.size for table in case.tables) + len(segment) // _CHARACTERS_PER_CELL
            return await off_loop(size, lambda: _judge(case, before, segment, last))
        except Exception as error:
            # One odd response must not end a long run, nor pass as clean.
            log.exception("The cells judge failed. This is a bug in dre; please report it.")
            return Verdict("unknown", error=f"the cells judge failed: {error!r}")


def _judge(case: Case, before: str, segment: str, last: bool) -> Verdict:
    reading = read(*_prepared(case), before, segment, last)
    verifier, passage = shipped_verifier(), reading.passage
    by_check = {name: list(check(reading)) for name, check in CHECKS.items()}
    verifier.score(by_check, len(before) + len(segment))
    candidates = [candidate for found in by_check.values() for candidate in found]
    reported = [candidate for candidate in candidates if candidate.score >= verifier.threshold]
    findings = [candidate.finding(passage) for candidate in distinct(reported)]

    wrong = {candidate.start for candidate in reported if candidate.source is not None}
    values = [link for link in reading.links if link.mention.start in wrong or is_value(link)]
    right = [
        link for link in values if link.mention.start not in wrong and is_supported(link, reading)
    ]
    count = len(checked(right, reading)) + sum(link.mention.start in wrong for link in values)
    strongest = max((candidate.score for candidate in candidates), default=0)
    return Verdict(
        "dre" if findings else "clean",
        findings,
        score=verifier.segment_score(strongest, len(values)),
        cites_table=_cites_table(reading),
        coverage=Coverage(values=len(values), checked=count),
        supports=[_support(link, reading) for link in right],
    )


def _support(link: Link, reading: Reading) -> Support:
    assert link.cell
    table, row, column = reading.passage.index.place(*link.cell)
    return Support(*reading.grounding.span(link), (row, column), table)


def _cites_table(reading: Reading) -> bool:
    passage = reading.passage
    mentions = reading.mentions_in(passage.segment_start, len(passage.text))
    if any(each.matches or each.number or each.dates for each in mentions):
        return True
    first = passage.sentence_at(passage.segment_start)
    return any("source" in reading.cues(n) for n in range(first, len(passage.sentence_starts)))


@cached(LRUCache(16), lock=Lock())
def _prepared(case: Case) -> tuple[Grounder, Prompt]:
    return _grounder(case), Prompt(case)


def _tables_key(case: Case) -> tuple[object, ...]:
    return case.context, *((table.digest(), table.title) for table in case.tables)


@cached(LRUCache(16), key=_tables_key, lock=Lock())
def _grounder(case: Case) -> Grounder:
    return Grounder(case.tables, case.context)


@cache
def _version() -> str:
    """A hash of the code and the weights, so that a resumed run never mixes verdicts."""
    digest = hashlib.sha256()
    for module in (text.__file__, grounding.__file__, __file__):
        for path in sorted(Path(module).parent.glob("*.*")):
            if path.suffix in (".py", ".txt", ".npz"):
                # A checkout on Windows has other line ends, and is the same judge.
                digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"cells-{digest.hexdigest()[:12]}"
