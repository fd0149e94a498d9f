from dre.cli import options


def report(sources: options.Inputs, output: options.Output) -> None:
    """Write one HTML page of rates and responses."""
    from dre.evaluation.metrics import graded_records
    from dre.io.writing import refuse_other_kind, refuse_same_file
    from dre.report.page import write_report

    refuse_same_file(output, sources)
    refuse_other_kind(output, ".html", ".htm")
    write_report(graded_records(sources), output)
    print(output)
