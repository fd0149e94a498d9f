from dre.cli import options


def report(sources: options.Inputs, output: options.Output) -> None:
    """Write one HTML page of rates and responses."""
    from dre.errors import InputError
    from dre.evaluation.metrics import graded_records
    from dre.report.page import write_report
    from dre.writing import refuse_same_file

    refuse_same_file(output, sources)
    # `dre report -o *.jsonl` would otherwise write the page over the first file of records.
    if output.exists() and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: this file exists and is not a page; name an .html file")
    write_report(graded_records(sources), output)
    print(output)
