import pytest
from hypothesis import given
from hypothesis import strategies as st

from dre.tables import Table, as_table, render_table

PIECES = ["a", "é", "|", '"', "\n", "\\", ",", ";", "<br>", "**", "--", " ", "\t"]
cells = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda parts: "".join(parts).strip())


@pytest.mark.parametrize("table_format", ["json", "csv", "markdown"])
@given(rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=4))
def test_cells_survive_rendering(table_format, rows):
    table = Table(header=["Key", "Same", "Same 2"], rows=[["k", *row] for row in rows])
    assert as_table(render_table(table, table_format)).rows == table.rows
