"""Join the records that are samples of one prompt and model, as a log has one on each line."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any, Self

from critic.voting.stored import has_unknown, has_verdicts, refuse_gold
from dre.records import Record

_PROMPT = ("dataset", "model", "run", "question", "context", "table_format", "prompt_style")
_GOLD = ("gold", "gold_canonical")
# Written anew for the joined record, or else the same in all of its parts.
_SHARED = {*_PROMPT, *_GOLD, "table", "tables", "history", "method", "version", "responses"}
_SHARED |= {"judge", "prompt_version", "judge_saw_gold", "vote", "fingerprint"}


class Pool:
    """Add every record, then iterate. They wait on disk, since samples may be far apart."""

    def __init__(self, *, keeps_verdicts: bool, allows_gold: bool) -> None:
        self.judges_that_failed: set[str] = set()  # among the verdicts that are kept
        self.added = 0
        self._keeps_verdicts, self._allows_gold = keeps_verdicts, allows_gold
        self._file = TemporaryFile()  # noqa: SIM115
        self._groups: list[list[int]] = []  # of offsets in the file
        self._by_prompt: dict[bytes, list[tuple[list[str] | None, list[int]]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._groups)

    def add(self, record: Record) -> None:
        if self._keeps_verdicts and record.responses and has_verdicts(record):
            if not self._allows_gold:
                refuse_gold(record)
            if record.judge and any(map(has_unknown, record.responses)):
                self.judges_that_failed.add(record.judge)
        self._group_of(record).append(self._file.tell())
        self._file.write(record.to_line())
        self.added += 1

    def __iter__(self) -> Iterator[Record]:
        """A record for each prompt, in the order of their first samples."""
        return (_joined(list(map(self._read, offsets))) for offsets in self._groups)

    def _read(self, offset: int) -> Record:
        self._file.seek(offset)
        return Record.model_validate(json.loads(self._file.readline()))

    def _group_of(self, record: Record) -> list[int]:
        # Without a question, a shared table does not show that the prompt was the same.
        has_prompt = (record.question or record.context) and record.responses
        known = self._by_prompt.setdefault(_prompt_key(record), []) if has_prompt else []
        for at, (gold, group) in enumerate(known):
            # Two golds are two questions, which differ in something that the records leave out.
            if None in (gold, record.gold) or gold == record.gold:
                known[at] = gold or record.gold, group
                return group
        new: list[int] = []
        self._groups.append(new)
        known.append((record.gold, new))
        return new


def _prompt_key(record: Record) -> bytes:
    parts = [
        [getattr(record, name) or None for name in (*_PROMPT, "method")],
        [(table.title, table.digest()) for table in record.tables],
        [(turn.role, turn.text) for turn in record.history],
    ]
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).digest()


def _joined(records: list[Record]) -> Record:
    """The first record with all responses. Fields that differ go into each one's `source`."""
    first, *others = records
    if not others:
        return first
    if len({(record.judge, record.prompt_version) for record in records}) > 1:
        for record in records:
            record.clear_verdicts()
    owns = [record.model_dump(exclude_unset=True, exclude=_SHARED) for record in records]
    differing = _differing(owns)
    for record, own in zip(records, owns, strict=True):
        source = {name: value for name, value in own.items() if name in differing}
        for response in record.responses if source else ():
            setattr(response, _free_name(response.model_extra or {}), source)
    for name in differing & (first.model_extra or {}).keys():
        delattr(first, name)
    if marked := next((record for record in records if record.gold), None):
        for name in filter(marked.model_fields_set.__contains__, _GOLD):
            setattr(first, name, getattr(marked, name))
    if any(record.judge_saw_gold for record in others):
        first.judge_saw_gold = True
    first.responses = [response for record in records for response in record.responses]
    return first


def _differing(owns: list[dict[str, Any]]) -> set[str]:
    names = {name for own in owns for name in own}
    return {name for name in names if any(own.get(name) != owns[0].get(name) for own in owns)}


def _free_name(taken: Iterable[str]) -> str:
    name = "source"
    while name in taken:
        name = f"record_{name}"
    return name
