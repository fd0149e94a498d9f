"""Flags that these commands share."""

from typing import Annotated

from typer import Option

MaxResamples = Annotated[int, Option(min=0, help="Retries for each segment that has a DRE.")]
MaxSegments = Annotated[
    int | None, Option(min=1, help="A longer response is cut off. [default: no limit]")
]
TokenBudget = Annotated[
    int, Option(min=1, help="Tokens over all attempts, after which DREs are kept and marked.")
]
Hint = Annotated[bool, Option("--hint", help="Tell the generator what it misread.")]
Oracle = Annotated[
    bool, Option("--oracle", help="Show gold to the judge: an upper bound, not a usable method.")
]

ORACLE_NOTE = "Oracle: the judge saw gold, so these figures are an upper bound."
