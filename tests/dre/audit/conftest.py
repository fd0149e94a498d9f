import asyncio

import pytest

from dre.audit.auditing import audit_reports
from dre.audit.sources import read_sources
from dre.judges.cells import CellsJudge

SALES = """Region,Revenue,Stores,Margin
North,"4,210",38,12.5%
South,"3,875",41,9.8%
East,"5,140",52,14.1%
West,"2,960",27,11.3%
"""
STAFF = "Team,Engineers,Vacancies\nPlatform,64,7\nPayments,45,12\nSearch,33,5\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sales.csv").write_text(SALES)
    (tmp_path / "staff.csv").write_text(STAFF)
    return tmp_path


@pytest.fixture
def audit(folder):
    def run(text=None, name="report.md", tables=("sales.csv",)):
        path = type(folder)(name)
        if text is not None:
            path.write_text(text, encoding="utf-8")
        sources = read_sources([type(folder)(each) for each in tables])
        return asyncio.run(audit_reports([path], sources, CellsJudge()))

    return run


@pytest.fixture
def found(audit):
    """Each problem as (kind, line, column, words)."""

    def run(*arguments, **options):
        problems = audit(*arguments, **options).problems
        return [(p.kind, p.place.line, p.place.column, p.words) for p in problems]

    return run
