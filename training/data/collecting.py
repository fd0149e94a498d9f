"""Generate and annotate, a round of questions at a time, until the data's quota is met."""

import random
import sys
from itertools import count
from pathlib import Path

from dre.errors import InputError
from dre.judges.loading import load_judge
from dre.llm import Sampling, Session
from dre.pipeline import run_stage
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import Generate
from dre.records.files import read_records, write_records
from dre.records.segments import SplitRule
from training.data.lengths import Lengths
from training.data.selection import select
from training.recipes.recipe import Recipe


def named_annotator(recipe: Recipe) -> str:
    if not recipe.collect.annotator:
        raise InputError(
            "this recipe needs an annotator, whose verdicts the critic will learn. Name a strong "
            "model, such as anthropic:MODEL or openai:MODEL@URL, in collect.annotator "
            "(for reproduce.sh, in ANNOTATOR)"
        )
    return recipe.collect.annotator


async def collect(
    recipe: Recipe, questions: Path, generator: str, session: Session, lengths: Lengths
) -> list[Path]:
    """The annotated files. A round that has finished costs nothing when it is run again."""
    annotate = Annotate(load_judge(named_annotator(recipe), session), SplitRule())
    records = list(read_records(questions))
    if not records:
        raise InputError(f"{questions}: it holds no records")
    random.Random(recipe.seed).shuffle(records)
    size, folder = recipe.collect.questions_a_round, recipe.output / "responses"
    rounds = ((lap, at) for lap in count() for at in range(0, len(records), size))
    paths: list[Path] = []
    sampled = 0
    while True:
        lap, at = next(rounds)
        asked, generated, judged = (
            folder / f"{step}-{len(paths) + 1:03}.jsonl.gz"
            for step in ("asked", "generated", "judged")
        )
        batch = records[at : at + size][: recipe.collect.most_responses - sampled]
        sampled += write_records(batch, asked, overwrite=False)
        # The first lap sends no seed, which a hosted model may refuse; later laps must differ.
        generate = Generate(session.model(generator), sampling=Sampling(seed=lap or None))
        await run_stage(generate, asked, generated, ahead=session.options.records_ahead)
        await run_stage(annotate, generated, judged, "refresh", ahead=session.options.records_ahead)
        _refuse_mostly_unknown(judged)
        paths.append(judged)
        missing = select(paths, recipe, lengths).missing_pairs
        print(f"{sampled:,} responses; {missing:,} faulty segments to go", file=sys.stderr)
        if not missing or sampled >= recipe.collect.most_responses:
            return paths


def _refuse_mostly_unknown(judged: Path) -> None:
    """More rounds would only pay for more verdicts that cannot be used."""
    statuses = [each.status for record in read_records(judged) for each in record.responses]
    if 2 * statuses.count("unknown") > len(statuses):
        raise InputError(
            f"{judged}: {statuses.count('unknown')} of {len(statuses)} responses got no verdict. "
            "Their `error` and `failure` fields say why; the same command retries them"
        )
