from typing import Annotated

from typer import Option

MaxResamples = Annotated[int, Option(min=0, help="Times that a faulty segment is sampled again.")]
MaxSegments = Annotated[int, Option(min=1, help="A longer response is cut off.")]
TokenBudget = Annotated[
    int, Option(min=1, help="Tokens over all attempts, after which faults stay.")
]
Hint = Annotated[bool, Option("--hint", help="Tell the generator what it misread.")]
