"""The shape of a text, line by line: headings, lists and their lead-ins, tables and code."""

import re
from enum import IntEnum
from typing import NamedTuple


class Role(IntEnum):
    PROSE = 0
    HEADING = 1
    ITEM = 2
    TABLE_ROW = 3
    BLANK = 4  # or a rule
    CODE = 5  # of a program, not data


class Line(NamedTuple):
    """`heading`, `lead_in` and `header` are the numbers of earlier lines, or -1."""

    start: int
    end: int
    role: Role
    paragraph: int
    heading: int
    lead_in: int  # the line that introduces an item or a table, or an item's parent
    header: int  # the first row of its table


_ROLES = re.compile(
    r"[ \t]*+(?:(?P<BLANK>[-=|:+_* \t\r]*$)|(?P<HEADING>#+ |\*\*[^*]{1,80}\*\*:?\s*$)"
    r"|(?P<TABLE_ROW>\||[^|]*\|[^|]*\|)"
    r"|(?P<ITEM>[-*•+–·] |[・•]|\**\d{1,3}[.)、]|(?i:row|index) ?\d))"
)
_PROGRAM = re.compile(r"\s*```\s*(?:sql|python|py|r|bash|js|javascript)\b", re.IGNORECASE)


def read_lines(text: str) -> list[Line]:
    lines: list[Line] = []
    start, paragraph, heading, header, prose = 0, 0, -1, -1, -1
    parents: list[tuple[int, int]] = []  # the indent and number of each open item
    is_code = False
    for number, line in enumerate(text.split("\n")):
        match = _ROLES.match(line)
        role = Role[match.lastgroup or ""] if match else Role.PROSE
        if "```" in line:
            is_code, role = bool(_PROGRAM.match(line)), Role.BLANK
        elif is_code:
            role = Role.CODE
        lead_in = -1
        if role is Role.BLANK:
            paragraph += not line.strip()
            header = header if line.strip() else -1
        else:
            indent = len(line) - len(line.lstrip())
            # Bullets under a numbered item belong to it even when they are not indented.
            depth = 2 * indent + (role is not Role.ITEM or not line.lstrip("* \t")[:1].isdigit())
            while parents and parents[-1][0] >= depth:
                parents.pop()
            lead_in = parents[-1][1] if parents else prose
            header = (number if header < 0 else header) if role is Role.TABLE_ROW else -1
            if role is Role.ITEM:
                parents.append((depth, number))
            elif role is Role.HEADING or (role is Role.PROSE and not indent):
                # Plain lines under "Wins:" are its items too.
                is_listed = (
                    lead_in >= 0 and lines[lead_in].paragraph == paragraph and len(line) < 80
                )
                opened = is_listed and text.endswith(":", 0, lines[lead_in].end) and line[-1] != ":"
                prose, parents = lead_in if opened else number, []
        lines.append(Line(start, start + len(line), role, paragraph, heading, lead_in, header))
        if role is Role.HEADING:
            heading = number
        start += len(line) + 1
    return lines
