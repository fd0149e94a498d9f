"""A build's record, in `PACK/build/`: its settings, and every proposal with its score."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from dre.errors import InputError
from dre.io.versioned import Stored
from dre.io.writing import replacing
from dre.lessons.pack import read_pack, save_edit
from dre.lessons.proposing import Edit
from dre.records.files import read_lines

_LOG, _RESULT = "build/proposals.jsonl", "build/result.json"


class Proposal(Stored):
    position: int  # in the build's passes over the training questions
    question: str | int
    pack: str  # the digest of the pack that it was made for
    edit: Edit | None = None
    score_before: float | None = None
    score: float | None = None
    accepted: bool = False
    error: str | None = None


class Result(Stored):
    pack: str  # the digest of the pack that was tested
    questions: dict[str, int]
    proposals: int
    accepted: int
    test: dict[str, Any] | None = None


class _Settings(Stored):
    settings: dict[str, Any]


class Journal:
    def __init__(self, pack: Path) -> None:
        self.pack, self._log = pack, pack / _LOG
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
            earlier = _Settings.read(path).settings if journal.proposals else settings
            if changed := [key for key in settings if settings[key] != earlier.get(key)]:
                raise InputError(
                    f"{pack}: it was built with other {', '.join(changed)}. "
                    "To go on from its lessons, copy them to a new folder"
                )
            _Settings(settings=settings).write(path)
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

    def conclude(self, result: Result) -> None:
        result.write(self.pack / _RESULT)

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
    lines = read_lines(pack / _LOG) if (pack / _LOG).exists() else ()
    return [Proposal.checked(line.parse(), f"{line.path}: line {line.number}") for line in lines]


def read_result(pack: Path) -> Result | None:
    """None if the pack has been edited since."""
    result = Result.read(pack / _RESULT) if (pack / _RESULT).exists() else None
    return result if result and result.pack == read_pack(pack).digest else None
