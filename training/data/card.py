"""What a data folder holds: counts, lengths and sources, for people and for the next stage."""

import html
import re
import statistics
from collections import Counter
from pathlib import Path

from pydantic import BaseModel

from critic.model import prompt
from dre.errors import InputError
from dre.io.versioned import Stored
from training.data.examples import Example
from training.data.lengths import Lengths
from training.stages.resuming import file_digest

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
    doubtful: int = 0  # examples in GRPO's set that SFT could not have
    shared_questions: int | None = None  # None on a card of 0.1.0, which checked no overlap
    blind_auroc: float | None = None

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
            f"\n\nLengths are in tokens, by {escaped(Path(self.tokens_counted_by).name)}. "
            f"Segments left out: {dropped}. None was cut."
        )

    def checks(self) -> str:
        """What was verified about leaks."""
        if self.shared_questions is None:
            return "Tables were split by their exact cells. Near-duplicates were not looked for."
        sentences = [
            "Checked on the examples themselves: no validation or test example has a training "
            "example's text, its table, or a near-duplicate of its table."
        ]
        if self.shared_questions:
            sentences.append(
                f"{self.shared_questions:,} test examples have a question that is also asked in "
                "training, of other tables."
            )
        if self.blind_auroc is not None:
            sentences.append(
                "A classifier that never sees the table predicts the training labels with "
                f"AUROC {self.blind_auroc:.2f}, where 0.50 is chance."
            )
        return " ".join(sentences)

    def to_markdown(self) -> str:
        parts = [
            "# Training data for a DRE critic",
            f"From {self.responses:,} responses in {escaped(', '.join(self.inputs))}. "
            "The prompt is "
            f"`{self.prompt_version}`, in {self.mode} mode, and never shows gold.",
            self.summary(),
            self.checks(),
            self.doubtful
            and f"{self.doubtful:,} examples are in GRPO's set because their pair has no sound "
            "reason for SFT: the true cell is unknown, or the evidence disputes the label.",
            self.shortage,
        ]
        for field in ("judgments", "origins", "sources"):
            counts = {name: getattr(each, field) for name, each in self.sets.items()}
            rows = [f"| {field.title()} | {' | '.join(counts)} |", "|---" * (len(counts) + 1) + "|"]
            for key in sorted({key for each in counts.values() for key in each}):
                cells = " | ".join(f"{each.get(key, 0):,}" for each in counts.values())
                rows.append(f"| {escaped(key)} | {cells} |")
            parts.append("\n".join(rows))
        return "\n\n".join(part for part in parts if isinstance(part, str)) + "\n"


def escaped(text: str) -> str:
    """A user's text, on one line, with no HTML or Markdown left in it."""
    marked = re.sub(r"[\\`*\[\]|~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
    return html.escape(marked, quote=False)


def describe(
    name: str, examples: list[Example], mode: prompt.Mode, lengths: Lengths, sha256: str
) -> SetCard:
    replies = [lengths.of_reply(each.reply(mode)) for each in examples if name == "sft"]
    prompts = [lengths.of_prompt(example.messages(mode)) for example in examples] or [0]
    return SetCard(
        examples=len(examples),
        faulty=sum(example.has_dre for example in examples),
        tables=len({example.table for example in examples}),
        median_prompt_tokens=statistics.median_low(prompts),
        longest_prompt_tokens=max(prompts),
        longest_reply_tokens=max(replies, default=0),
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
    if card.mode != mode:
        raise InputError(
            f"{path}: the data is in {card.mode} mode, and the recipe in {mode} mode. "
            "Run `dre train data` with --recipe"
        )
    for name, each in card.sets.items():
        file = folder / f"{name}.parquet"
        if not file.is_file() or file_digest(file) != each.sha256:
            raise InputError(f"{file}: it is not the file in the card. Run `dre train data` again")
    return card
