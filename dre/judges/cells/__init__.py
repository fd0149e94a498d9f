"""The embedded judge. `reading.py` shows the whole pipeline; `docs/cells.md` explains it."""

from dre.judges.cells.judge import CellsJudge

__all__ = ["CellsJudge"]
