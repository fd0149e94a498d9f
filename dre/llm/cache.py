"""Finished calls, kept in SQLite under a hash of all that decides the reply."""

import json
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from dre.errors import InputError
from dre.llm.calls import Completion, ToolCall

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"dre ")


class Cache:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._naming_the_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():  # SQLite gives its other files the mode of this one
                path.touch(0o600)
            self._db = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False
            )
            owner, version = (self._pragma(name) for name in ("application_id", "user_version"))
            if owner != _APPLICATION_ID and self._pragma("schema_version"):
                raise InputError(f"{path}: this database is not a dre cache; name another")
            if version > VERSION:
                raise InputError(f"{path}: this cache has version {version}; upgrade dre")
            _make_private(path)
            self._db.executescript(
                f"""
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                PRAGMA application_id = {_APPLICATION_ID};
                PRAGMA user_version = {VERSION};
                CREATE TABLE IF NOT EXISTS calls (key TEXT PRIMARY KEY, completion TEXT NOT NULL);
                CREATE TABLE IF NOT EXISTS served (model TEXT PRIMARY KEY, first TEXT, last TEXT);
                """
            )

    def get(self, key: str) -> Completion | None:
        with self._naming_the_file():
            row = self._db.execute("SELECT completion FROM calls WHERE key = ?", (key,)).fetchone()
        if row is None:
            return None
        fields = json.loads(row[0])
        return Completion(**fields | {"calls": tuple(ToolCall(*call) for call in fields["calls"])})

    def put(self, key: str, completion: Completion) -> None:
        with self._naming_the_file():
            row = key, json.dumps(asdict(completion))
            self._db.execute("INSERT OR REPLACE INTO calls VALUES (?, ?)", row)

    def changed_weights(self, model: str, weights: str | None) -> str | None:
        """Note what a server now serves as `model`. Returns it, unless it was the first.

        The first weights seen keep the entries that were stored without any. When the server
        does not say (`weights` is None), the last ones seen are assumed.
        """
        with self._naming_the_file():
            if weights:
                self._db.execute(
                    "INSERT INTO served VALUES (:model, :weights, :weights) "
                    "ON CONFLICT (model) DO UPDATE SET last = :weights",
                    {"model": model, "weights": weights},
                )
            query = "SELECT last FROM served WHERE model = ? AND last != first"
            row = self._db.execute(query, (model,)).fetchone()
        return row[0] if row else None

    def close(self) -> None:
        self._db.close()

    def _pragma(self, name: str) -> int:
        return int(self._db.execute(f"PRAGMA {name}").fetchone()[0])

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"{self._path}: the cache cannot be used ({error}); name another with --cache"
            ) from None


def _make_private(path: Path) -> None:
    """Replies quote the user's tables. A group that may write the cache shares it on purpose."""
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):  # absent, or another user's
            file = Path(f"{path.resolve()}{suffix}")
            mode = stat.S_IMODE(file.stat().st_mode)
            file.chmod(mode & (0o770 if mode & stat.S_IWGRP else 0o700))
