"""The embedded judge. `reading.py` shows the whole pipeline; `docs/cells.md` explains it."""

from dre.judges.cells.judge import SURE, CellsJudge

__all__ = ["SURE", "CellsJudge"]
