"""What a data folder holds: counts, lengths and sources, for people and for the next stage."""

import statistics
from collections import Counter
from pathlib import Path

from pydantic import BaseModel

from critic.model import prompt
from dre.errors import InputError
from dre.io.versioned import Stored
from training.data.examples import Example
from training.data.lengths import Lengths

FILE_NAME = "card.json"


class SetCard(BaseModel):
    examples: int
    faulty: int
    tables: int
    median_prompt_tokens: int
    longest_prompt_tokens: int
    longest_reply_tokens: int
    judgments: dict[str, int]
    origins: dict[str, int]
    sources: dict[str, int]
    sha256: str


class Card(Stored):
    prompt_version: str = prompt.VERSION
    mode: prompt.Mode
    inputs: list[str]
    responses: int
    tokens_counted_by: str
    sets: dict[str, SetCard]
    dropped: dict[str, int]
    missing_faulty: int
    more_responses: int | None

    @property
    def shortage(self) -> str | None:
        if not self.missing_faulty:
            return None
        more = f"about {self.more_responses:,} more" if self.more_responses else "more"
        return (
            f"The training sets are {self.missing_faulty:,} faulty segments short, and were made "
            f"smaller to stay balanced. To fill them, sample and annotate {more} responses."
        )

    def summary(self) -> str:
        lines = [
            "| Set | Examples | Faulty | Tables | Median prompt | Longest prompt | Longest reply |",
            "|---|---|---|---|---|---|---|",
        ]
        for name, each in self.sets.items():
            figures = each.model_dump(exclude={"judgments", "origins", "sources", "sha256"})
            lines.append(f"| {name} | {' | '.join(f'{n:,}' for n in figures.values())} |")
        dropped = ", ".join(f"{count:,} {why}" for why, count in self.dropped.items()) or "none"
        return "\n".join(lines) + (
            f"\n\nLengths are in tokens, by {self.tokens_counted_by}. "
            f"Segments left out: {dropped}. None was cut."
        )

    def to_markdown(self) -> str:
        parts = [
            "# Training data for a DRE critic",
            f"From {self.responses:,} responses in {', '.join(self.inputs)}. The prompt is "
            f"`{self.prompt_version}`, in {self.mode} mode, and never shows gold. "
            "No table is in more than one of training, validation and test.",
            self.summary(),
            self.shortage,
        ]
        for field in ("judgments", "origins", "sources"):
            counts = {name: getattr(each, field) for name, each in self.sets.items()}
            rows = [f"| {field.title()} | {' | '.join(counts)} |", "|---" * (len(counts) + 1) + "|"]
            for key in sorted({key for each in counts.values() for key in each}):
                cells = " | ".join(f"{each.get(key, 0):,}" for each in counts.values())
                rows.append(f"| {' '.join(key.replace('|', '/').split())} | {cells} |")
            parts.append("\n".join(rows))
        return "\n\n".join(filter(None, parts)) + "\n"


def describe(examples: list[Example], mode: prompt.Mode, lengths: Lengths, sha256: str) -> SetCard:
    prompts = [lengths.of_prompt(example.messages(mode)) for example in examples] or [0]
    return SetCard(
        examples=len(examples),
        faulty=sum(example.has_dre for example in examples),
        tables=len({example.table for example in examples}),
        median_prompt_tokens=statistics.median_low(prompts),
        longest_prompt_tokens=max(prompts),
        longest_reply_tokens=max((lengths.of_reply(e.reply(mode)) for e in examples), default=0),
        judgments=Counter[str](example.judgment for example in examples),
        origins=Counter(example.origin for example in examples),
        sources=Counter(example.source for example in examples),
        sha256=sha256,
    )


def read_card(folder: Path, mode: prompt.Mode) -> Card:
    path = folder / FILE_NAME
    if not path.exists():
        raise InputError(f"{folder}: no data here yet. Run: dre train data IN... -o {folder}")
    card = Card.read(path)
    if (card.prompt_version, card.mode) != (prompt.VERSION, mode):
        raise InputError(
            f"{path}: the data has the prompt {card.prompt_version} in {card.mode} mode, and the "
            f"recipe needs {prompt.VERSION} in {mode} mode. Run `dre train data` with --recipe"
        )
    return card
