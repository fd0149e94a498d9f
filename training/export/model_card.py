"""The README of an exported critic."""

import json
from pathlib import Path
from typing import Any

import yaml

from critic.model import prompt
from critic.model.checkpoint import CriticSettings
from dre.judges import Case
from dre.tables import Table
from training.data.card import Card, escaped
from training.recipes.recipe import Recipe
from training.stages.preflight.models import is_folder_name

PREVALENCE = 0.03  # about the share of real segments that have a DRE

_COLUMNS = {"f1": "F1", "auroc": "AUROC", "recall": "Recall", "false_alarms": "False-positive rate"}
_PRIVATE = {"train_files", "test_files", "test_values", "verl_overrides"}  # may hold paths
_EXAMPLE = Case(
    Table(header=["Crew", "Wins"], rows=[["Heron", "16"], ["Tern", "7"]]),
    "How many more wins has Heron than Tern?",
)


def figure_table(figures: dict[str, Any]) -> str:
    titles = [*_COLUMNS.values(), f"Precision at {PREVALENCE:.0%}", "Format failures"]
    lines = [f"| Errors | Examples | {' | '.join(titles)} |", "|---" * (len(titles) + 2) + "|"]
    for name, each in figures.items():
        estimates = [*(each[column] for column in _COLUMNS), precision_at(PREVALENCE, each)]
        cells = [name.replace("_", " "), f"{each['n']:,}", *map(shown, estimates)]
        lines.append(f"| {' | '.join(cells)} | {each['format_failures']:.0%} |")
    return "\n".join(lines)


def precision_at(prevalence: float, figures: dict[str, Any]) -> dict[str, float | None]:
    """By Bayes' rule. The interval pairs the worse ends of both rates, and the better ones."""
    recall, false_positives = figures["recall"], figures["false_alarms"]
    if not recall["value"] or false_positives["value"] is None:
        return {"value": None}

    def precision(ours: str, theirs: str) -> float:
        hits = prevalence * recall[ours]
        return float(hits / (hits + (1 - prevalence) * false_positives[theirs] or 1))

    ends = {"value": "value", "low": "high", "high": "low"}
    return {name: precision(name, other) for name, other in ends.items()}


def shown(estimate: dict[str, Any]) -> str:
    if estimate["value"] is None:
        return "–"
    return "{value:.2f} ({low:.2f}–{high:.2f})".format(**estimate)


def write_prompt_files(folder: Path, settings: CriticSettings) -> None:
    """The prompt and a request, for those who call the critic without this package."""
    segment, version = "Heron has 16 wins and Tern has 9.", settings.prompt_version
    messages = prompt.build_messages(_EXAMPLE, "", segment, True, settings.mode, version)
    request = {
        "model": "critic",
        "messages": [{"role": each.role, "content": each.content} for each in messages],
        "temperature": 0,
        "max_tokens": settings.max_tokens or 1,
    }
    (folder / "prompt.txt").write_text(messages[0].content + "\n", encoding="utf-8")
    (folder / "example-request.json").write_text(json.dumps(request, indent=2) + "\n")


def model_card(
    recipe: Recipe,
    data: Card,
    settings: CriticSettings,
    origin: dict[str, str],
    figures: dict[str, Any],
) -> str:
    """`origin` says which `weights` these are, beside what `provenance` gives."""
    facts = {"library_name": "transformers", "pipeline_tag": "text-generation"}
    is_on_hub = not is_folder_name(recipe.base_model)
    front = facts | ({"base_model": recipe.model} if is_on_hub else {})
    # A local folder's path means nothing to a reader, and may say too much.
    base = recipe.model if is_on_hub else f"the local folder {Path(recipe.model).name}"
    sources = sorted({name for key in ("sft", "grpo") for name in data.sets[key].sources})
    made = {
        "Weights": origin["weights"],
        "Base model": "none: trained from scratch" if recipe.toy else base,
        "Its revision": origin.get("revision", "unknown"),
        "Code": f"dre {origin['version']}, commit {origin.get('commit', 'unknown')}",
        "Responses, and who labelled them": "; ".join(sources),
    }
    rows = "\n".join(f"| {name} | {escaped(value)} |" for name, value in made.items())
    stages = {"seed": recipe.seed} | {
        name: getattr(recipe, name).model_dump(mode="json", exclude=_PRIVATE)
        for name in ("data", "sft", "grpo")
    }
    rule = (
        "Its written judgment decides."
        if settings.mode == "reason"
        else f"It flags a segment from a score of {settings.threshold:.4g}, which had the best "
        f"balanced accuracy on {data.sets['validation'].examples:,} validation examples."
    )
    measured = figure_table(figures) if figures else "The test set was empty: nothing is measured."
    return f"""---
{yaml.safe_dump(front | {"tags": ["dre", "tables", "critic"]}, sort_keys=False)}---

# A critic of data referencing errors

It reads a table, a question and one segment of a response, and says whether the segment misreads \
the table.

```sh
dre critic serve THIS_FOLDER
dre annotate responses.jsonl -o judged.jsonl --judge critic:hf:THIS_FOLDER
```

It knows the prompt `{settings.prompt_version}` in {settings.mode} mode, and no other. {rule} \
`prompt.txt` is its system prompt, and `example-request.json` is a whole chat request, whose \
`model` should be the name that it is served under.

| Made from | |
|---|---|
{rows}

"By labels" means the `label` fields of the data. Any other name is a judge's, so those examples \
are model-labelled.

## Measured

On the test set, which has as many clean segments as faulty ones. In use only about \
{PREVALENCE:.0%} of segments are faulty, so precision is given at that share. Intervals are 95%, \
by bootstrap over tables. An unreadable reply counts as no flag. The figures say how well it \
agrees with the data's labels. Inserted errors are easier than real ones.

{measured}

## Data

{data.summary()}

{data.checks()}

## Recipe

```yaml
{yaml.safe_dump(stages, sort_keys=False)}```
"""
