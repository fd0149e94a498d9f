"""`dre train export`: merge, measure, and write the card."""

from pathlib import Path
from typing import Any, NamedTuple

from critic.model.checkpoint import FILE_NAME, CriticSettings
from dre.errors import InputError
from dre.io.versioned import Stored
from training.data.card import read_card
from training.data.parquet import read_held_out
from training.export import measuring
from training.export.drafts import drafted
from training.export.model_card import model_card, write_prompt_files
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder
from training.stages.preflight.checks import Check
from training.stages.provenance import provenance

MEASUREMENTS = "measurements.json"
TEST_JUDGMENTS = "test-judgments.json"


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
        return Source(recipe.base_model, "the base model, untrained", recipe.model)
    if choice not in ("sft", "grpo"):
        folder = next(Path(choice).glob("actor"), Path(choice))
        if not folder.is_dir():
            raise InputError(f"--from {choice}: it is not base, sft, grpo or a checkpoint's folder")
        stamps = sorted([each.name, each.stat().st_mtime] for each in folder.iterdir())
        return Source(str(folder), f"the checkpoint {Path(choice).name}", stamps)
    stage = StageFolder(recipe, "sft" if choice == "sft" else "grpo")
    description = "SFT" if choice == "sft" else "SFT and then GRPO"
    if best := stage.best:
        description += f", at step {best.step}, chosen on the validation set"
    identity = [stage.started_with, best.step, best.f1] if best else stage.started_with
    return Source(str(stage.weights), description, identity, stage.is_done)


def check_source(source: Source) -> Check:
    if source.is_ready:
        return Check("weights", "ok", source.path)
    fix = "Train on, or name a checkpoint with --from"
    return Check("weights", "lacking", f"{source.path} is not finished. {fix}")


def default_target(recipe: Recipe, choice: str | None) -> Path:
    return recipe.output / (f"critic-{Path(choice).name}" if choice else "critic")


def local_judge(recipe: Recipe, folder: Path) -> str:
    return f"critic:hf:{folder}?batch_size={32 if recipe.device == 'gpu' or recipe.toy else 8}"


def _only_sft_has_run(recipe: Recipe) -> bool:
    return StageFolder(recipe, "sft").is_done and not StageFolder(recipe, "grpo").path.exists()


def export(recipe: Recipe, source: Source, target: Path, *, overwrite: bool) -> Measurements:
    """The threshold and the figures. A finished export of the same weights is left as it is."""
    card = read_card(recipe.data_folder, recipe.mode)
    made_from = [source.identity, card.sets["validation"].sha256, card.sets["test"].sha256]
    if earlier := _earlier_export(target, made_from, overwrite):
        return earlier
    validation, test = (read_held_out(recipe.data_folder, name) for name in ("validation", "test"))
    if not validation and not test:
        raise InputError(f"{recipe.data_folder}: it has no held-out example to prove a critic on")
    from training.export.weights import write_whole_model

    with drafted(target) as draft:
        # bfloat16 is what a GPU serves; on a CPU, `hf:` computes in float32.
        write_whole_model(source.path, draft, "bfloat16" if recipe.device == "gpu" else "auto")
        settings = CriticSettings(mode=recipe.mode, prompt_version=card.prompt_version)
        if recipe.mode == "reason":
            settings.temperature, settings.max_tokens = 0, recipe.data.max_reply_tokens
        settings.save(draft)
        judge, validated = local_judge(recipe, draft), []
        if recipe.mode == "verdict" or not test:
            validated = measuring.judge_examples(judge, validation, "validation")
        if recipe.mode == "verdict":  # in reason mode, the written judgment decides
            settings.threshold = measuring.pick_threshold(validation, validated)
            settings.save(draft)
        tested = measuring.judge_examples(judge, test, "test")
        measuring.Judgments(judgments=tested).write(draft / TEST_JUDGMENTS)
        measurements = Measurements(
            made_from=made_from,
            threshold=settings.threshold,
            readable_verdicts=sum(each.judgment is not None for each in validated + tested),
            figures=measuring.figures_by(measuring.origins_of, test, tested),
        )
        measurements.write(draft / MEASUREMENTS)
        made_with = provenance(recipe) | StageFolder(recipe, "sft").provenance
        origin = {"weights": source.description, **made_with}
        readme = model_card(recipe, card, settings, origin, measurements.figures)
        (draft / "README.md").write_text(readme, encoding="utf-8", errors="replace")
        write_prompt_files(draft, settings)
    return measurements


def _earlier_export(target: Path, made_from: object, overwrite: bool) -> Measurements | None:
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return None
    # Its weights will be replaced, so it must be one of ours.
    if not all((target / name).exists() for name in (MEASUREMENTS, FILE_NAME)):
        raise InputError(f"{target}: it exists, and is not an exported critic; name another")
    if overwrite:
        return None
    earlier = Measurements.read(target / MEASUREMENTS)
    if earlier.made_from != made_from:
        raise InputError(
            f"{target}: it holds another critic. "
            "Move it, or run `dre train export` with --overwrite"
        )
    return earlier
