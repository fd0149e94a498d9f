"""An output file that survives interruption.

Records are appended to `OUT.partial`, which becomes `OUT` only when whole. Each carries a
fingerprint of its input and the run's settings, so a later run knows what it can keep.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from dre.errors import InputError
from dre.io.files import open_bytes
from dre.io.writing import copy_access, open_output, resolved

# What to do with results that are already there:
#   resume     keep those that fit this run, and stop at any that does not
#   refresh    keep those that fit and replace the others, but never shorten a finished output
#   overwrite  start again, and replace a finished output once the new one is whole
Existing = Literal["resume", "refresh", "overwrite"]

_OPENING = b'{"version"'  # of every line that a stage writes


class ResumableOutput:
    """For each input in turn, ask `is_written`, then `reusable`; `append` what was not written."""

    def __init__(self, path: Path, existing: Existing) -> None:
        self.path, self._target = path, resolved(path)
        self.partial = self._target.with_name(self._target.name + ".partial")
        self._existing = existing
        self._is_appending = False

    def __enter__(self) -> "ResumableOutput":
        if any(each.exists() and not each.is_file() for each in (self.path, self._target)):
            raise InputError(f"{self.path}: the output must be a regular file")
        lock_path = self._target.with_name(self._target.name + ".lock")
        with ExitStack() as stack, self._writing():
            self._target.parent.mkdir(parents=True, exist_ok=True)
            if lock_path.exists() and lock_path.stat().st_size:
                raise InputError(f"{lock_path}: a run needs this name; name another output")
            try:
                stack.enter_context(FileLock(lock_path, timeout=0))
            except Timeout:
                raise InputError(f"{self.path}: another run is writing this file") from None
            stack.callback(self._remove_litter, lock_path)
            self._file = stack.enter_context(self.partial.open("a+b"))
            if self._existing == "overwrite":
                self._file.truncate(0)
            self._file.seek(0)
            if not _OPENING.startswith(self._file.read(len(_OPENING)).rstrip(b"\0")):
                raise self._mismatch(self.partial)
            self._file.seek(0)
            self._finished: Iterator[bytes] = iter(())
            if self._target.exists():
                copy_access(self._target, self.partial)
                with suppress(PermissionError):  # a resumed run must be able to reopen it
                    self.partial.chmod(self.partial.stat().st_mode | 0o200)
                if self._existing != "overwrite":
                    self._finished = iter(stack.enter_context(open_bytes(self._target)))
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._writing():
            self._resources.close()

    def refuse_loss(self, total: int) -> None:
        """Before a refresh of `total` records, stop if the output is longer or is not ours."""
        if self._existing != "refresh" or not self._target.exists():
            return
        with open_bytes(self._target) as file:
            is_ours = [b'"fingerprint": "' in line for line in file if line.strip()]
        if not all(is_ours):
            raise self._mismatch(self.path)
        if len(is_ours) > total:
            raise InputError(
                f"{self.path}: this file holds {len(is_ours):,} finished records, and this run has "
                f"{total:,}. Name another output, or replace it with --overwrite"
            )

    def is_written(self, fingerprint: str) -> bool:
        """Whether an interrupted run has already written this record."""
        if self._is_appending:
            return False
        position = self._file.tell()
        line = self._file.readline()
        if line.endswith(b"\n") and _fields(line).get("fingerprint") == fingerprint:
            return True
        if line.endswith(b"\n") and self._existing == "resume":
            raise self._mismatch(self.partial)
        self._file.truncate(position)
        self._file.seek(position)
        self._is_appending = True
        return False

    def reusable(self, fingerprint: str) -> bytes | None:
        """This record's line in the finished output of an earlier run, unless a call failed."""
        line = next(self._finished, b"")
        fields = _fields(line)
        if fields.get("fingerprint") == fingerprint:
            return None if _has_failed_call(fields) else line.rstrip() + b"\n"
        is_torn = line.startswith(_OPENING) and not fields and not line.endswith(b"\n")
        if line and not is_torn and self._existing == "resume":
            raise self._mismatch(self.path)
        return None

    def append(self, line: bytes) -> None:
        with self._writing():
            self._file.write(line)
            self._file.flush()

    def finish(self) -> None:
        if self._existing == "resume" and any(map(bytes.strip, self._finished)):
            raise self._mismatch(self.path)
        self.is_written("")  # refuses or drops whatever is left over from a longer input
        with self._writing():
            if self.path.suffix == ".gz":
                self._file.seek(0)
                with open_output(self.path, overwrite=True, compress=True) as packed:
                    shutil.copyfileobj(self._file, packed)
                self._file.close()
                self.partial.unlink()
            else:
                os.fsync(self._file.fileno())
                self._file.close()
                if self._target.exists():
                    copy_access(self._target, self.partial)
                self.partial.replace(self._target)

    def _remove_litter(self, lock_path: Path) -> None:
        with suppress(OSError):
            if self.partial.stat().st_size == 0:
                self.partial.unlink()
        with suppress(OSError):
            lock_path.unlink()

    def _mismatch(self, path: Path) -> InputError:
        return InputError(
            f"{path}: this file holds results from another input or other settings, such as "
            "the judge, model or sampling. "
            "Name another output, or replace it with --overwrite"
        )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot be written: {error.strerror}. "
                "Finished records are kept, and the same command resumes"
            ) from None


def _fields(line: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _has_failed_call(record: dict[str, Any]) -> bool:
    return bool((record.get("vote") or {}).get("error")) or any(
        response.get("failure") or any(part.get("error") for part in response.get("segments", []))
        for response in record.get("responses", [])
    )
