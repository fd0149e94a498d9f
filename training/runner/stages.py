"""Plan SFT or GRPO for this machine, and carry the plan out."""

import sys
from dataclasses import dataclass
from functools import partial

from dre.errors import InputError, WorkerDied
from dre.io.writing import open_output
from training.backends.trl.command import trl_command
from training.backends.verl.command import verl_command
from training.backends.verl.watching import catch_up
from training.data import card as cards
from training.data.lengths import Lengths
from training.data.parquet import read_rows
from training.export.drafts import drafted
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder, grpo_start
from training.stages.launching import Command, Ended
from training.stages.preflight import checks, models
from training.stages.preflight.checks import Check
from training.stages.preflight.hardware import Gpu, visible_gpus
from training.stages.provenance import provenance
from training.stages.resuming import StageName

GPUS_OF_A_NODE = 8  # assumed by a dry run on a machine with none


@dataclass(frozen=True)
class Plan:
    name: StageName
    recipe: Recipe
    command: Command
    checks: list[Check]


def gpus_of(recipe: Recipe) -> list[Gpu]:
    """The GPUs that the run may use."""
    return visible_gpus()[: recipe.processes] if recipe.device == "gpu" else []


def plan_stage(recipe: Recipe, name: StageName, *, with_data: bool = True) -> Plan:
    """Without `with_data`, only what can be known before there is any is checked."""
    uses_verl, gpus = name == "grpo" and recipe.grpo.backend == "verl", gpus_of(recipe)
    if recipe.processes is None:
        is_parallel = recipe.device == "gpu" and (name == "sft" or uses_verl)
        processes = (len(gpus) or GPUS_OF_A_NODE) if is_parallel else 1
        recipe = recipe.model_copy(update={"processes": processes})
    has_data = with_data and (recipe.data_folder / cards.FILE_NAME).exists()
    card = cards.read_card(recipe.data_folder, recipe.mode) if has_data else None
    folder = StageFolder(recipe, name)
    command = verl_command(recipe, card, gpus) if uses_verl else trl_command(recipe, folder, gpus)

    found = [checks.check_batch(recipe, name)]
    if with_data:
        found.append(_check_data(recipe, name, card))
        found.append(checks.check_earlier_runs(recipe, name, has_data=has_data))
    if not recipe.toy and not StageFolder(recipe, "sft").is_done:
        found.append(checks.check_model(recipe.model))
    found.append(checks.check_trainer(recipe, name))
    if recipe.device == "gpu":
        longest = card.sets[name].longest_prompt_tokens if card else recipe.data.max_prompt_tokens
        found.append(checks.check_memory(recipe, name, longest, gpus))
    return Plan(name, recipe, command, found)


def train(plan: Plan, *, restart: bool = False) -> Ended | None:
    """Run the trainer to its end. None if the stage had already finished."""
    recipe, folder = plan.recipe, StageFolder(plan.recipe, plan.name)
    for check in plan.checks:
        if check.outcome == "warning":
            print(f"warning: {check.name}: {check.detail}", file=sys.stderr)
    if restart or not folder.is_done:
        checks.refuse(plan.checks, "failed", "lacking")
    with folder.claimed(restart=restart):
        if folder.is_done:
            print(f"{folder.path}: this stage has already finished.", file=sys.stderr)
            return None
        with open_output(folder.recipe_file, overwrite=True) as file:
            file.write(recipe.to_yaml().encode())
        if plan.name == "grpo":
            _merge_sft_adapter(recipe)
        follow = partial(catch_up, folder, recipe.mode)
        follow(is_running=False)
        ended = plan.command.run(follow)
        follow(is_running=False)
        refuse_failure(f"The trainer of {folder.path}", ended)
        folder.mark_done(provenance(recipe))
        return ended


def refuse_failure(what: str, ended: Ended) -> None:
    if ended.code:
        message = f"{what} stopped with code {ended.code}. The same command resumes it"
        raise InputError(message) if ended.code == 2 else WorkerDied(message)


def _check_data(recipe: Recipe, name: StageName, card: cards.Card | None) -> Check:
    if card is None:
        making = f"dre train data IN... -o {recipe.data_folder}"
        return Check("data", "lacking", f"there is none yet; run: {making}")
    data, described = recipe.data, card.sets[name]
    method, count, longest = (
        card.tokens_counted_by,
        described.examples,
        described.longest_prompt_tokens,
    )
    fits = longest <= data.max_prompt_tokens and (
        name == "grpo" or described.longest_reply_tokens <= data.max_reply_tokens
    )
    if method != recipe.base_model or not fits:
        is_at_hand = models.local_folder(recipe.base_model)
        lengths = Lengths.of_model(recipe.base_model if is_at_hand else None)
        sizes = [
            size
            for row in read_rows(recipe.data_folder, name)
            if (size := lengths.of_prompt(row["prompt"])) <= data.max_prompt_tokens
            and all(
                lengths.of_reply(each["content"]) <= data.max_reply_tokens
                for each in row.get("completion", ())
            )
        ]
        method, count, longest = lengths.method, len(sizes), max(sizes, default=0)
    detail = (
        f"{count:,} of {described.examples:,} examples fit, by {method}; "
        f"the longest prompt has {longest:,} tokens"
    )
    if count < (batch := getattr(recipe, name).batch):
        return Check("data", "failed", f"{detail}. That is less than one batch of {batch}")
    if count < described.examples:
        return Check("data", "warning", f"{detail}. The rest are left out, and not cut")
    if method == "estimate":
        return Check("data", "warning", f"{detail}. With the model's tokenizer, some may not")
    return Check("data", "ok", detail)


def _merge_sft_adapter(recipe: Recipe) -> None:
    if not grpo_start(recipe).exists():
        checks.refuse([checks.check_libraries("train")], "lacking")
        from training.export.weights import write_whole_model

        with drafted(grpo_start(recipe)) as draft:
            write_whole_model(str(StageFolder(recipe, "sft").weights), draft, "auto")
