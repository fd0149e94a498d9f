"""Group responses that share a table, a question or text, and give each group to one split."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Literal

from scipy.cluster.hierarchy import DisjointSet

from critic.measuring import truth
from dre.errors import InputError
from dre.records import Record
from dre.tables.duplicates import distinct_tables, near_duplicates, plain
from dre.tables.table import cell_text, table_key
from training.data.examples import Responses
from training.data.overlap import text_key
from training.recipes.recipe import Data

Split = Literal["train", "validation", "test"]

# A question or sentence that would tie more of the tables together is a stock phrase.
_LARGEST_GROUP = 0.2


def split_responses(
    paths: list[Path], test_paths: list[Path], data: Data, dropped: Counter[str]
) -> dict[Split, Responses]:
    """Read the files, and split their responses. Those of `test_paths` are all for the test."""
    responses = read_responses([path for path in paths if path not in test_paths])
    is_test = [bool(data.test_values) and is_test_record(r.record, data) for r in responses]
    responses += (tests := read_responses(test_paths))
    is_test += [True] * len(tests)
    if data.test_values and not any(is_test):
        raise InputError(f"no record's {data.split_by} is one of {', '.join(data.test_values)}")

    groups = _groups(responses, data, is_named=any(is_test))
    tested = {group for group, is_named in zip(groups, is_test, strict=True) if is_named}
    shares = data.validation_tables, 0 if tested else data.test_tables
    places = _places(set(groups) - tested, *shares)
    splits: dict[Split, Responses] = {"train": [], "validation": [], "test": []}
    for response, group, is_named in zip(responses, groups, is_test, strict=True):
        if group in tested and not is_named:
            dropped["on a table of the test set"] += len(response.segments)
        else:
            splits[places.get(group, "test")].append((response, group))
    return splits


def read_responses(paths: list[Path]) -> list[truth.Example]:
    return [each for path in paths for each in truth.read_examples(path, mixed=True)]


def is_test_record(record: Record, data: Data) -> bool:
    return _field(record, data) in data.test_values


def _field(record: Record, data: Data) -> str:
    if not data.split_by:
        raise InputError("data.test_values needs data.split_by, the field that holds those values")
    name, *steps = data.split_by.split(".")
    is_ours = name in Record.model_fields
    value = getattr(record, name) if is_ours else (record.model_extra or {}).get(name)
    for step in steps:
        value = value.get(step) if isinstance(value, dict) else None
    if value is None:
        raise InputError(f"record {record.id}: it has no field {data.split_by!r} to split by")
    return cell_text(value)


def _groups(responses: list[truth.Example], data: Data, *, is_named: bool) -> list[str]:
    """Each response's group. Where the user has named the test set, only tables tie them."""
    cases = {id(each.case): each.case for each in responses}
    keys = {at: [table_key(table) for table in case.tables] for at, case in cases.items()}
    tables = distinct_tables(table for case in cases.values() for table in case.tables)
    names, sets = list(tables), DisjointSet(tables)
    for first, second in near_duplicates(*[list(tables.values())] * 2):
        sets.merge(names[first], names[second])
    for together in keys.values():
        _merge_all(sets, together)

    own = [keys[id(each.case)][0] for each in responses]
    if data.split_by and not is_named:
        by_value = defaultdict(list)
        for response, key in zip(responses, own, strict=True):
            by_value[_field(response.record, data)].append(key)
        for together in by_value.values():
            _merge_all(sets, together)
    if not is_named:
        _merge_repeats(sets, responses, own)
    first_keys = {sets[min(subset)]: min(subset) for subset in sets.subsets()}
    return [first_keys[sets[key]] for key in own]


def _merge_repeats(sets: DisjointSet, responses: list[truth.Example], keys: list[str]) -> None:
    """Tie the tables that share a question or text, the rarest first."""
    holders: dict[Hashable, set[str]] = defaultdict(set)
    for response, key in zip(responses, keys, strict=True):
        for mark in _marks(response):
            holders[mark].add(key)
    limit = _LARGEST_GROUP * len(sets)
    for together in sorted(map(sorted, holders.values()), key=lambda each: (len(each), each)):
        if sum(map(sets.subset_size, {sets[key] for key in together})) <= limit:
            _merge_all(sets, together)


def _marks(response: truth.Example) -> Iterator[Hashable]:
    if question := plain(response.case.question):
        yield "question", question
    # A sentence with no figure is more likely a model's habit than a copy.
    with_figures = (each for each in response.segments if any(map(str.isdigit, each)))
    yield from filter(None, map(text_key, ["".join(response.segments), *with_figures]))


def _merge_all(sets: DisjointSet, keys: list[str]) -> None:
    for key in keys[1:]:
        sets.merge(keys[0], key)


def _places(groups: set[str], validation: float, test: float) -> dict[str, Split]:
    """By a hash of the group, so that its split stays when more data is added."""
    positions = {g: int(hashlib.sha256(g.encode()).hexdigest()[:8], 16) / 16**8 for g in groups}
    places: dict[str, Split] = {
        group: "test" if at < test else "validation" if at >= 1 - validation else "train"
        for group, at in positions.items()
    }
    order = sorted(groups, key=positions.__getitem__)
    if len(order) >= 5:  # among few groups, chance could leave a set empty
        places |= {order[0]: "test"} if test else {}
        places |= {order[-1]: "validation"} if validation else {}
    return places
