"""The scores in the terminal."""

from dre.evaluation.breakdowns import FACETS
from dre.report import sheets, wording
from dre.report.paper import PaperTable
from dre.report.terminal import console, plain, show_rows

_SECOND_TABLE = ("dre_in_incorrect", "correct_in_dre")


def show_scores(document: wording.Document) -> None:
    out = console()
    separator = " " if out.width >= 140 else "\n"  # between a value and its interval
    first = [name for name in wording.shown_metrics(document) if name not in _SECOND_TABLE]
    second = [sheets.rate(name, separator) for name in _SECOND_TABLE]
    second += [sheets.kind(level, separator) for level in FACETS["kind"]]
    third = [
        sheets.count("No answer", "no_answer"),
        sheets.count("Cut off", "cut_off"),
        sheets.count("Nothing checked", "nothing_checked"),
        ("Values checked", lambda g: f"{g['coverage']:.0%}" if "coverage" in g else "–"),
    ]
    for sheet in (
        sheets.rates_sheet(document, first, separator),
        sheets.sheet(document, second),
        sheets.sheet(document, third),
        *sheets.further_sheets(document, separator),
    ):
        show_rows(out, sheet)
    for note in wording.notes(document):
        out.print(plain(note))


def show_paper_table(document: wording.Document) -> None:
    out, table = console(), PaperTable(document)
    show_rows(out, table.sheet("\n"))
    out.print(plain(table.caption))
