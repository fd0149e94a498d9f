"""The default judge: links into findings. `docs/cells.md` explains it."""

from dre.judges.cells.judge import SURE, CellsJudge

__all__ = ["SURE", "CellsJudge"]
