"""What `dre.score` and `dre.evaluate` return."""

from typing import Any

from dre.evaluation.scoring import Scoring
from dre.records.display import data_frame
from dre.report import findings, score_tables, wording
from dre.report.paper import PaperTable
from dre.report.sheets import all_sheets
from dre.report.templates import render


class Scores(dict[str, Any]):
    """The document that `dre score --json` prints, with other views of it."""

    def __init__(self, document: wording.Document, scoring: Scoring) -> None:
        super().__init__(document)
        self.scoring = scoring

    @property
    def groups(self) -> list[dict[str, Any]]:
        return list(self["groups"])

    @property
    def passed(self) -> bool:
        """Whether every gate that was asked for has passed."""
        return bool(self.get("gate", {}).get("passed", True))

    def to_dict(self) -> dict[str, Any]:
        return dict(self)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each group, and the columns of `--format csv`."""
        return data_frame(score_tables.flat_rows(self))

    def findings_frame(self) -> Any:
        """A pandas data frame with a row for each finding, and the columns of `--findings`."""
        return data_frame(list(findings.finding_rows(self.scoring)), list(findings.COLUMNS))

    def to_markdown(self, *, paper: bool = False) -> str:
        return self._paper().to_markdown() if paper else score_tables.to_markdown(self)

    def to_latex(self, *, paper: bool = False) -> str:
        return self._paper().to_latex() if paper else score_tables.to_latex(self)

    def on_shared_questions(self) -> "Scores":
        """The scores on the questions that all groups on a dataset have."""
        shared = self.scoring.document(shared_questions=True)
        return Scores(shared | {"gate": self["gate"]} if "gate" in self else shared, self.scoring)

    def _paper(self) -> PaperTable:
        return PaperTable(self.on_shared_questions())

    def _repr_html_(self) -> str:
        notes = [*wording.notes(self), *wording.gate_lines(self)]
        return render("scores.html", sheets=all_sheets(self), notes=notes)
