"""`cascade:JUDGE`: `cells` first, and a model only for what it cannot settle."""

from dre.judges import Case, Judge, Verdict
from dre.judges.cells import CellsJudge
from dre.judges.loading import load_judge
from dre.llm import Session


class Cascade:
    def __init__(self, second: Judge) -> None:
        self._cells, self._second = CellsJudge(), second
        self.name = f"cascade:{second.name}"
        self.version = f"{self._cells.version}+{second.version}"

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        first = await self._cells.judge(case, before, segment, last)
        if first.status == "dre" or (first.status == "clean" and not first.cites_table):
            return first
        return await self._second.judge(case, before, segment, last)


def load_cascade(string: str, session: Session) -> Cascade:
    return Cascade(load_judge(string, session))
