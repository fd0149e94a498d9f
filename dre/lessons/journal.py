"""A build's record, in `PACK/build/`: its settings, and every proposal with its score."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from dre.errors import InputError, describe_invalid
from dre.files import read_json
from dre.lessons.pack import read_pack, save_edit
from dre.lessons.proposing import Edit
from dre.records import read_lines
from dre.writing import replacing


class Proposal(BaseModel):
    version: int = 1
    position: int  # in the build's passes over the training questions
    question: str | int
    pack: str  # the digest of the pack that it was made for
    edit: Edit | None = None
    score_before: float | None = None
    score: float | None = None
    accepted: bool = False
    error: str | None = None


class Journal:
    def __init__(self, pack: Path) -> None:
        self.pack, self._log = pack, pack / "build/proposals.jsonl"
        self.proposals = read_proposals(pack)

    @classmethod
    @contextmanager
    def claimed(cls, pack: Path, settings: dict[str, Any]) -> Iterator[Self]:
        path = pack / "build/settings.json"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(path.with_name("lock")).acquire(timeout=0)
        except Timeout:
            raise InputError(f"{pack}: another run is building this pack") from None
        except OSError as error:
            raise InputError(f"{pack}: cannot be written: {error.strerror}") from None
        with lock:
            journal, settings = cls(pack), json.loads(json.dumps(settings))
            earlier = read_json(path) if journal.proposals else settings
            if changed := [key for key in settings if settings[key] != earlier.get(key)]:
                raise InputError(
                    f"{pack}: it was built with other {', '.join(changed)}. "
                    "To go on from its lessons, copy them to a new folder"
                )
            write_json(path, settings)
            journal._apply_last()
            yield journal

    def add(self, proposal: Proposal) -> None:
        """The log is written first, so that no lesson is ever in the pack without its entry."""
        self.proposals.append(proposal)
        with replacing(self._log) as file:
            for each in self.proposals:
                file.write(json.dumps(each.model_dump()).encode() + b"\n")
        self._apply_last()
        self._applied.write_text(str(len(self.proposals)))

    @property
    def _applied(self) -> Path:
        return self._log.with_name("applied")

    def _apply_last(self) -> None:
        is_applied = self._applied.exists() and self._applied.read_text() == str(
            len(self.proposals)
        )
        for last in self.proposals[-1:] if not is_applied else ():
            if last.accepted and last.edit and read_pack(self.pack).digest == last.pack:
                save_edit(self.pack, last.edit.name, last.edit.lesson)


def read_proposals(pack: Path) -> list[Proposal]:
    proposals, path = [], pack / "build/proposals.jsonl"
    for line in read_lines(path) if path.exists() else ():
        try:
            proposals.append(Proposal.model_validate(line.parse()))
        except ValidationError as error:
            raise line.error(describe_invalid(error)) from None
    return proposals


def write_json(path: Path, document: object) -> None:
    with replacing(path) as file:
        file.write(json.dumps(document, indent=2).encode() + b"\n")
