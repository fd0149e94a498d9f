"""Find the header's further levels, and what each column is called."""

from itertools import takewhile

from dre.judges.cells.contents import Content, content_of
from dre.judges.cells.tokens import is_year
from dre.tables import Table

_MOST_SUBHEADERS = 4
_SAMPLE = 50


def count_subheaders(table: Table) -> int:
    """Rows at the top that go on with the header, like the years over a balance sheet."""

    def holds_amounts(column: int) -> bool:
        below = [
            each for row in table.rows[1:_SAMPLE] if not (each := content_of(row[column])).is_blank
        ]
        return 2 * sum(map(_is_amount, below)) >= max(len(below), 1)

    def is_subheader(row: list[str]) -> bool:
        has_label = not content_of(row[0]).is_blank
        if has_label and sum(a == b != "" for a, b in zip(row, table.header, strict=True)) > 1:
            return True
        labels = {
            c: each for c, cell in enumerate(row) if c and not (each := content_of(cell)).is_blank
        }
        if any(_is_amount(each) and len(each.keys) < 3 for each in labels.values()):
            return False
        over_amounts = [label for column, label in labels.items() if holds_amounts(column)]
        has_years = any(is_year(key) for label in over_amounts for key in label.keys)
        # Under a header with gaps, words over columns of numbers can only be more of it.
        has_gaps = any(not content_of(name).keys for name in table.header[1:])
        return has_years or (bool(over_amounts) and (has_gaps or not has_label))

    return sum(1 for _ in takewhile(is_subheader, table.rows[:-1][:_MOST_SUBHEADERS]))


def labels_by_column(table: Table, subheaders: int) -> list[list[str]]:
    """A label reaches over the empty places to its right, as a merged cell does."""
    levels = [table.header, *table.rows[:subheaders]]
    labels: list[list[str]] = [[] for _ in table.header]
    for level in levels:
        current = ""
        for column, text in enumerate(level):
            current = text if content_of(text).keys or column < 2 else current
            labels[column].append(current)
    return labels


def _is_amount(content: Content) -> bool:
    return content.amount is not None and not is_year(content.numbers[0])
