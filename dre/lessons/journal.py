"""A build's record, in `PACK/build/`: its settings, and every proposal with its score."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from pydantic import Field

from dre.errors import InputError
from dre.io.files import read_json
from dre.io.versioned import Stored
from dre.io.writing import open_output
from dre.lessons.pack import read_pack, save_edit, user_lessons
from dre.lessons.proposing import Edit
from dre.lessons.rollouts import Mark
from dre.records.files import read_lines

_LOG, _RESULT = "build/proposals.jsonl", "build/result.json"
_SETTINGS, _APPLIED = "build/settings.json", "build/applied"


class Proposal(Stored):
    position: int  # in the build's passes over the training questions
    question: str | int
    pack: str  # the digest of the pack that it was made for
    edit: Edit | None = None
    score_before: float | None = None
    score: float | None = None
    accepted: bool = False
    error: str | None = None
    marks: list[Mark] = Field(default_factory=list)  # on an agent's steps


class Result(Stored):
    pack: str  # the digest of the pack that was tested
    questions: dict[str, int]
    proposals: int
    accepted: int
    test: dict[str, Any] | None = None


class _Settings(Stored):
    settings: dict[str, Any]


class Journal:
    """Logs proposals, and applies the accepted ones to the pack's files."""

    def __init__(self, pack: Path) -> None:
        self.pack, self._log = pack, pack / _LOG
        self.proposals = read_proposals(pack)

    @classmethod
    @contextmanager
    def claimed(cls, pack: Path, settings: dict[str, Any]) -> Iterator[Self]:
        """Lock the pack for a build with these settings, and finish an interrupted edit."""
        path = pack / _SETTINGS
        _refuse_foreign_files(pack)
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
        with open_output(self._log, overwrite=True) as file:
            for each in self.proposals:
                file.write(json.dumps(each.model_dump()).encode() + b"\n")
        self._apply_last()

    def conclude(self, result: Result) -> None:
        result.write(self.pack / _RESULT)

    def user_lessons(self) -> set[str]:
        """The lessons that a build never replaces or deletes."""
        edits = (each.edit for each in self.proposals if each.accepted and each.edit)
        return user_lessons(self.pack, {edit.lesson for edit in edits if edit.lesson})

    def _apply_last(self) -> None:
        marker, count = self.pack / _APPLIED, str(len(self.proposals)).encode()
        if not self.proposals or (marker.exists() and marker.read_bytes() == count):
            return
        last = self.proposals[-1]
        edit = last.edit if last.accepted else None
        # The user may have changed the pack since the proposal was made.
        is_current = edit is not None and read_pack(self.pack).digest == last.pack
        if edit and is_current and edit.name not in self.user_lessons():
            save_edit(self.pack, edit.name, edit.lesson)
        with open_output(marker, overwrite=True) as file:
            file.write(count)


def _refuse_foreign_files(pack: Path) -> None:
    """`build` is a common name, so files there are ours only if our settings are beside them."""
    if (pack / _SETTINGS).exists():
        with suppress(InputError, LookupError, TypeError):
            if "builder settings" in read_json(pack / _SETTINGS)["settings"]:
                return
    for name in (_SETTINGS, _LOG, _RESULT, _APPLIED):
        if (pack / name).exists():
            raise InputError(f"{pack / name}: no build of lessons wrote this; name another folder")


def read_proposals(pack: Path) -> list[Proposal]:
    lines = read_lines(pack / _LOG) if (pack / _LOG).exists() else ()
    return [Proposal.checked(line.parse(), f"{line.path}: line {line.number}") for line in lines]


def read_result(pack: Path) -> Result | None:
    """None if the pack has been edited since."""
    result = Result.read(pack / _RESULT) if (pack / _RESULT).exists() else None
    return result if result and result.pack == read_pack(pack).digest else None
