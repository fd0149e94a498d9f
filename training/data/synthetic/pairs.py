"""Give each clean passage one error, of the kind that has been made least."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from critic.measuring import truth
from training.data.examples import Pair, Responses, source_of
from training.data.synthetic.excerpts import excerpts
from training.data.synthetic.missing_rows import remove_listed_row, remove_row
from training.data.synthetic.sites import Sites
from training.data.synthetic.wrong_values import mix_up_columns, mix_up_rows, near_miss
from training.recipes.recipe import Excerpts

ERRORS: dict[str, Callable[[Sites, random.Random], Iterator[Pair]]] = {
    error.__name__: error
    for error in (remove_listed_row, mix_up_columns, near_miss, mix_up_rows, remove_row)
}
_MAX_SEGMENTS = 12  # of a response


def synthetic_pairs(
    clean: Responses, limits: Excerpts | None, per_question: int, rng: random.Random
) -> Iterator[Pair]:
    """Pairs are made only as they are asked for."""
    questions = defaultdict(list)
    for response, group in clean:
        questions[group, response.table, response.case.question].append(response)
    made = Counter[str]()

    def corrupt(sites: Sites) -> tuple[str, Pair] | None:
        if (sites.anchors or sites.lists) and not sites.findings:
            for name in sorted(ERRORS, key=made.__getitem__):
                if pair := next(ERRORS[name](sites, rng), None):
                    made[name] += 1
                    return name, pair
        return None

    for (group, _, _), responses in rng.sample(list(questions.items()), len(questions)):
        places = [
            (each, at) for each in responses for at in range(len(each.segments[:_MAX_SEGMENTS]))
        ]
        rng.shuffle(places)
        segments: Iterator[Sites] = (_sites(*place) for place in places)
        if limits:
            segments = excerpts(list(segments), limits, rng)
        for name, pair in islice(filter(None, map(corrupt, segments)), per_question):
            source = source_of(responses[0])
            faulty, right = (
                replace(each, origin=name, table=group, source=source) for each in pair
            )
            yield faulty, right


def _sites(response: truth.Example, at: int) -> Sites:
    before, is_last = "".join(response.segments[:at]), at + 1 == len(response.segments)
    return Sites(response.case, before, response.segments[at], is_last)
