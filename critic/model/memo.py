"""Remember a judge's verdicts on one case, since voting and resampling go over text twice."""

from dre.judges import Case, Judge, Verdict


class Memo:
    def __init__(self, judge: Judge) -> None:
        self.name, self.version, self._judge = judge.name, judge.version, judge
        self.reads_gold = getattr(judge, "reads_gold", True)
        self._verdicts: dict[tuple[int, str, bool], Verdict] = {}

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        key = hash(before), segment, last  # keeping each `before` would take quadratic memory
        if key not in self._verdicts:
            self._verdicts[key] = await self._judge.judge(case, before, segment, last)
        return self._verdicts[key]
