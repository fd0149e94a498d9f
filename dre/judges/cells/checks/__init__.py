"""Step 7: small independent checks, one a file."""

from dre.judges.cells.checks.absent_value import absent_value
from dre.judges.cells.checks.false_absence import false_absence
from dre.judges.cells.checks.invented_name import invented_name
from dre.judges.cells.checks.miscounted_rows import miscounted_rows
from dre.judges.cells.checks.numbered_walk import numbered_walk
from dre.judges.cells.checks.odd_value import odd_value
from dre.judges.cells.checks.omitted_rows import omitted_rows
from dre.judges.cells.checks.short_range import short_range
from dre.judges.cells.checks.stray_row import stray_row
from dre.judges.cells.checks.wrong_column import wrong_column
from dre.judges.cells.checks.wrong_row import wrong_row

# Where two checks mark the same words, the earlier one's reason is kept.
SENTENCE_CHECKS = (invented_name, false_absence, miscounted_rows, short_range)
STATEMENT_CHECKS = (wrong_column, wrong_row, absent_value)
LISTING_CHECKS = (odd_value, stray_row, omitted_rows, numbered_walk)

__all__ = ["LISTING_CHECKS", "SENTENCE_CHECKS", "STATEMENT_CHECKS"]
