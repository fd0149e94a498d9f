"""The README of an exported critic."""

from typing import Any

import yaml

from critic.model.checkpoint import CriticSettings
from training.data.card import Card
from training.recipes.recipe import Recipe

_COLUMNS = {"f1": "F1", "auroc": "AUROC", "recall": "Recall", "false_alarms": "False alarms"}


def figure_table(figures: dict[str, Any]) -> str:
    lines = [
        f"| Errors | Examples | {' | '.join(_COLUMNS.values())} | Format failures |",
        "|---" * (len(_COLUMNS) + 3) + "|",
    ]
    for name, each in figures.items():
        cells = [name.replace("_", " "), f"{each['n']:,}", *(_shown(each[c]) for c in _COLUMNS)]
        lines.append(f"| {' | '.join(cells)} | {each['format_failures']:.0%} |")
    return "\n".join(lines)


def _shown(estimate: dict[str, Any]) -> str:
    return (
        "–"
        if estimate["value"] is None
        else "{value:.2f} ({low:.2f}–{high:.2f})".format(**estimate)
    )


def model_card(
    recipe: Recipe, data: Card, settings: CriticSettings, origin: str, figures: dict[str, Any]
) -> str:
    facts = {"library_name": "transformers", "pipeline_tag": "text-generation"}
    # A local folder's path means nothing to a reader, and may say too much.
    base = recipe.model if recipe.model.count("/") == 1 and recipe.model[0].isalnum() else None
    front = facts | ({"base_model": base} if base else {}) | {"tags": ["dre", "tables", "critic"]}
    stages = recipe.model_dump(mode="json", include={"seed", "data", "sft", "grpo"})
    measured = figure_table(figures) if figures else "The test set was empty: nothing is measured."
    return f"""---
{yaml.safe_dump(front, sort_keys=False)}---

# A critic of data referencing errors

It reads a table, a question and one segment of a response, and says whether the segment misreads \
the table. Its weights are from {origin}.

```sh
dre critic serve THIS_FOLDER
dre annotate responses.jsonl -o judged.jsonl --judge critic:hf:THIS_FOLDER
```

It knows the prompt `{settings.prompt_version}` in {settings.mode} mode, and no other. It flags \
a segment from a score of {settings.threshold:.4g}, which was picked on \
{data.sets["validation"].examples:,} validation examples for the best balanced accuracy.

## Measured

On tables that neither training nor validation had, with as many clean segments as faulty ones. \
Intervals are 95%, by bootstrap over tables. An unreadable reply counts as no flag. The figures \
say how well it agrees with the data's labels, which may be a model's. Inserted errors are easier \
than real ones.

{measured}

## Data

{data.summary()}

## Recipe

```yaml
{yaml.safe_dump(stages, sort_keys=False)}```
"""
