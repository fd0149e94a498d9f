import json
import re

import pytest

from dre import Record, Sampling
from dre.lessons.pack import Pack, read_pack
from dre.lessons.proposing import request_for
from dre.lessons.splits import read_splits
from tests.fake_server import completion, prompt_of
from tests.support import dre, dre_json, read_jsonl, write_jsonl


def question(table, row):
    rows = [[f"crew{table}a", "140"], [f"crew{table}b", "275"]]
    return {
        "id": f"{table}-{row}",
        "table": {"header": ["Crew", "Points"], "rows": rows},
        "question": f"How many points has {rows[row][0]}?",
        "gold": [rows[row][1]],
    }


class World:
    """The model misreads JSON unless it has the lesson "helps"; with "harms" it misreads all."""

    def __init__(self, *names):
        self.names, self.shown_to_builder = list(names), set()

    def __call__(self, body):
        told, asked = body["messages"][0]["content"], prompt_of(body)
        if "response_format" in body:
            self.shown_to_builder |= set(re.findall(r"crew(\d+)", asked))
            lesson = {"description": "Always.", "category": "reading", "body": "Look twice."}
            return json.dumps({"action": "write", "name": self.names.pop(0), **lesson})
        crew = re.search(r"has (crew\w+)", asked)[1]
        is_right = "harms" not in told and ("helps" in told or "| crew" in asked)
        points = "140" if crew.endswith("a") == is_right else "275"
        return f"{crew} has {points} points.\n\nFinal Answer: {points}"


@pytest.fixture
def build(tmp_path, server):
    source = write_jsonl(tmp_path / "q.jsonl", [question(t, r) for t in range(10) for r in (0, 1)])

    def run(*options, run=dre_json, **expected):
        arguments = source, "-o", tmp_path / "pack", "--model", server.model
        return run("lessons", "build", *arguments, *options, **expected)

    return run


def outcomes(folder):
    log = read_jsonl(folder / "pack/build/proposals.jsonl")
    return [(p["edit"]["name"], p["score_before"], p["score"], p["accepted"]) for p in log]


def test_the_gate_takes_only_a_strictly_better_pack(build, server, tmp_path):
    server.script = World("idle", "helps")
    result = build()
    assert outcomes(tmp_path) == [("idle", 0, 0, False), ("helps", 0, 1, True)]
    assert list(read_pack(tmp_path / "pack").lessons) == ["helps"]
    score = result["test"]["score"]
    assert (score["without"], score["with"], score["gain"]["value"]) == (0, 1, 1)
    assert 0 < score["gain"]["low"] < 1
    assert "helps (reading): Always." in dre("lessons", "show", tmp_path / "pack").stdout


def test_the_gate_rejects_a_worse_pack(build, server, tmp_path):
    world = World("harms")
    # Half of the questions are right in any format.
    easy = "crew0a has 140 points.\n\nFinal Answer: 140"
    server.script = lambda b: (
        easy if len(b["messages"]) == 1 and re.search(r"has crew\d+a", prompt_of(b)) else world(b)
    )
    assert build("--proposals", 1)["test"] is None
    assert outcomes(tmp_path) == [("harms", 0.5, 0, False)]
    assert not read_pack(tmp_path / "pack").lessons


def test_the_splits_never_mix(build, server):
    server.script = world = World(*(f"idle{n}" for n in range(7)), "helps")
    assert build()["questions"] == {"train": 8, "validation": 6, "test": 6}
    last = max(at for at, body in enumerate(server.bodies) if "response_format" in body)

    def tables(bodies):
        return {re.search(r"crew(\d+)", prompt_of(body))[1] for body in bodies}

    before = tables(server.bodies[: last + 1])
    gated = tables(b for b in server.bodies[:last] if "idle" in str(b) and "tools" in b)
    tested = tables(server.bodies[-6:])
    assert (len(world.shown_to_builder), len(gated), len(tested)) == (4, 3, 3)
    assert not world.shown_to_builder & gated
    assert not before & tested


def test_it_resumes_and_refuses_other_settings(build, server, tmp_path):
    server.script = World("idle", "helps")
    build("--proposals", 1)
    assert build()["accepted"] == 1
    assert [name for name, *_ in outcomes(tmp_path)] == ["idle", "helps"]
    calls = len(server.bodies)
    assert build()["accepted"] == 1
    assert len(server.bodies) == calls
    assert build("--max-calls", 1)["test"]["score"]["with"] == 1
    assert "other model settings" in build("--table-format", "csv", run=dre, expect=2).stderr


def test_the_budget_holds_and_leaves_room_for_the_test(build, server):
    server.script = World(*(f"idle{n}" for n in range(8)), "helps")
    assert 0 < build("--max-calls", 145)["proposals"] < 8
    assert len(server.bodies) <= 145


def test_failures_that_a_pack_causes_count_against_it(build, server, tmp_path):
    world = World("helps")
    too_long = 400, {"error": {"message": "This model's maximum context length is 10 tokens"}}

    def script(body):
        crew = re.search(r"has (crew\d+(\w))", prompt_of(body))
        if "response_format" in body or crew[2] == "b":
            return world(body)
        return too_long if "tools" in body else f"{crew[1]} has 140 points.\n\nFinal Answer: 140"

    server.script = script
    build("--proposals", 1)
    assert outcomes(tmp_path) == [("helps", 0.5, 0.5, False)]


def test_an_outage_of_the_builder_spends_no_proposal(build, server, tmp_path):
    world = World("helps")
    server.script = lambda body: (503, {}) if "response_format" in body else world(body)
    assert "resumes" in build("--retries", 0, run=dre, expect=2).stderr
    server.script = world
    assert build()["accepted"] == 1


def test_a_reply_that_is_no_edit_is_logged(build, server, tmp_path):
    world = World()
    server.script = lambda body: "Be careful." if "response_format" in body else world(body)
    assert build("--proposals", 2)["accepted"] == 0
    errors = [each["error"] for each in read_jsonl(tmp_path / "pack/build/proposals.jsonl")]
    assert errors == ["the reply held no JSON object with a name"] * 2


MINE = "---\nname: harms\ndescription: Mine\ncategory: reading\n---\n\nMy own advice.\n"


@pytest.mark.parametrize("action", ["delete", "write"])
def test_a_users_own_lesson_is_never_changed(build, server, tmp_path, action):
    (tmp_path / "pack").mkdir()
    (tmp_path / "pack/mine.md").write_text(MINE)
    world = World("harms")
    server.script = lambda body: world(body).replace('"write"', f'"{action}"')
    assert build("--proposals", 1)["accepted"] == 0
    assert (tmp_path / "pack/mine.md").read_text() == MINE
    assert "your own lesson 'harms'" in dre("lessons", "show", tmp_path / "pack").stdout
    assert any("<lessons_you_may_not_change>\nharms" in prompt_of(b) for b in server.bodies)


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_built_lesson_becomes_the_users_once_edited(build, server, tmp_path, is_edited):
    server.script = World("helps")
    build("--proposals", 1)
    path = tmp_path / "pack/helps.md"
    if is_edited:
        path.write_text(path.read_text().replace("name:", "# Checked in May.\nname:"))

    def script(body):
        """The lesson has come to do harm."""
        if "response_format" in body:
            return json.dumps({"action": "delete", "name": "helps"})
        is_right = re.search(r"has crew\d+a", prompt_of(body)) is not None
        return f"Final Answer: {0 if 'tools' in body else 140 if is_right else 275}"

    server.script = script
    build("--proposals", 2, "--no-cache")
    assert path.exists() is is_edited


def test_another_programs_build_folder_is_left_alone(build, tmp_path):
    (tmp_path / "pack/build").mkdir(parents=True)
    (tmp_path / "pack/build/settings.json").write_text('{"settings": {"theme": "dark"}}')
    assert "settings.json: no build of lessons" in build(run=dre, expect=2).stderr
    assert "dark" in (tmp_path / "pack/build/settings.json").read_text()


def test_a_reply_cut_off_before_any_text_is_wrong_and_not_left_out(build, server):
    world = World("helps")

    def script(body):
        is_plain = len(body["messages"]) == 1
        is_cut = is_plain and re.search(r"has crew\d+a", prompt_of(body))
        if is_cut:
            return completion("", "length")
        return "Final Answer: 275" if is_plain else world(body)

    server.script = script
    test = build("--proposals", 1)["test"]
    assert (test["accuracy"]["without"], test["accuracy"]["with"]) == (0.5, 1)
    assert test["dre_rate"]["without"] == 0


def test_questions_that_share_any_table_stay_in_one_split(tmp_path):
    def pair(first, second):
        fields = question(first, 0)
        return fields | {"table": None, "tables": [fields["table"], question(second, 0)["table"]]}

    chains = [pair(3 * n + step, 3 * n + step + 1) for n in range(6) for step in (0, 1)]
    splits = read_splits(write_jsonl(tmp_path / "q.jsonl", chains), 0.3, 0.3)
    crews = [{table.rows[0][0] for each in part for table in each.tables} for part in splits]
    assert [len(part) for part in crews] == [6, 6, 6]
    assert len(set.union(*crews)) == 18


def test_the_builder_sees_every_table_and_the_earlier_turns():
    tables = {"Actuals": question(1, 0)["table"], "Targets": question(2, 0)["table"]}
    history = [{"role": "user", "text": "Use the targets."}]
    attempt = Record(tables=tables, history=history, question="Who?", responses=["crew1a"])
    shown = request_for([attempt], Pack(), [], set(), Sampling()).messages[1].content
    for words in ("Table 1: Actuals", "| crew1a |", "Table 2: Targets", "Use the targets."):
        assert words in shown


def test_exports_of_one_table_stay_in_one_split(tmp_path):
    def export(table, day):
        rows = [[f"crew{table}{row}", str(table + 7 * row)] for row in range(10)]
        return question(table, 0) | {"table": [["Crew", "Points"], *rows, ["Late", str(day)]]}

    exports = [export(table, day) for table in range(10) for day in range(3)]
    splits = read_splits(write_jsonl(tmp_path / "q.jsonl", exports), 0.3, 0.3)
    assert [len({each.table.rows[0][0] for each in part}) for part in splits] == [4, 3, 3]
