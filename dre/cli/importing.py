from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from dre.cli import options
from dre.errors import printable

if TYPE_CHECKING:
    from dre.importing.logs import Importer

_MAX_NAMED = 10
_WARNINGS = {
    "failed": "records with no usable response (--map response=FIELD names another field)",
    "only_calls": "replies left out because they only call tools",
    "after_unread_result": "turns left out because a tool's result before them could not be read",
}


def import_logs(
    sources: Annotated[
        list[Path],
        Argument(
            metavar="IN...",
            help="Chats, logged calls, OpenAI batch output, or logs of lm-evaluation-harness, "
            "Inspect, Ragas or DeepEval.",
        ),
    ],
    output: options.Output,
    requests: Annotated[
        Path | None, Option(help="For batch output: the batch's input, or records with its ids.")
    ] = None,
    field_map: Annotated[
        list[str] | None,
        Option(
            "--map",
            metavar="FIELD=PATH",
            help="Where another log keeps a field, such as response=outputs.0.text; repeat for "
            "each of prompt, table, question, context, response, gold, id, model and dataset.",
        ),
    ] = None,
    model: Annotated[str | None, Option(help="The model's name, for every record.")] = None,
    dataset: Annotated[
        str | None, Option(help="The dataset's name, which picks the metric.")
    ] = None,
    run: options.RunName = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Turn chats and evaluation logs into records."""
    from dre.importing.field_map import parse_field_map
    from dre.importing.logs import Importer
    from dre.io.writing import refuse_same_file
    from dre.records.files import write_records

    refuse_same_file(output, [*sources, *filter(None, [requests])])
    names = {"model": model, "dataset": dataset, "run": run}
    overrides = {name: value for name, value in names.items() if value}
    importer = Importer(requests, parse_field_map(field_map or []), overrides)
    count = write_records(importer.records(sources), output, overwrite=overwrite)
    skipped = [number for _, number in importer.without_table]
    if as_json:
        options.print_json({"records": count, "lines_without_table": skipped, **+importer.counts})
    else:
        print(f"{output}: records {count:,}, lines without a table {len(skipped):,}")
    for warning in _warnings(importer):
        echo(printable(f"warning: {warning}"), err=True)


def _warnings(importer: "Importer") -> list[str]:
    warnings = [f"{_WARNINGS[name]}: {count:,}" for name, count in (+importer.counts).items()]
    for path, places in groupby(dict.fromkeys(importer.without_table), lambda place: place[0]):
        lines = _some([str(number) for _, number in places])
        warnings.append(f"{path}: no table was found on line {lines}")
    if importer.credentials:
        warnings.append(f"fields dropped as credentials: {_some(sorted(importer.credentials))}")
    return warnings


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MAX_NAMED]) + ", …" * (len(names) > _MAX_NAMED)
