import asyncio
import itertools
import json
import pickle
import subprocess
import sys
from contextlib import closing

import pandas
import pytest

import dre
from dre.judges import shared
from tests.fake_server import verdict
from tests.support import CREWS, read_jsonl, record, write_jsonl
from tests.support import dre as run_command


def test_check_takes_a_frame_inside_a_running_event_loop():
    frame = pandas.DataFrame(CREWS["rows"], columns=CREWS["header"])

    async def notebook_cell():
        return dre.check(frame, "Tern has 9 wins. Answer: 9", gold="7")

    response = asyncio.run(notebook_cell())
    assert (response.status, response.answer, response.correct) == ("dre", ["9"], False)


def test_check_takes_rows():
    assert dre.check([["Crew", "Wins"], ["Tern", 7], ["Heron", 9]], "Tern has 9 wins.").findings


def test_bad_arguments_are_input_errors():
    with pytest.raises(dre.InputError, match="no judge 'cell'"):
        dre.check(CREWS, "text", judge="cell")
    with pytest.raises(dre.InputError, match="text"):
        dre.check(CREWS, None)


def test_the_command_line_starts_without_heavy_imports():
    code = "import sys, dre.cli; dre.cli.build_app(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "numpy", "torch", "asyncio", "jinja2"} & set(loaded)


BOATS = [{"Boat": "Gull", "Seats": 11}, {"Boat": "Skua", "Seats": 14}, {"Boat": "Auk", "Seats": 18}]


def test_check_takes_named_tables():
    (finding,) = dre.check({"Boats": BOATS, "Crews": CREWS}, "Skua has 18 seats.").findings
    assert (finding.table, finding.cells[0]) == (0, (1, 1))


def test_a_judge_is_loaded_once_and_serves_any_loop_or_process(server, monkeypatch):
    server.script = lambda body: verdict()
    loaded, load = [], shared.load_judge
    monkeypatch.setattr(shared, "load_judge", lambda *args: loaded.append(1) or load(*args))

    async def several():
        calls = (dre.acheck(CREWS, f"Text {n}", judge=server.model) for n in range(3))
        return await asyncio.gather(*calls)

    responses = [dre.check(CREWS, "Text", judge=server.model), *asyncio.run(several())]
    assert ([each.status for each in responses], len(loaded)) == (["clean"] * 4, 1)
    copy = pickle.loads(pickle.dumps(dre.load_judge(server.model, no_cache=True)))
    assert (dre.check(CREWS, "Text", judge=copy).status, len(server.bodies)) == ("clean", 5)


def test_a_kept_judge_notices_that_its_weights_changed(server, monkeypatch):
    server.script = lambda body: verdict()
    for weights in ("old", "old", "new"):
        monkeypatch.setattr("dre.llm.session.served_weights", lambda *_, now=weights: now)
        dre.check(CREWS, "Text", judge=server.model)
    assert len(server.bodies) == 2


def test_annotate_gives_the_commands_records_and_changes_no_argument(tmp_path):
    lines = [record("Tern has 9 wins. Answer: 9", gold="7", mine=1), record("Tern has 7 wins.")]
    source = write_jsonl(tmp_path / "in.jsonl", lines)
    run_command("annotate", source, "-o", tmp_path / "out.jsonl")
    expected = read_jsonl(tmp_path / "out.jsonl")
    for line in expected:
        del line["fingerprint"]
    records = list(dre.read_records(source))
    for given in (lines, records, source):
        assert [json.loads(each.to_line()) for each in dre.annotate(given)] == expected
    assert records == list(dre.read_records(source))


def test_annotate_streams_in_order_with_calls_in_parallel(server):
    server.script, server.latency = lambda body: verdict(), 0.02
    endless = (record(f"Text {n}", id=n) for n in itertools.count())
    judge = dre.load_judge(server.model, concurrency=3)
    with closing(dre.annotate(endless, judge)) as annotated:
        assert [each.id for each in itertools.islice(annotated, 9)] == list(range(9))
    assert 1 < server.most_busy <= 4


def test_a_bad_record_is_named_by_its_place():
    with pytest.raises(dre.InputError, match="record 2: field 'table': it is missing"):
        list(dre.annotate([record("x"), {"question": "q"}]))


def test_a_result_becomes_a_frame_and_draws_itself_as_text():
    response = dre.check(CREWS, "<script>x</script>\nTern has 9 wins.")
    (row,) = response.to_frame().to_dict("records")
    assert (row["words"], row["kind"], row["cells"][0]) == ("9", "incorrect_citation", (4, 3))
    page = response._repr_html_()
    assert ("<mark>9</mark>" in page, "<script>" in page) == (True, False)
    assert list(dre.check(CREWS, "Tern has 7 wins.").to_frame()) == list(row)


def test_every_public_name_can_be_imported():
    assert [name for name in dre.__all__ if not hasattr(dre, name)] == []
