"""Gather responses into the groups that get a row of scores, keeping runs apart."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import PurePath
from typing import NamedTuple

from dre.errors import InputError
from dre.evaluation.breakdowns import Value
from dre.evaluation.observations import GroupKey, Observation, Question


@dataclass(frozen=True)
class Group:
    key: GroupKey
    observations: list[Observation]
    files: list[str] = field(default_factory=list)
    repeats: int = 0  # records with the id and the question of an earlier one
    by: dict[str, Value] = field(default_factory=dict)  # which part of a larger group this is

    @property
    def names(self) -> dict[str, Value]:
        return {**self.key._asdict(), **self.by}

    @property
    def questions(self) -> set[Question]:
        return {each.question for each in self.observations}

    def on(self, questions: Collection[Question]) -> "Group":
        kept = [each for each in self.observations if each.question in questions]
        return replace(self, observations=kept)

    def split(self, name: str, level: Callable[[Observation], tuple[int, Value]]) -> list["Group"]:
        """Split by a function that gives each response's level, with its rank for sorting."""
        parts: dict[tuple[int, Value], list[Observation]] = defaultdict(list)
        for each in self.observations:
            parts[level(each)].append(each)
        return [
            replace(self, observations=parts[rank, value], by=self.by | {name: value})
            for rank, value in sorted(parts, key=lambda part: part[0])
        ]


class Entry(NamedTuple):
    """One record."""

    identity: tuple[str, Question]  # with its id
    observations: list[Observation]


def form_groups(by_file: Mapping[GroupKey, Mapping[str, list[Entry]]]) -> Iterator[Group]:
    """Files that answer the same questions are separate runs; others are pieces of one run."""
    for key, files in by_file.items():
        pieces = []
        for (file, entries), name in zip(files.items(), _short_names(list(files)), strict=True):
            passes = _passes(entries)
            for number, each in enumerate(passes, 1):
                run = f"{name} #{number}" if len(passes) > 1 else name
                pieces.append(_group(key._replace(run=run), each, [file]))
        if key.run is None and _repeat_questions(pieces):
            yield from pieces
        else:
            yield _group(key, [entry for each in files.values() for entry in each], list(files))


def _group(key: GroupKey, entries: list[Entry], files: list[str]) -> Group:
    repeats = len(entries) - len({entry.identity for entry in entries})
    return Group(key, [x for entry in entries for x in entry.observations], files, repeats)


def _passes(entries: list[Entry]) -> list[list[Entry]]:
    """Cut a file that lists the same records in the same order again, as joined runs do."""
    identities = [entry.identity for entry in entries]
    size = len(set(identities))
    if size == 1 or identities != identities[:size] * (len(entries) // size):
        return [entries]
    return [entries[start : start + size] for start in range(0, len(entries), size)]


def _repeat_questions(pieces: list[Group]) -> bool:
    # A benchmark may ask a question twice, so a small overlap proves nothing.
    pairs = combinations([piece.questions for piece in pieces], 2)
    return any(2 * len(a & b) >= min(len(a), len(b)) for a, b in pairs)


def _short_names(files: list[str]) -> list[str]:
    stems = [PurePath(file.removesuffix(".gz")).stem for file in files]
    return stems if len(set(stems)) == len(files) else files


def on_shared_questions(groups: Sequence[Group]) -> list[Group]:
    """Keep, of each dataset, the questions that every group on it has."""
    shared: dict[str | None, set[Question]] = {}
    for group in groups:
        dataset = group.key.dataset
        shared[dataset] = group.questions & shared.get(dataset, group.questions)
        if not shared[dataset]:
            raise InputError(f"no question of {dataset or 'the records'} is shared by all models")
    return [group.on(shared[group.key.dataset]) for group in groups]
