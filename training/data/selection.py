"""Choose balanced sets, without duplicates or leaks, from real and synthetic examples."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from critic.measuring.truth import Truth
from dre.errors import InputError
from dre.records import Record
from training.data.examples import Example, Pair, Responses, real_examples
from training.data.lengths import Lengths
from training.data.matching import matched_pairs
from training.data.overlap import leaks
from training.data.splitting import split_responses
from training.data.synthetic.pairs import synthetic_pairs
from training.data.targets import reason_for
from training.recipes.recipe import Recipe

_SYNTHETIC_PAIRS_PER_QUESTION = 4


@dataclass(frozen=True)
class Selection:
    sets: dict[str, list[Example]]
    test_records: list[Record]
    responses: int
    dropped: Counter[str]
    doubtful: int  # pairs that SFT passed on to GRPO, for want of a sound reason
    missing_pairs: int  # from the two training sets
    more_responses: int | None  # that should make them up; None if there is no telling


def select(
    paths: list[Path], test_paths: list[Path], recipe: Recipe, lengths: Lengths
) -> Selection:
    data, dropped = recipe.data, Counter[str]()
    splits = split_responses(paths, test_paths, data, dropped)
    train, validation, test = (Pool(each, recipe, lengths, dropped) for each in splits.values())
    sft, grpo, supply = train.training_pairs()
    inserted = round(data.validation // 2 * data.synthetic)
    held_out = {
        "validation": [
            *islice(validation.real(), data.validation // 2 - inserted),
            *islice(validation.synthetic(1), inserted),
        ],
        "test": [
            *islice(test.real(), data.test // 2),
            *islice(test.synthetic(1), data.test // 2 * data.synthetic_test),
        ],
    }
    sets = {"sft": flat(sft), "grpo": flat(grpo)}
    for name, pairs in held_out.items():
        seen = [example for each in sets.values() for example in each]
        sets[name] = flat(without_leaks(pairs, seen, dropped))
    total = sum(map(len, splits.values()))
    return Selection(
        sets,
        list({id(each.record): each.record for each, _ in splits["test"]}.values()),
        total,
        dropped,
        train.doubtful,
        data.sft // 2 + data.grpo // 2 - len(sft) - len(grpo),
        math.ceil(total * (1 / supply - 1)) if supply else None,
    )


def flat(pairs: list[Pair]) -> list[Example]:
    return [example for pair in pairs for example in pair]


def without_leaks(pairs: list[Pair], seen: list[Example], dropped: Counter[str]) -> list[Pair]:
    """Check the chosen examples themselves, whatever the grouping made of their responses."""
    found = leaks(flat(pairs), seen)
    kept = [pair for at, pair in enumerate(pairs) if not any(found[2 * at : 2 * at + 2])]
    if len(kept) < len(pairs):
        dropped["held out, but like a training example"] += 2 * (len(pairs) - len(kept))
    return kept


def refuse_empty(selection: Selection, paths: list[Path]) -> None:
    if selection.missing_pairs and not (selection.sets["sft"] or selection.sets["grpo"]):
        dropped = "".join(f"; {count:,} were {why}" for why, count in selection.dropped.items())
        raise InputError(
            f"{', '.join(map(str, paths))}: the {selection.responses:,} responses give no pair of "
            f"a faulty and a clean segment to train on{dropped}. Sample more responses, "
            "or insert errors with --synthetic"
        )


class Pool:
    """The examples of one split. None is handed out twice."""

    def __init__(
        self, responses: Responses, recipe: Recipe, lengths: Lengths, dropped: Counter[str]
    ) -> None:
        self._responses, self._recipe, self._lengths = responses, recipe, lengths
        self._dropped, self._random = dropped, random.Random(recipe.seed)
        self._taken: set[bytes] = set()
        self._truths: dict[bytes, Truth] = {}
        self.doubtful = 0

    def training_pairs(self) -> tuple[list[Pair], list[Pair], float]:
        """SFT's and GRPO's pairs in the recipe's shares, and the share that could be had."""
        data = self._recipe.data
        whole = data.sft // 2, data.grpo // 2
        inserted = [round(count * data.synthetic) for count in whole]
        quotas = [(whole[0] - inserted[0], whole[1] - inserted[1]), (inserted[0], inserted[1])]
        sources = self.real(), self.synthetic(_SYNTHETIC_PAIRS_PER_QUESTION)
        found = [
            (*self._fill(source, *quota), *quota)
            for source, quota in zip(sources, quotas, strict=True)
            if sum(quota)
        ]
        supply = min(((len(a) + len(b)) / (m + n) for a, b, m, n in found), default=1)
        sft, grpo = list[Pair](), list[Pair]()
        for taught, others, sft_quota, grpo_quota in found:
            # In a shortage, every part shrinks alike.
            total, border = round((sft_quota + grpo_quota) * supply), math.ceil(sft_quota * supply)
            sft += (kept := taught[: min(border, total)])
            grpo += (others + taught[len(kept) :])[: min(total - len(kept), grpo_quota)]
        return self._shuffled(sft), self._shuffled(grpo), supply

    def real(self) -> Iterator[Pair]:
        """Labelled segments come first, since a label is surer than a judge's verdict."""
        examples = self._distinct()
        faulty = [each for each in examples if each.has_dre]
        faulty.sort(key=lambda each: not each.source.endswith(", by labels"))
        clean = [each for each in examples if not each.has_dre]
        yield from matched_pairs(faulty, clean, self._take, self._recipe.seed)

    def synthetic(self, per_question: int) -> Iterator[Pair]:
        clean = [each for each in self._responses if each[0].truth.has_dre is False]
        pairs = synthetic_pairs(clean, self._recipe.data.excerpts, per_question, self._random)
        return (pair for pair in pairs if all(map(self._take, pair)))

    def _fill(self, pairs: Iterator[Pair], sft: int, grpo: int) -> tuple[list[Pair], list[Pair]]:
        taught, others = list[Pair](), list[Pair]()
        for pair in pairs:
            if len(taught) < sft and (targets := self._with_reasons(pair)):
                taught.append(targets)
            elif len(others) < grpo:
                self.doubtful += len(taught) < sft
                others.append(pair)
            else:
                self._drop("without a sound reason", 2)
            if (len(taught), len(others)) == (sft, grpo):
                break
        return taught, others

    def _with_reasons(self, pair: Pair) -> Pair | None:
        mode, limit = self._recipe.mode, self._recipe.data.max_reply_tokens
        if mode == "verdict":
            return pair
        both = []
        for example in pair:
            reason = example.reason or reason_for(example, self._truths[example.key])
            both.append(replace(example, reason=reason or ""))
            if not reason or self._lengths.of_reply(both[-1].reply(mode)) > limit:
                return None
        return both[0], both[1]

    def _shuffled(self, pairs: list[Pair]) -> list[Pair]:
        """Pairs on one question stay together, for `sft.share_prompts`."""
        groups = defaultdict(list)
        for pair in pairs:
            groups[pair[0].table, pair[0].case.question].append(pair)
        order = self._random.sample(list(groups.values()), len(groups))
        return [pair for group in order for pair in group]

    def _distinct(self) -> list[Example]:
        """One copy of each segment, in random order."""
        copies = defaultdict(list)
        # A label outranks a verdict on the same segment.
        for response, table in sorted(self._responses, key=lambda r: r[0].annotator is not None):
            self._drop("without a verdict", sum(t.has_dre is None for t in response.truths))
            for example, known in real_examples(response, table):
                copies[example.key].append((example, response.annotator is None))
                self._truths.setdefault(example.key, known)
        examples = []
        for same in copies.values():
            if len({each.has_dre for each, is_label in same if is_label == same[0][1]}) > 1:
                self._drop("judged both ways", len(same))
            else:
                self._drop("duplicates", len(same) - 1)
                examples.append(same[0][0])
        return self._random.sample(examples, len(examples))

    def _take(self, example: Example) -> bool:
        if example.key in self._taken:
            self._drop("duplicates", 1)
            return False
        self._taken.add(example.key)
        tokens = self._lengths.of_prompt(example.messages(self._recipe.mode))
        self._drop("too long", is_too_long := tokens > self._recipe.data.max_prompt_tokens)
        return not is_too_long

    def _drop(self, why: str, count: int) -> None:
        if count:
            self._dropped[why] += count
