from dre.cli import options
from dre.cli.score import By, CorrectWith, LabelsPath, Sample, exit_if_sample_failed, strong_judge
from dre.llm import CallOptions


@options.call_flags()
def report(
    sources: options.Inputs,
    output: options.Output,
    by: By = None,
    labels: LabelsPath = None,
    correct_with: CorrectWith = None,
    sample: Sample = None,
    *,
    calls: CallOptions,
    overwrite: options.Overwrite = False,
) -> None:
    """Write one HTML page, to review rates and responses."""
    from dre.io.writing import is_our_page, refuse_existing, refuse_same_file
    from dre.report.api import score
    from dre.report.page import write_report

    refuse_same_file(output, [*sources, *filter(None, [labels])])
    refuse_existing(output, overwrite or is_our_page)
    with strong_judge(correct_with, calls) as judge:
        scores = score(sources, by=by or (), labels=labels, correct_with=judge, sample=sample)
    write_report(scores.scoring, output, overwrite=overwrite)
    print(output)
    exit_if_sample_failed(scores)
