"""Step 8: small independent checks, one a file. They report suspicions, which scoring weighs."""

from dre.judges.cells.checks.absent_value import absent_value
from dre.judges.cells.checks.absent_year import absent_year
from dre.judges.cells.checks.both_rows import both_rows
from dre.judges.cells.checks.compared_values import compared_values
from dre.judges.cells.checks.false_absence import false_absence
from dre.judges.cells.checks.false_blank import false_blank
from dre.judges.cells.checks.false_denial import false_denial
from dre.judges.cells.checks.invented_name import invented_name
from dre.judges.cells.checks.miscopied_operand import miscopied_operand
from dre.judges.cells.checks.miscounted_rows import miscounted_rows
from dre.judges.cells.checks.misnumbered_rows import misnumbered_rows
from dre.judges.cells.checks.no_other_rows import no_other_rows
from dre.judges.cells.checks.numbered_walk import numbered_walk
from dre.judges.cells.checks.odd_pair import odd_pair
from dre.judges.cells.checks.odd_value import odd_value
from dre.judges.cells.checks.omitted_rows import omitted_rows
from dre.judges.cells.checks.operand_list import operand_list
from dre.judges.cells.checks.paired_figures import paired_figures
from dre.judges.cells.checks.short_range import short_range
from dre.judges.cells.checks.skipped_rows import skipped_rows
from dre.judges.cells.checks.stray_row import stray_row
from dre.judges.cells.checks.uniform_column import uniform_column
from dre.judges.cells.checks.uniform_stretch import uniform_stretch
from dre.judges.cells.checks.wrong_column import wrong_column
from dre.judges.cells.checks.wrong_outcome import wrong_outcome
from dre.judges.cells.checks.wrong_percent import wrong_percent
from dre.judges.cells.checks.wrong_period_end import wrong_period_end
from dre.judges.cells.checks.wrong_row import wrong_row
from dre.judges.cells.checks.wrong_score import wrong_score
from dre.judges.cells.checks.wrong_sign import wrong_sign

SENTENCE_CHECKS = (
    *(false_absence, false_blank, false_denial, no_other_rows, miscounted_rows, short_range),
    *(invented_name, misnumbered_rows, operand_list, miscopied_operand, paired_figures),
    *(wrong_percent, wrong_score, uniform_column, uniform_stretch, both_rows, odd_pair),
    *(compared_values, wrong_period_end, absent_year),
)
STATEMENT_CHECKS = (wrong_column, wrong_row, absent_value, wrong_sign, wrong_outcome)
LISTING_CHECKS = (odd_value, stray_row, omitted_rows, numbered_walk)
WALK_CHECKS = (skipped_rows,)

__all__ = ["LISTING_CHECKS", "SENTENCE_CHECKS", "STATEMENT_CHECKS", "WALK_CHECKS"]
