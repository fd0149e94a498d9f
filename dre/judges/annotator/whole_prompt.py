"""The prompt that asks for evidence on every segment of a response at once."""

from collections.abc import Sequence

from dre.judges.annotator.prompt import (
    DATA_NOT_INSTRUCTIONS,
    DEFINITION,
    NUMBER,
    TEXT,
    request_for,
    strict_object,
)
from dre.judges.prompting import escape, tagged
from dre.judges.protocol import Case
from dre.llm import Request

VERSION = "annotator-whole-1"

INSTRUCTIONS = f"""\
You check a model's response for data referencing errors: failures to find or copy what a table \
holds. The response comes in numbered segments. Compare every statement that each segment makes \
about the table with the table, cell by cell.

{DEFINITION}

Judge each segment by its own words. An error that is repeated is reported in every segment that \
repeats it. A list is judged in the segment where it closes; one that is still open at the end is \
not an omission, unless the response ends there. Earlier text, if given, only explains the segments.

The gold answer, if given, is a hint of where to look. It is sometimes wrong, and a wrong answer \
is not in itself an error of this kind. Never mention it.

{DATA_NOT_INSTRUCTIONS}

Reply with one JSON object and nothing else, with an entry for every segment:
{{"segments": [{{"number": 1, "checks": [
  {{"claim": "a short phrase, copied exactly from the segment",
   "table": 1, "row": 1, "column": 1,
   "cell": "that cell, copied exactly from the table",
   "result": "match, mismatch or missing",
   "wrong_words": "for a mismatch, the part of the claim that is wrong"}}]}}]}}
Give a check for every error, and for up to three claims of each segment that match, in the order \
of the text. A mismatch is an incorrect_citation, and points to the cell where the truth stands; \
if no cell does, row and column are 0. A missing is an omitted_information: the claim is the list \
or the denial, and there is one check for each cell that it leaves out. If a segment says nothing \
about the table, its checks are []."""

_CHECK = strict_object(
    claim=TEXT,
    table=NUMBER,
    row=NUMBER,
    column=NUMBER,
    cell=TEXT,
    result=TEXT | {"enum": ["match", "mismatch", "missing"]},
    wrong_words=TEXT,
)
_SEGMENT = strict_object(number=NUMBER, checks={"type": "array", "items": _CHECK})
SCHEMA = strict_object(segments={"type": "array", "items": _SEGMENT})


def build_request(case: Case, before: str, segments: Sequence[str], last: bool) -> Request:
    blocks = [tagged("earlier_text", before)] if before else []
    for number, segment in enumerate(segments, 1):
        blocks.append(f'<segment number="{number}">\n{escape(segment)}\n</segment>\n')
    blocks.append("The response ends here." if last else "The response goes on after this.")
    return request_for(case, INSTRUCTIONS, "".join(blocks), SCHEMA)
