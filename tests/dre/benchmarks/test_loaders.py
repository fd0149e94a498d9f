"""Each loader, on a few made-up examples in its official format."""

import hashlib
import io
import json
import zipfile
from dataclasses import replace

import pytest

from dre import InputError
from dre.benchmarks import BENCHMARKS, load_benchmark
from tests.support import dre, read_jsonl

WTQ = {
    "data/pristine-unseen-tables.tsv": "id\tutterance\tcontext\ttargetValue\n"
    "nu-0\twhich?\tcsv/0.csv\t1,000|a\\pb\n",
    "tagged/data/pristine-unseen-tables.tagged": "id\ttargetCanon\nnu-0\t1000.0|a\\pb\n",
    "csv/0.csv": '"Song","Size"\n"\\"Low\\"\nlive","7\\\\8"\n',
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def only(name, folder, files, split=None):
    (loaded,) = load_benchmark(name, write(folder, files), split)
    assert loaded.dataset == name
    return loaded


def test_wtq_undoes_its_own_escapes(tmp_path):
    loaded = only("wtq", tmp_path, WTQ)
    assert (loaded.gold, loaded.gold_canonical) == (["1,000", "a|b"], ["1000.0", "a|b"])
    assert loaded.table.rows == [['"Low"\nlive', "7\\8"]]


def test_tablebench_leaves_out_charts_and_has_a_split_with_exact_answers(tmp_path):
    shared = {"id": "x", "qsubtype": "", "question": "q", "answer": "5"}
    shared["table"] = {"columns": ["a"], "data": [[1.5]]}
    types = ["DataAnalysis", "FactChecking", "Visualization"]
    files = {"TableBench.jsonl": "\n".join(json.dumps(shared | {"qtype": t}) for t in types)}
    assert only("tablebench", tmp_path, files, "exact").table.rows == [["1.5"]]
    assert [each.qtype for each in load_benchmark("tablebench", tmp_path)] == types[:2]


def test_finqa_takes_the_executed_answer_and_the_text(tmp_path):
    example = {
        "id": "x",
        "pre_text": ["a ."],
        "post_text": ["b ."],
        "table": [["", "2020"], ["n", "1"]],
    }
    example["qa"] = {"question": "q", "answer": "0%", "exe_ans": 0.00002}
    loaded = only("finqa", tmp_path, {"test.json": [example]})
    assert (loaded.gold, loaded.context) == (["0.00002"], "a .\n\nb .")
    with pytest.raises(InputError, match="holds the split 'test', not 'dev'"):
        list(load_benchmark("finqa", tmp_path / "test.json", "dev"))
    with pytest.raises(InputError, match=r"test\.json: example 1 is not in scitab's format"):
        list(load_benchmark("scitab", tmp_path / "test.json"))


def test_scitab(tmp_path):
    example = {"id": "x", "claim": "c", "label": "refutes", "table_caption": "T"}
    example |= {"table_column_names": ["a"], "table_content_values": [["1"]]}
    loaded = only("scitab", tmp_path, {"sci_tab.json": [example]})
    assert (loaded.question, loaded.gold, loaded.table.title) == ("c", ["refutes"], "T")


@pytest.mark.parametrize(
    ("caption", "context"),
    [("Scores.", None), ("Bold is significant.", "These cells are in bold: row 1, F1.")],
)
def test_scitab_markers_are_not_cell_text(tmp_path, caption, context):
    example = {"id": "x", "claim": "[CONTINUE] c", "label": "refutes", "table_caption": caption}
    example["table_column_names"] = ["[EMPTY]", "<italic>F</italic>1", "[BOLD] Dev  [ITALIC] r"]
    example["table_content_values"] = [["[CLS] pooling", "[BOLD] 71.2", "[EMPTY]"]]
    loaded = only("scitab", tmp_path, {"sci_tab.json": [example]})
    assert loaded.table.header == ["", "F1", "Dev r"]
    assert loaded.table.rows == [["[CLS] pooling", "71.2", ""]]
    assert (loaded.question, loaded.context) == ("c", context)


def test_tabfact(tmp_path):
    files = {"tokenized_data/test_examples.json": {"t.csv": [["c"], [0], "T"]}}
    loaded = only("tabfact", tmp_path, files | {"data/all_csv/t.csv": 'a#b\n"x#1 , 2\n'})
    assert (loaded.gold, loaded.table.rows) == (["False"], [['"x', "1 , 2"]])


def test_hitab_joins_the_levels_of_its_header(tmp_path):
    table = {
        "title": "T",
        "texts": [["", "east", ""], ["", "men", "women"], ["farms", "1", "2"]],
        "merged_regions": [{"first_row": 0, "last_row": 0, "first_column": 1, "last_column": 2}],
        "top_root": {"row_index": -1, "children": [{"row_index": 1, "children": []}]},
    }
    example = {"id": "x", "table_id": "1", "question": "q", "answer": [2.0]}
    loaded = only("hitab", tmp_path, {"test_samples.jsonl": example, "tables/raw/1.json": table})
    assert (loaded.table.header, loaded.gold) == (["", "east / men", "east / women"], ["2.0"])
    corrected = {"test_samples_qualitycheck.jsonl": example | {"answer": [1.0]}}
    assert only("hitab", tmp_path, corrected, "test_qualitycheck").gold == ["1.0"]
    assert only("hitab", tmp_path, {}).gold == ["2.0"]


def test_totto_names_highlighted_cells_past_a_merged_one(tmp_path):
    def cell(value, rows=1, is_header=False):
        return {"value": value, "is_header": is_header, "column_span": 1, "row_span": rows}

    example = {
        "example_id": 1,
        "table": [
            [cell("Year", 1, True), cell("Role", 1, True)],
            [cell("2001", 2), cell("A")],
            [cell("B")],
        ],
        "table_page_title": "Page",
        "table_section_title": "",
        "highlighted_cells": [[2, 0]],
        "sentence_annotations": [{"final_sentence": "One."}, {"final_sentence": "Two."}],
    }
    loaded = only("totto", tmp_path, {"totto_dev_data.jsonl": example})
    assert loaded.table.rows == [["2001", "A"], ["2001", "B"]]
    assert loaded.question.endswith("- row 2, Role: B")
    assert (loaded.gold, loaded.references) == (["One."], ["One.", "Two."])


def test_a_release_is_downloaded_once_and_a_failure_leaves_nothing(server, monkeypatch):
    archive, asked = io.BytesIO(), []
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in WTQ.items():
            zipped.writestr(f"Release/{name}", content)
    checksum = hashlib.sha256(archive.getvalue()).hexdigest()
    served = replace(BENCHMARKS["wtq"], url=f"{server.url}/r.zip", checksum=checksum)
    monkeypatch.setitem(BENCHMARKS, "wtq", served)
    server.script = lambda path: (404, {})
    with pytest.raises(InputError, match=r"cannot be downloaded.*--from"):
        list(load_benchmark("wtq"))
    server.script = lambda path: b"another file"
    with pytest.raises(InputError, match="does not match the known hash"):
        list(load_benchmark("wtq"))
    server.script = lambda path: asked.append(path) or archive.getvalue()
    assert [len(list(load_benchmark("wtq"))) for _ in range(2)] == [1, 1]
    assert asked == ["/r.zip"]


def test_load_does_not_replace_another_file(tmp_path):
    command = ("load", "wtq", "--from", write(tmp_path / "wtq", WTQ), "-o", tmp_path / "o.jsonl")
    dre(*command)
    dre(*command)
    (tmp_path / "o.jsonl").write_text("mine")
    dre(*command, expect=2)
    dre(*command, "--overwrite")
    assert read_jsonl(tmp_path / "o.jsonl")[0]["id"] == "nu-0"
