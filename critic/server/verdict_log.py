"""A log of what was judged, as records that `dre score` and `dre report` read."""

import asyncio
import json
import logging
import os
from datetime import UTC, datetime
from pathlib import Path

from dre.errors import InputError
from dre.io import limits
from dre.records import Record

log = logging.getLogger(__name__)


class VerdictLog:
    """The file is opened for each record, so that workers can share it and it can be rotated."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def check(self) -> None:
        """Refuse, at start, a file that is not a log or cannot be written."""
        if self._path is None:
            return
        if self._path.suffix in (".gz", ".parquet"):
            raise InputError(f"{self._path}: the log is plain JSON Lines; name a .jsonl file")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._append(b"")
            if self._path.is_file() and self._path.stat().st_size:
                self._go_on_from(self._path)
        except OSError as error:
            raise InputError(f"{self._path}: cannot be written: {error.strerror}") from None

    async def add(self, record: Record) -> None:
        if self._path:
            stamp = {"logged_at": datetime.now(UTC).isoformat(timespec="seconds")}
            record = record.model_copy(update=stamp)
            try:
                await asyncio.to_thread(lambda: self._append(record.to_line()))
            except OSError as error:  # a full disk must not cost the client its answer
                log.error("%s: cannot be written: %s", self._path, error.strerror)

    def _go_on_from(self, path: Path) -> None:
        with path.open("rb") as file:
            try:
                is_log = "logged_at" in dict(json.loads(file.readline(limits.LINE_BYTES)))
            except (ValueError, TypeError):
                is_log = False
            if not is_log:
                raise InputError(f"{path}: this file exists, and is no log of dre serve")
            file.seek(-1, os.SEEK_END)
            if file.read() != b"\n":
                self._append(b"\n")

    def _append(self, line: bytes) -> None:
        assert self._path
        # It holds users' conversations. One write in append mode is not mixed with another's.
        descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "wb") as file:
            file.write(line)
