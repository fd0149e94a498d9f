"""Write measured tables into a page of the docs, each under its `<!-- name -->` mark."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def table(*rows: list[str]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def fill(page: Path, sections: dict[str, str]) -> None:
    text = page.read_text()
    for name, content in sections.items():
        opening = f"<!-- {name} -->\n"
        text = re.sub(rf"{opening}(?:\|.*\n)*", lambda _, new=f"{opening}{content}\n": new, text)
    page.write_text(text)
