"""Choose balanced sets, without duplicates, from real and synthetic examples."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from critic.measuring import truth
from dre.errors import InputError
from dre.tables.table import table_key
from training.data.examples import Example, Pair, Split, real_examples, split_of
from training.data.lengths import Lengths
from training.data.synthetic.pairs import synthetic_pairs
from training.recipes.recipe import Recipe

_Responses = list[tuple[truth.Example, str]]  # each with its table's key
_SYNTHETIC_PAIRS_A_QUESTION = 4


@dataclass(frozen=True)
class Selection:
    sets: dict[str, list[Example]]
    responses: int
    dropped: Counter[str]
    missing_pairs: int  # from the two training sets
    more_responses: int | None  # that should make them up; None if there is no telling


def select(paths: list[Path], recipe: Recipe, lengths: Lengths) -> Selection:
    data, dropped = recipe.data, Counter[str]()
    by_split: dict[Split, _Responses] = {"train": [], "validation": [], "test": []}
    for path in paths:
        for response in truth.read_examples(path):
            key = table_key(response.case.table)
            by_split[split_of(key, data.validation_tables, data.test_tables)].append(
                (response, key)
            )
    total = sum(map(len, by_split.values()))
    # A judge is best measured against labels, so they displace verdicts in the test set.
    labelled = [each for each in by_split["test"] if each[0].annotator is None]
    pools = {name: _Pool(name, each, recipe, lengths, dropped) for name, each in by_split.items()}
    real_test = _Pool("test", labelled, recipe, lengths, dropped) if labelled else pools["test"]

    wanted = data.sft // 2 + data.grpo // 2
    training, supply = pools["train"].mixed(wanted)
    border = math.ceil(len(training) * (data.sft // 2) / max(wanted, 1))
    sets = {
        "sft": training[:border],
        "grpo": training[border:],
        "validation": pools["validation"].mixed(data.validation // 2)[0],
        "test": real_test.real(data.test // 2) + pools["test"].synthetic(data.test // 2),
    }
    return Selection(
        {name: [example for pair in pairs for example in pair] for name, pairs in sets.items()},
        total,
        dropped,
        wanted - len(training),
        math.ceil(total * (1 / supply - 1)) if supply else None,
    )


def refuse_empty(selection: Selection, paths: list[Path]) -> None:
    if selection.missing_pairs and not (selection.sets["sft"] or selection.sets["grpo"]):
        dropped = "".join(f"; {count:,} were {why}" for why, count in selection.dropped.items())
        raise InputError(
            f"{', '.join(map(str, paths))}: the {selection.responses:,} responses give no pair of "
            f"a faulty and a clean segment to train on{dropped}. Sample more responses, "
            "or insert errors with --synthetic"
        )


class _Pool:
    """The examples of one split. None is handed out twice."""

    def __init__(
        self,
        split: Split,
        responses: _Responses,
        recipe: Recipe,
        lengths: Lengths,
        dropped: Counter[str],
    ) -> None:
        # A held-out set says more when it is spread over many tables.
        self._most = _SYNTHETIC_PAIRS_A_QUESTION if split == "train" else 1
        # No one reads a test example's reason, and a limit on it would favour the simple cases.
        self._longest_reply = math.inf if split == "test" else recipe.data.max_reply_tokens
        self._responses, self._recipe, self._lengths = responses, recipe, lengths
        self._dropped, self._random = dropped, random.Random(recipe.seed)
        self._taken: set[bytes] = set()

    def mixed(self, count: int) -> tuple[list[Pair], float]:
        """Up to `count` pairs in the recipe's shares, and the share of them that could be had."""
        wanted_synthetic = round(count * self._recipe.data.synthetic)
        wanted = count - wanted_synthetic, wanted_synthetic
        found = self.real(wanted[0]), self.synthetic(wanted[1])
        supply = min((len(f) / w for f, w in zip(found, wanted, strict=True) if w), default=1)
        kept = [p for f, w in zip(found, wanted, strict=True) for p in f[: round(w * supply)]]
        # Pairs on one question stay together, for `sft.share_prompts`.
        groups = defaultdict(list)
        for pair in kept:
            groups[pair[1].table, pair[1].case.question].append(pair)
        order = self._random.sample(list(groups.values()), len(groups))
        return [pair for group in order for pair in group], supply

    def real(self, count: int) -> list[Pair]:
        return list(islice(self._real_pairs(), count))

    def synthetic(self, count: int) -> list[Pair]:
        clean = [each for each in self._responses if each[0].truth.has_dre is False]
        pairs = synthetic_pairs(clean, self._recipe.data.excerpts, self._most, self._random)
        return list(islice((pair for pair in pairs if all(map(self._take, pair))), count))

    def _real_pairs(self) -> Iterator[Pair]:
        """A clean partner from the same source, so that a generator's style is no clue."""
        faulty: list[Example] = []
        clean: dict[object, list[Example]] = defaultdict(list)
        for example in self._distinct():
            (faulty if example.has_dre else clean[example.source]).append(example)
        for example in filter(self._take, faulty):
            stocks = [clean[example.source], *sorted(clean.values(), key=len, reverse=True)]
            partners = (stock.pop() for stock in stocks for _ in range(len(stock)))
            if partner := next(filter(self._take, partners), None):
                yield example, partner

    def _distinct(self) -> list[Example]:
        copies = defaultdict(list)
        for response, table in self._responses:
            self._drop("without a verdict", sum(t.has_dre is None for t in response.truths))
            for example in real_examples(response, table):
                copies[example.key].append(example)
        examples = []
        for same in copies.values():
            if len({example.has_dre for example in same}) > 1:
                self._drop("judged both ways", len(same))
            else:
                self._drop("duplicates", len(same) - 1)
                examples.append(same[0])
        return self._random.sample(examples, len(examples))

    def _take(self, example: Example) -> bool:
        data, mode = self._recipe.data, self._recipe.mode
        if example.key in self._taken:
            self._drop("duplicates", 1)
            return False
        self._taken.add(example.key)
        is_too_long = (
            self._lengths.of_prompt(example.messages(mode)) > data.max_prompt_tokens
            or self._lengths.of_reply(example.reply(mode)) > self._longest_reply
        )
        self._drop("too long", is_too_long)
        return not is_too_long

    def _drop(self, why: str, count: int) -> None:
        if count:
            self._dropped[why] += count
