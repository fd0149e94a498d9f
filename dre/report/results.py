"""Run a grid to the end, and write its scores and report."""

import json
from collections.abc import Callable
from pathlib import Path

from dre.errors import InputError
from dre.evaluation.config import EvalConfig
from dre.evaluation.grid import Grid
from dre.io.writing import MANIFEST, is_our_page, is_tracked, refuse_existing, write_tracked
from dre.report.page import write_report
from dre.report.score_tables import to_csv
from dre.report.scores import Scores


def _paper(view: Callable[..., str]) -> Callable[[Scores], str]:
    def text(scores: Scores) -> str:
        try:
            return view(scores, paper=True)
        except InputError as error:  # the other results stand
            return f"There is no table: {error}\n"

    return text


_FILES: dict[str, Callable[[Scores], str]] = {
    "scores.json": lambda scores: json.dumps(scores, indent=2),
    "scores.csv": to_csv,
    "scores.md": Scores.to_markdown,
    "scores.tex": Scores.to_latex,
    "paper.md": _paper(Scores.to_markdown),
    "paper.tex": _paper(Scores.to_latex),
}


def results_folder(config: EvalConfig, path: Path) -> Path:
    return path.parent / (config.output or Path(f"{path.stem}-results")).expanduser()


async def run_grid(grid: Grid) -> Scores:
    page = grid.folder / "report.html"
    # The first release kept no manifest, but wrote its scores together with its report.
    is_released = (
        not (grid.folder / MANIFEST).exists()
        and (grid.folder / "annotated").is_dir()
        and page.is_file()
        and is_our_page(page)
    )
    may_replace = {
        name: grid.overwrite or (is_released and name.startswith("scores.")) for name in _FILES
    }
    for name in _FILES:
        refuse_existing(grid.folder / name, may_replace[name] or is_tracked)
    refuse_existing(page, grid.overwrite or is_our_page)

    scoring = await grid.run()
    scores = Scores(scoring.document(compare=True), scoring)
    if methods := grid.method_summaries():
        scores["methods"] = methods
    for name, view in _FILES.items():
        content = view(scores).encode(errors="backslashreplace")
        write_tracked(grid.folder / name, content, overwrite=may_replace[name])
    write_report(scoring, page, overwrite=grid.overwrite)
    return scores
