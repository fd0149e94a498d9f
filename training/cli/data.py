from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, echo

from dre.cli import options
from dre.llm import CallOptions
from training.calls import COLLECTING
from training.cli import options as recipes


def data(
    inputs: Annotated[list[Path], Argument(metavar="IN...", help="Annotated or labelled records.")],
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write.")],
    recipe_name: Annotated[
        str | None, Option("--recipe", help="Take the settings and the tokenizer from this one.")
    ] = None,
    sft: Annotated[int | None, Option(min=0, help="Examples for SFT. [default: 2000]")] = None,
    grpo: Annotated[int | None, Option(min=0, help="Examples for GRPO. [default: 5712]")] = None,
    synthetic: Annotated[
        float | None, Option(min=0, max=1, help="The share with inserted errors. [default: 0]")
    ] = None,
    mode: Annotated[Literal["reason", "verdict"] | None, Option(help="[default: reason]")] = None,
    tokenizer: Annotated[
        str | None, Option(help="Count tokens with this model's. [default: estimate them]")
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="[default: 0]")] = None,
    changes: recipes.Changes = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Make balanced SFT, GRPO, validation and test sets."""
    from training.data.building import build_data
    from training.data.lengths import Lengths

    sizes = {"data.sft": sft, "data.grpo": grpo, "data.synthetic": synthetic}
    recipe = recipes.recipe_with(recipe_name, changes, {**sizes, "mode": mode, "seed": seed})
    lengths = Lengths.of_model(tokenizer or (recipe.base_model if recipe_name else None))
    card = build_data(inputs, output, recipe, lengths, overwrite=overwrite)
    if as_json:
        options.print_json(card.model_dump())
    else:
        print(card.summary(), card.checks(), sep="\n")
    if card.shortage:
        echo(card.shortage, err=True)
    if not card.sets["validation"].examples:
        echo(
            "warning: the validation set is empty, so the last checkpoint is kept, not the best",
            err=True,
        )


@options.call_flags(defaults=COLLECTING)
def collect(
    recipe_name: recipes.RecipeName,
    questions: Annotated[Path, Argument(help="Records, as `dre load` writes them.")],
    model: options.ModelString,
    annotator: Annotated[str | None, Option(metavar="J", help="[default: the recipe's]")] = None,
    output: recipes.RunFolder = None,
    changes: recipes.Changes = None,
    *,
    calls: CallOptions,
) -> None:
    """Generate and annotate until there are enough faulty segments. Prints the files."""
    from dre.cli.running import Outcome
    from dre.concurrency import run_blocking
    from dre.records.files import read_records
    from training.data.collecting import Collector, named_annotator
    from training.data.lengths import Lengths
    from training.data.selection import select

    flags = {"output": output, "collect.annotator": annotator}
    recipe = recipes.recipe_with(recipe_name, changes, flags)
    judge = named_annotator(recipe)
    lengths = Lengths.of_model(recipe.model)

    def missing(paths: list[Path]) -> int:
        return select(paths, [], recipe, lengths).missing_pairs

    async def work() -> list[Path]:
        async with Collector.open(recipe, judge, calls) as collector:
            records = list(read_records(questions))
            return await collector.rounds(records, model, recipe.output / "responses", missing)

    paths = run_blocking(work())
    print(*paths, sep="\n")
    Outcome(paths).exit_if_failed()
