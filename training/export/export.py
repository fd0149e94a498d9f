"""`dre train export`: merge, pick the threshold, measure, and write the card."""

from pathlib import Path
from typing import Any, NamedTuple

from critic.model.checkpoint import FILE_NAME, CriticSettings
from dre.errors import InputError
from dre.io.files import read_text
from dre.io.versioned import Stored
from training.data.card import read_card
from training.data.parquet import read_held_out
from training.export.measuring import figures_by_origin, judge_examples, pick_threshold
from training.export.model_card import model_card
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder

MEASUREMENTS = "measurements.json"


class Measurements(Stored):
    made_from: list[Any]
    threshold: float
    readable_verdicts: int
    figures: dict[str, Any]


class Source(NamedTuple):
    path: str
    description: str
    identity: object  # equal for equal weights
    is_ready: bool = True


def find_source(recipe: Recipe, choice: str | None) -> Source:
    """`choice` is `base`, `sft`, `grpo` or a folder. None is the last stage that has finished."""
    choice = choice or ("sft" if _only_sft_has_run(recipe) else "grpo")
    if choice == "base":
        return Source(recipe.model, "the base model, untrained", recipe.model)
    if choice not in ("sft", "grpo"):
        folder = next(Path(choice).glob("actor"), Path(choice))
        if not folder.is_dir():
            raise InputError(f"--from {choice}: it is not base, sft, grpo or a checkpoint's folder")
        stamps = sorted([each.name, each.stat().st_mtime] for each in folder.iterdir())
        return Source(str(folder), f"the checkpoint {Path(choice).name}", stamps)
    stage = StageFolder(recipe, "sft" if choice == "sft" else "grpo")
    weights, latest = stage.weights, stage.path / "latest_checkpointed_iteration.txt"
    if latest.exists():
        weights = stage.path / f"global_step_{read_text(latest).strip()}" / "actor"
    description = "SFT" if choice == "sft" else "SFT and then GRPO"
    return Source(str(weights), description, stage.started_with, stage.is_done)


def _only_sft_has_run(recipe: Recipe) -> bool:
    return StageFolder(recipe, "sft").is_done and not StageFolder(recipe, "grpo").path.exists()


def export(recipe: Recipe, source: Source, target: Path, *, overwrite: bool) -> Measurements:
    """The threshold and the figures. A finished export of the same weights is left as it is."""
    from training.export.weights import drafted, write_whole_model

    card = read_card(recipe.data_folder, recipe.mode)
    made_from = [source.identity, card.sets["validation"].sha256, card.sets["test"].sha256]
    if earlier := _earlier_export(target, made_from, overwrite):
        return earlier
    validation, test = (read_held_out(recipe.data_folder, name) for name in ("validation", "test"))
    if not validation and not test:
        raise InputError(f"{recipe.data_folder}: it has no held-out example to prove a critic on")

    with drafted(target) as draft:
        # bfloat16 is what a GPU serves; a CPU gains nothing by it.
        write_whole_model(source.path, draft, "bfloat16" if recipe.device == "gpu" else "auto")
        settings = CriticSettings(mode=recipe.mode)
        if recipe.mode == "reason":
            settings.temperature, settings.max_tokens = 0, recipe.data.max_reply_tokens
        settings.save(draft)
        verdicts = judge_examples(draft, validation, "validation")
        settings.threshold = pick_threshold(validation, verdicts)
        settings.save(draft)
        tested = judge_examples(draft, test, "test")
        figures = figures_by_origin(test, tested)
        measurements = Measurements(
            made_from=made_from,
            threshold=settings.threshold,
            readable_verdicts=sum(each.status != "unknown" for each in verdicts + tested),
            figures=figures,
        )
        measurements.write(draft / MEASUREMENTS)
        readme = model_card(recipe, card, settings, source.description, figures)
        (draft / "README.md").write_text(readme, encoding="utf-8")
    return measurements


def _earlier_export(target: Path, made_from: object, overwrite: bool) -> Measurements | None:
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return None
    # Replacing removes the folder, so it must be one of ours.
    if not all((target / name).exists() for name in (MEASUREMENTS, FILE_NAME)):
        raise InputError(f"{target}: it exists, and is not an exported critic; name another")
    if overwrite:
        return None
    earlier = Measurements.read(target / MEASUREMENTS)
    if earlier.made_from != made_from:
        raise InputError(f"{target}: it holds another critic. Name another, or use --overwrite")
    return earlier
