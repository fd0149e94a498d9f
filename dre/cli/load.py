from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dre.cli import options


def load(
    benchmark: Annotated[
        str, Argument(help="wtq, tablebench, finqa, scitab, totto, tabfact or hitab.")
    ],
    output: options.Output,
    source: Annotated[
        Path | None,
        Option(
            "--from", help="The official release: a file, folder or archive. [default: download]"
        ),
    ] = None,
    split: Annotated[str | None, Option(metavar="S", help="[default: test; dev for totto]")] = None,
    limit: Annotated[int | None, Option(min=1, help="Keep a fixed random sample.")] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Write a benchmark's questions as records."""
    from dre.benchmarks import load_benchmark
    from dre.io.writing import refuse_same_file
    from dre.records.files import random_sample, write_records

    refuse_same_file(output, [source] if source else [])
    records = load_benchmark(benchmark, source, split)
    chosen = random_sample(list(records), limit) if limit else records
    count = write_records(chosen, output, overwrite=overwrite)
    if as_json:
        options.print_json({"questions": count})
    else:
        print(f"{output}: questions {count:,}")
