"""Generated tables and claims, small enough for a model to learn from scratch on a CPU."""

import random
from collections.abc import Iterator

from dre.judges import Case
from dre.records import Finding, Record, Response, Segment
from dre.tables import Table
from training.data.evidence import Check, write_checks

CREWS, MEASURES = ("Heron", "Osprey", "Tern"), ("wins", "losses")
_VALUES = range(10, 26)
_CLAIMS_PER_TABLE = 2


def toy_records(count: int, seed: int, *, extra_rows: int = 0) -> Iterator[Record]:
    """Each claim is made twice: rightly, and with the value of another row or column."""
    rng = random.Random(seed)
    cells = [(row, column) for row in range(len(CREWS)) for column in (1, 2)]
    for number in range(count):
        values = iter(rng.sample(_VALUES, len(cells)))
        rows = [[crew, *(str(next(values)) for _ in MEASURES)] for crew in CREWS]
        rows += [[str(rng.randrange(1000, 9999)) for _ in rows[0]] for _ in range(extra_rows)]
        table, responses = Table(header=["crew", *MEASURES], rows=rows), []
        for cell in rng.sample(cells, _CLAIMS_PER_TABLE):
            neighbours = [c for c in cells if (c[0] == cell[0]) != (c[1] == cell[1])]
            responses += [_claim(table, cell, read) for read in (rng.choice(neighbours), cell)]
        fields = {"dataset": "toy", "model": "generated", "judge": "construction"}
        yield Record.model_validate({"id": number, "table": table, "responses": responses} | fields)


def _claim(table: Table, cell: tuple[int, int], read: tuple[int, int]) -> Response:
    claim = f"{table.rows[cell[0]][0]} has {table.rows[read[0]][read[1]]} {table.header[cell[1]]}"
    reason = write_checks(
        Case(table), [Check(claim, "match" if read == cell else "mismatch", cell)]
    )
    segment = Segment(start=0, end=len(claim) + 1, status="clean", reason=reason)
    if read != cell:
        segment.status = "dre"
        segment.findings = [
            Finding(kind="incorrect_citation", start=0, end=len(claim), cells=[cell])
        ]
    return Response(text=f"{claim}.", status=segment.status, segments=[segment])
