"""Finished calls, kept in SQLite under a hash of all that decides the reply."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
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
            self._db = sqlite3.connect(path, timeout=60, isolation_level=None)
            owner, version = (self._pragma(name) for name in ("application_id", "user_version"))
            if owner != _APPLICATION_ID and self._pragma("schema_version"):
                raise InputError(f"{path}: this database is not a dre cache; name another")
            if version > VERSION:
                raise InputError(f"{path}: this cache has version {version}; upgrade dre")
            self._db.executescript(
                f"""
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                PRAGMA application_id = {_APPLICATION_ID};
                PRAGMA user_version = {VERSION};
                CREATE TABLE IF NOT EXISTS calls (key TEXT PRIMARY KEY, completion TEXT NOT NULL);
                """
            )

    def get(self, key: str) -> Completion | None:
        with self._naming_the_file():
            row = self._db.execute("SELECT completion FROM calls WHERE key = ?", (key,)).fetchone()
        if row is None:
            return None
        fields = json.loads(row[0])
        return Completion(
            **fields | {"calls": tuple(ToolCall(*c) for c in fields.get("calls", ()))}
        )

    def put(self, key: str, completion: Completion) -> None:
        with self._naming_the_file():
            row = key, json.dumps(asdict(completion))
            self._db.execute("INSERT OR REPLACE INTO calls VALUES (?, ?)", row)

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
