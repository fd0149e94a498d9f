from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from dre.cli import options

_NAMED_LINES = 10


def import_logs(
    source: Annotated[Path, Argument(metavar="IN", help="A chat log, or OpenAI batch output.")],
    output: options.Output,
    requests: Annotated[
        Path | None, Option(help="For batch output: the batch's input, or records with its ids.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Turn chat logs or batch output into records."""
    from dre.importing.logs import Importer
    from dre.io.writing import refuse_same_file
    from dre.records.files import write_records

    refuse_same_file(output, [source, requests or source])
    importer = Importer(requests)
    count = write_records(importer.records(source), output, overwrite=overwrite)
    skipped = importer.without_table
    if as_json:
        options.print_json({"records": count, "lines_without_table": skipped})
    else:
        print(f"{output}: records {count:,}, lines without a table {len(skipped):,}")
    if importer.failed:
        echo(f"warning: {source}: lines with no usable response: {importer.failed:,}", err=True)
    if skipped:
        lines = ", ".join(map(str, skipped[:_NAMED_LINES])) + ", …" * (len(skipped) > _NAMED_LINES)
        echo(f"warning: {source}: no table was found on line {lines}", err=True)
