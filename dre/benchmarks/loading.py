"""Find a split's file in a release, and read it as records."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from dre.benchmarks import finqa, hitab, scitab, tabfact, tablebench, totto, wtq
from dre.benchmarks.sources import download, is_archive, unpacked
from dre.errors import InputError, describe_invalid
from dre.records import Record

BENCHMARKS = {
    module.__name__.rpartition(".")[2]: module.BENCHMARK
    for module in (wtq, tablebench, finqa, scitab, totto, tabfact, hitab)
}


def load_benchmark(
    name: str, source: Path | None = None, split: str | None = None
) -> Iterator[Record]:
    """Yield a benchmark's questions as records.

    Args:
        name: A key of `BENCHMARKS`.
        source: A file of the official release, its folder or an archive of it. None downloads it.
        split: The split's name. None is the benchmark's default.
    """
    name = name.lower()
    if name not in BENCHMARKS:
        raise InputError(f"there is no benchmark {name!r}; there are {', '.join(BENCHMARKS)}")
    file = _split_file(name, source, split)
    count = 0
    try:
        for fields in BENCHMARKS[name].read(file, split):
            yield Record.model_validate({"dataset": name, **fields})
            count += 1
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        cause = describe_invalid(error) if isinstance(error, ValidationError) else repr(error)
        raise InputError(
            f"{file}: example {count + 1} is not in {name}'s format: {cause}"
        ) from None
    if not count:
        raise InputError(f"{file}: it holds no examples")


def _split_file(name: str, source: Path | None, split: str | None) -> Path:
    benchmark = BENCHMARKS[name]
    if split is not None and split not in benchmark.splits:
        raise InputError(f"{name} has no split {split!r}; it has {', '.join(benchmark.splits)}")
    pattern = benchmark.splits[split or next(iter(benchmark.splits))]
    if source is None:
        source = download(
            benchmark.url.format(file=pattern.replace("*", "")), name, benchmark.checksum
        )
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    source = unpacked(source)
    if source.is_file():
        holds = [other for other, files in benchmark.splits.items() if source.match(files)]
        if split and holds and split not in holds:
            raise InputError(f"{source}: this file holds the split {holds[0]!r}, not {split!r}")
        return source
    files = sorted(source.rglob(pattern), key=lambda path: (len(path.parts), len(path.name), path))
    archives = [path for path in source.iterdir() if is_archive(path)]
    if not files and len(archives) == 1:
        return _split_file(name, archives[0], split)
    if not files:
        raise InputError(f"{source}: it holds no {pattern}; name a file, or another --split")
    return files[0]
