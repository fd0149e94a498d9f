import pytest

from dre import Table
from dre.tables import render_table
from tests.support import CREWS


@pytest.fixture
def crews(tmp_path):
    (path := tmp_path / "crews.csv").write_text(render_table(Table(**CREWS), "csv"))
    return path
