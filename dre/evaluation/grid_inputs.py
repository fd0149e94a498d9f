"""A grid's questions and stored responses, and the folder that its results go to."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from dre.benchmarks import BENCHMARKS, load_benchmark
from dre.errors import InputError
from dre.evaluation.config import BenchmarkEntry, EvalConfig, ModelEntry
from dre.evaluation.observations import question_of
from dre.io.writing import MANIFEST, refuse_same_file, write_tracked
from dre.records import Record
from dre.records.files import random_sample, read_records


@dataclass(frozen=True)
class Input:
    stem: str  # in the name of every file that is made from it
    path: Path  # within the output folder
    records: list[Record]


class GridInputs:
    """Loads everything at once, so that a bad file is found before any call is paid for."""

    def __init__(self, config: EvalConfig, base: Path) -> None:
        self._config, self._base = config, base
        self.sources = [base / source.expanduser() for source in config.sources]
        self._benchmarks: dict[str, tuple[BenchmarkEntry, Input]] = {}
        for model in config.models:
            for entry in model.benchmarks or config.benchmarks or []:
                self.questions(entry)
        self.stored = [(each, self._stored(each)) for each in config.models if each.responses]

    @property
    def _all(self) -> list[Input]:
        return [each for _, each in (*self._benchmarks.values(), *self.stored)]

    def questions(self, entry: BenchmarkEntry) -> Input:
        name = entry.name or Path(entry.records or "").name.partition(".")[0]
        name = f"{name}-{entry.split}" if entry.split else name
        if name not in self._benchmarks:
            path = Path("questions", f"{file_name(name)}.jsonl")
            self._benchmarks[name] = entry, Input(path.stem, path, self._load(entry, name))
        if self._benchmarks[name][0] != entry:
            raise InputError(f"two different benchmarks of the config are called {name!r}")
        return self._benchmarks[name][1]

    def place_in(self, folder: Path, *, overwrite: bool) -> Path:
        """Write the inputs, and return the folder that holds them.

        That is a subfolder if `limit` makes this run shorter than the one already there.
        """
        if not overwrite and self._config.limit and self._longer_run(folder):
            folder /= f"limit-{self._config.limit}"
        if not overwrite and (longer := self._longer_run(folder)):
            raise InputError(
                f"{longer}: this file holds more questions than the config now has. "
                "Name another output, or replace it with --overwrite"
            )
        for each in self._all:
            refuse_same_file(folder / each.path, self.sources)
        for each in self._all:
            # The first release kept no manifest, but its responses show that it wrote the file.
            is_released = not (folder / each.path).with_name(MANIFEST).exists()
            may_replace = overwrite or (is_released and bool(_made_from(each, folder)))
            content = b"".join(record.to_line() for record in each.records)
            write_tracked(folder / each.path, content, overwrite=may_replace)
        return folder

    def _longer_run(self, folder: Path) -> Path | None:
        for each in self._all:
            for path in _made_from(each, folder):
                with path.open("rb") as file:
                    if sum(1 for _ in file) > len(each.records):
                        return path
        return None

    def _load(self, entry: BenchmarkEntry, name: str) -> list[Record]:
        if entry.records:
            records = self._read(entry.records)
        else:
            source = self._base / entry.source.expanduser() if entry.source else None
            records = list(load_benchmark(entry.name or "", source, entry.split))
        for record in records:
            record.dataset = _own_dataset(record, entry, name) if entry.records else name.lower()
        limit = min(filter(None, [entry.limit, self._config.limit]), default=None)
        return random_sample(records, limit)

    def _stored(self, entry: ModelEntry) -> Input:
        """Responses to a benchmark's questions join it, so that they compare with the models'."""
        path = entry.responses or Path()
        records = [record for record in self._read(path) if record.responses]
        if not records:
            raise InputError(f"{path}: it holds no responses")
        asked = {
            question_of(record): record
            for _, benchmark in self._benchmarks.values()
            for record in benchmark.records
        }
        joined = []
        for record in records:
            record.model = entry.name or record.model or path.name.partition(".")[0]
            if question := asked.get(question_of(record)):
                record.dataset = question.dataset
                if not record.gold:
                    record.gold, record.gold_canonical = question.gold, question.gold_canonical
                joined.append(record)
        if limit := self._config.limit:
            records = joined or random_sample(records, limit)
        stem = file_name(f"{entry.name}-{path}" if entry.name else str(path))
        return Input(stem, Path("responses", f"stored.{stem}.jsonl"), records)

    def _read(self, path: Path) -> list[Record]:
        if records := list(read_records(self._base / path.expanduser())):
            return records
        raise InputError(f"{path}: it holds no records")


def _made_from(source: Input, folder: Path) -> list[Path]:
    """The files of responses, finished or not."""
    found = (folder / "responses").glob(f"*.{source.stem}.*")
    return [path for path in found if path.suffix in (".jsonl", ".partial")]


def _own_dataset(record: Record, entry: BenchmarkEntry, name: str) -> str:
    """A dataset's first word picks its prompt and match, so a mere label must not change it."""
    if record.dataset:
        is_renamed = entry.name not in (None, record.dataset)
        return f"{record.dataset}-{name}" if is_renamed else record.dataset
    record.dataset = name
    return f"own-{name}" if record.benchmark in BENCHMARKS and not entry.name else name


def file_name(name: str) -> str:
    """Safe on any file system, and different for different names."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:60]
    return safe if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
