"""`cascade:JUDGE`: `cells` first, and a model only for what it cannot settle."""

from dataclasses import replace

from dre.judges import Case, Judge, Verdict
from dre.judges.cells import SURE, CellsJudge
from dre.judges.loading import load_judge
from dre.llm import Session


class Cascade:
    def __init__(self, second: Judge) -> None:
        self._cells, self._second = CellsJudge(), second
        self.name = f"cascade:{second.name}"
        self.version = f"{self._cells.version}+{second.version}"
        self.reads_gold = getattr(second, "reads_gold", True)

    @property
    def origin(self) -> object:
        return getattr(self._second, "origin", None)

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        first = await self._cells.judge(case, before, segment, last)
        is_sure = any((finding.score or 0) >= SURE for finding in first.findings)
        if is_sure or (first.status == "clean" and first.cites_table is False):
            return first
        second = await self._second.judge(case, before, segment, last)
        if first.status == second.status == "dre":
            return replace(second, findings=first.findings)  # these mark the words and the cells
        return second


def load_cascade(string: str, session: Session) -> Cascade:
    return Cascade(load_judge(string, session))
