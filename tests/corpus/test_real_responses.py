"""Checks on public data that the repository does not hold."""

from itertools import islice
from statistics import fmean

import pytest

import critic
from dre import Verdict, annotate, read_records, write_records
from tests.support import dre, dre_json, shared


def test_cells_on_labelled_responses():
    """A guard against regressions, not a measurement: the judge has seen these responses."""
    flagged = {True: [], False: []}
    for record in annotate(shared("corpus/labelled-qa.jsonl.gz")):
        for response in record.responses:
            flagged[response.label["dre"]].append(response.status == "dre")
    assert fmean(flagged[True]) >= 0.55
    assert fmean(flagged[False]) <= 0.08


class FindsNothing:
    name, version = "nothing", "1"

    async def judge(self, case, before, segment, last):
        return Verdict("clean")


@pytest.mark.parametrize(
    ("name", "average", "majority"),
    [
        ("deepseek-r1-8b", 0.852, 0.867),
        ("deepseek-r1-32b", 0.900, 0.908),
        ("llama3.2", 0.568, 0.613),
        ("mistral", 0.607, 0.629),
    ],
)
def test_votes_match_the_reference_figures(name, average, majority):
    source = shared(f"corpus/responses/tabfact-{name}.jsonl.gz")
    # Neither figure depends on verdicts, so no time is spent on them.
    summary = critic.summarize_votes(critic.vote(source, FindsNothing(), lazy=True))
    assert summary["average"]["value"] == pytest.approx(average, abs=0.01)
    assert summary["majority"]["value"] == pytest.approx(majority, abs=0.01)


def test_the_start_of_every_file_goes_through_every_command(tmp_path):
    paths = sorted(shared("corpus").rglob("*.jsonl.gz"))
    source, output = tmp_path / "all.jsonl", tmp_path / "out.jsonl"
    write_records((each for path in paths for each in islice(read_records(path), 5)), source)
    responses = dre_json("annotate", source, "-o", output)["responses"]
    assert sum(group["n"] for group in dre_json("score", output)["groups"]) == responses
    assert responses >= 5 * len(paths) > 0
    dre("vote", output, "-o", tmp_path / "voted.jsonl")
    dre("report", output, "-o", tmp_path / "report.html")
