"""The scores in the terminal, in tables, in exports and in Python."""

import csv
import io
import json

import pyarrow.parquet
import pytest
from markdown_it import MarkdownIt

from dre import Record, score
from dre.report.terminal import show_response
from tests.dre.evaluation.samples import FAULTY, judged, response, run
from tests.support import dre, dre_json, write_jsonl

NAME = "=~~a~~ $5$ | *b* <i>_%&#"


@pytest.fixture
def source(tmp_path):
    gaps = [judged(n, response(gap=True), model=NAME) for n in range(20, 37)]
    return write_jsonl(tmp_path / "in.jsonl", run(5, 20, model=NAME) + gaps)


@pytest.mark.parametrize("flags", [[], ["--paper"]])
@pytest.mark.parametrize("name", ["terminal", "markdown", "latex"])
def test_every_format_shows_both_rates_and_what_was_left_out(source, name, flags):
    text = " ".join(dre("score", source, "--format", name, *flags).stdout.split())
    assert text.index("DRE rate") < text.rindex("Flagged")
    assert "25.0" in text
    assert ("17 of 37 responses are left out" if flags else "17 left out") in text


def test_names_stay_text(source):
    markdown = dre("score", source, "--format", "markdown").stdout
    assert r"\$5\$" in markdown
    html = MarkdownIt().enable(["table", "strikethrough"]).render(markdown)
    assert "<td>=~~a~~ $5$ | *b* &lt;i&gt;_%&amp;#</td>" in html
    latex = dre("score", source, "--format", "latex").stdout
    assert r"=\~{}\~{}a\~{}\~{} \$5\$ $|$ {*}b{*} $<$i$>$\_\%\&\# & 37 &" in latex
    (row,) = csv.DictReader(io.StringIO(dre("score", source, "--format", "csv").stdout))
    assert (row["model"], row["left_out"], row["dre_rate"]) == (f"'{NAME}", "17", "0.25")
    assert "<i>" not in score(source)._repr_html_()


def test_an_oracle_is_named_even_alone():
    assert "m · vote-oracle" in score(run(1, 2, method="vote-oracle")).to_markdown()


def test_the_table_for_a_paper_has_only_shared_questions():
    records = [
        *run(2, 10, model="a", dataset="x"),
        *run(1, 4, model="b", dataset="x"),
        *run(0, 3, model="a", dataset="y"),
    ]
    header, _, a, b, _, caption = score(records).to_markdown(paper=True).splitlines()
    assert header.split(" | ")[1:5] == ["x Accuracy", "x DRE rate", "x Flagged", "y Accuracy"]
    assert [row.split(" | ")[3][:4] for row in (a, b)] == ["50.0", "25.0"]
    assert b.endswith("| – | – | – |")
    assert "share (x: 4; y: 3). Judged by cells." in caption
    latex = score(records).to_latex(paper=True)
    assert r" & \multicolumn{3}{c}{x} & \multicolumn{3}{c}{y} \\" in latex
    assert r"\cmidrule(lr){2-4} \cmidrule(lr){5-7}" in latex


def test_findings_export_as_csv_and_parquet(tmp_path):
    finding = FAULTY | {"type": "miscopied", "note": "=1+1 \ud83d", "score": 0.9}
    records = [judged(0, response(), response("dre", "9", findings=[finding]))]
    source = write_jsonl(tmp_path / "in.jsonl", records)
    for name in ("f.csv", "f.parquet", "f.csv"):
        dre("score", source, "--findings", tmp_path / name)
    (row,) = pyarrow.parquet.read_table(tmp_path / "f.parquet").to_pylist()
    expected = {"id": "q0", "response": 1, "correct": False, "type": "miscopied", "words": "Tern"}
    expected |= {"row": 0, "column": 1, "column_name": "Wins", "cell": "7", "score": 0.9}
    assert expected.items() <= row.items()
    (line,) = csv.DictReader((tmp_path / "f.csv").read_text("utf-8-sig").splitlines())
    assert (list(line), line["note"][:5]) == (list(row), "'=1+1")
    assert list(score(source).findings_frame()["words"]) == ["Tern"]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("score in.jsonl --findings mine.csv", "mine.csv"),
        ("report in.jsonl -o mine.html", "mine.html"),
        ("demo -o .", "report.html"),
        ("demo -o .", "demo.jsonl"),
        ("demo -o .", "demo.annotated.jsonl"),
    ],
)
def test_a_persons_file_is_replaced_only_when_asked(source, tmp_path, command, name):
    (tmp_path / name).write_text("mine")
    assert name in dre(*command.split(), cwd=tmp_path, expect=2).stderr
    assert {path.name for path in tmp_path.iterdir()} == {"in.jsonl", name}
    assert (tmp_path / name).read_text() == "mine"
    dre(*command.split(), "--overwrite", cwd=tmp_path)
    dre(*command.split(), cwd=tmp_path)


def test_python_gives_the_commands_document_and_a_frame(source):
    scores = score(source, by="size", fail_above=0.1)
    assert json.loads(json.dumps(scores)) == dre_json(
        "score", source, "--by", "size", "--fail-above", 0.1, expect=1
    )
    assert not scores.passed
    frame = scores.to_frame()
    assert frame[["table.size", "n", "dre_rate"]].values.tolist() == [["up to 50 cells", 37, 0.25]]
    assert "<td>25.0 [" in scores._repr_html_()


def test_scoring_leaves_the_callers_records_alone():
    record = Record.model_validate(judged(0, response()))
    assert score([record]).groups[0]["accuracy"]["value"] == 1
    assert record.responses[0].correct is None


def shown(capsys, fields):
    record = Record.model_validate(fields)
    show_response(record.tables, record.responses[0])
    return capsys.readouterr().out


def test_the_terminal_names_a_findings_table(capsys):
    record = judged(0, response("dre"))
    targets = {"title": "Targets", "header": ["Crew", "Goal"], "rows": [["Tern", "12"]]}
    record["tables"] = [targets, record.pop("table")]
    text = shown(capsys, record)
    assert "In table 1: Targets" in text
    assert "»12«" in text


@pytest.mark.parametrize("values", [0, 3])
def test_the_terminal_does_not_call_an_unchecked_response_clean(capsys, values):
    text = shown(capsys, judged(0, response(coverage={"values": values, "checked": 0})))
    assert "NOTHING CHECKED" in text
    assert "No DRE found" not in text
