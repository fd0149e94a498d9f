"""Give each clean passage one error, of the kind that has been made least."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from critic.measuring import truth
from dre.judges.cells.index import TableIndex
from training.data.examples import Pair, source_of
from training.data.synthetic.excerpts import excerpts
from training.data.synthetic.missing_rows import remove_listed_row, remove_row
from training.data.synthetic.passages import Passage
from training.data.synthetic.wrong_values import mix_up_columns, mix_up_rows, near_miss
from training.recipes.recipe import Excerpts

ERRORS: dict[str, Callable[[Passage, random.Random], Iterator[Pair]]] = {
    error.__name__: error
    for error in (remove_listed_row, mix_up_columns, near_miss, mix_up_rows, remove_row)
}
_MOST_SEGMENTS = 12  # of a response; each is read with all the text before it


def synthetic_pairs(
    clean: list[tuple[truth.Example, str]],
    limits: Excerpts | None,
    most_a_question: int,
    rng: random.Random,
) -> Iterator[Pair]:
    """`clean` has each response with its table's key. Pairs are made only as they are asked for."""
    questions = defaultdict(list)
    for response, table in clean:
        questions[table, response.table, response.case.question].append(response)
    made = Counter[str]()

    def spoil(passage: Passage) -> tuple[str, Pair] | None:
        for name in sorted(ERRORS, key=made.__getitem__):
            if pair := next(ERRORS[name](passage, rng), None):
                made[name] += 1
                return name, pair
        return None

    for (table, _, _), responses in rng.sample(list(questions.items()), len(questions)):
        passages = list(_passages(responses))
        rng.shuffle(passages)
        if limits and passages:
            passages = list(excerpts(passages, limits, rng))
        spoiled = filter(None, map(spoil, passages))
        for name, pair in islice(spoiled, most_a_question):
            source = source_of(responses[0])
            faulty, twin = (replace(each, origin=name, table=table, source=source) for each in pair)
            yield faulty, twin


def _passages(responses: list[truth.Example]) -> Iterator[Passage]:
    case = responses[0].case
    index = TableIndex(case.table)
    for response in responses:
        before = ""
        for number, segment in enumerate(response.segments[:_MOST_SEGMENTS], 1):
            passage = Passage(case, index, before, segment, number == len(response.segments))
            if not passage.findings and (passage.anchors or passage.lists):
                yield passage
            before += segment
