from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, echo

from dre.cli import options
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
    from training.data.building import build_data, lengths_for

    sizes = {"data.sft": sft, "data.grpo": grpo, "data.synthetic": synthetic}
    recipe = recipes.recipe_with(recipe_name, changes, {**sizes, "mode": mode, "seed": seed})
    lengths = lengths_for(tokenizer or (recipe.model if recipe_name else None))
    card = build_data(inputs, output, recipe, lengths, overwrite=overwrite)
    if as_json:
        options.print_json(card.model_dump())
    else:
        print(card.summary())
    if card.shortage:
        echo(card.shortage, err=True)
    if not card.sets["validation"].examples:
        echo(
            "warning: the validation set is empty, so no F1 is logged and no threshold is picked",
            err=True,
        )


def collect(
    recipe_name: recipes.RecipeName,
    questions: Annotated[Path, Argument(help="Records, as `dre load` writes them.")],
    model: options.ModelString,
    annotator: Annotated[str | None, Option(metavar="J", help="[default: the recipe's]")] = None,
    output: recipes.RunFolder = None,
    changes: recipes.Changes = None,
    concurrency: options.Concurrency = 64,
    timeout: options.Timeout = 600,
    retries: options.Retries = 3,
    cache: options.CachePath = None,
    no_cache: options.NoCache = False,
) -> None:
    """Generate and annotate until there are enough faulty segments. Prints the files."""
    from dre.cli.running import Outcome, run_in
    from dre.llm import CallOptions, Session
    from training.data.building import lengths_for
    from training.data.collecting import collect, named_annotator

    flags = {"output": output, "collect.annotator": annotator}
    recipe = recipes.recipe_with(recipe_name, changes, flags)
    named_annotator(recipe)
    session = Session(CallOptions(concurrency, timeout, retries, cache, no_cache))
    paths = run_in(session, collect(recipe, questions, model, session, lengths_for(recipe.model)))
    print(*paths, sep="\n")
    Outcome(paths).exit_if_failed()
