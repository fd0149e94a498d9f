from typing import Annotated

from typer import Exit, Option, echo

from dre.cli import options
from dre.llm import CallOptions
from training.calls import COLLECTING
from training.cli import options as recipes
from training.cli.stages import show_checks

_STAGES = "fetch, smoke, collect, data, sft, grpo, export, trial, compare"


@options.call_flags(defaults=COLLECTING)
def run(
    recipe_name: recipes.RecipeName,
    start: Annotated[
        str | None, Option("--from", metavar="STAGE", help=f"The first stage, of: {_STAGES}.")
    ] = None,
    until: Annotated[str | None, Option(metavar="STAGE", help="The last stage.")] = None,
    output: recipes.RunFolder = None,
    changes: recipes.Changes = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the stages, costs and checks; start nothing.")
    ] = False,
    as_json: options.AsJson = False,
    *,
    calls: CallOptions,
) -> None:
    """Collect data, train, export and measure a critic. The same command resumes."""
    import training
    from training.export.comparison import to_markdown
    from training.runner.estimate import estimate
    from training.runner.planning import check_run, chosen_stages

    recipe = recipes.recipe_with(recipe_name, changes, {"output": output})
    if dry_run:
        stages, costs = chosen_stages(start, until), estimate(recipe)
        lines = [
            f"{c.name}: {c.value:,.{int(0 < c.value < 10)}f} {c.unit}\n    {c.how}" for c in costs
        ]
        text = f"# Stages\n{', '.join(stages)}\n\n# Estimates, for a whole run\n" + "\n".join(lines)
        document = {"stages": stages, "estimates": [each._asdict() for each in costs]}
        show_checks(text, document, check_run(recipe, stages), as_json)
        return
    result = training.run(recipe, start=start, until=until, calls=calls)
    if as_json:
        critic = result.critic and str(result.critic)
        options.print_json(
            {"output": str(result.output), "critic": critic, "comparison": result.comparison}
        )
    elif result.comparison:
        print(to_markdown(result.comparison), end="")
    if result.critic:
        echo(
            f"The critic is in {result.critic}. Serve it with: dre critic serve {result.critic}",
            err=True,
        )
    if result.has_failed_calls:
        echo("Some calls of the trial failed. The same command retries them.", err=True)
        raise Exit(options.FAILED_CALLS)


def smoke(
    recipe_name: recipes.RecipeName,
    random_weights: Annotated[
        bool, Option("--random-weights", help="Build the model from its architecture; no download.")
    ] = False,
    output: recipes.RunFolder = None,
    changes: recipes.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Run two steps of every stage at full size, and report memory and speed."""
    from training.runner.smoke import smoke

    recipe = recipes.recipe_with(recipe_name, changes, {"output": output})
    report = smoke(recipe, random_weights=random_weights)
    if as_json:
        options.print_json(report.model_dump())
    else:
        print(report.to_text())
    if any(step.outcome == "failed" for step in report.steps):
        raise Exit(options.FAILED_CALLS)
