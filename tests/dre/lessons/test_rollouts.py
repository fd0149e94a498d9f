import json

from tests.fake_server import prompt_of
from tests.scripted_agent import QUERY, chart, in_turn, is_test_image
from tests.support import dre, dre_json, read_jsonl, write_jsonl

MARK = {"response": 2, "step": 1, "analysis": "helpful", "representation": "ineffective"}
LESSON = {"name": "add-up", "description": "Sums.", "category": "representation", "body": "Query."}


def reply_to(body):
    """It is right only after a query, which it runs if a hint or the lesson says so."""
    if is_test_image(body):
        return "Red."
    if "response_format" in body:
        marks = [MARK, MARK | {"step": 9}, MARK | {"response": 3, "analysis": "fine"}]
        return json.dumps({"marks": marks, "action": "write", **LESSON})
    asked = str(body["messages"][:2])
    if "Prefer queries" in asked or "add-up" in asked:
        return in_turn(QUERY, "Final Answer: Ash")(body)
    if "Prefer charts" in asked:
        used = asked.partition("other than")[2][:20]
        mark = next(each for each in ("bar", "line", "point") if each not in used)
        return in_turn(chart(mark), "Final Answer: Elm")(body)
    return "Final Answer: Elm"


def test_five_rollouts_are_contrasted_and_their_steps_marked(tmp_path, server):
    tables = [
        {"header": ["Club", "Points"], "rows": [["Ash", f"{n}9"], [f"Elm{n}", str(n)]]}
        for n in range(1, 5)
    ]
    questions = [{"table": x, "question": "Who has most?", "gold": "Ash"} for x in tables]
    source, pack = write_jsonl(tmp_path / "q.jsonl", questions), tmp_path / "pack"
    server.script = reply_to
    command = "lessons", "build", source, "-o", pack, "--model", server.model, "--evidence", "free"
    assert "does not cover" in dre(*command, "--max-calls", 40).stderr
    result = dre_json(*command, "--proposals", 1)
    assert (result["accepted"], result["test"]["accuracy"]["with"]) == (1, 1)

    (asked,) = [body for body in server.bodies if "response_format" in body]
    assert "marks" in asked["response_format"]["json_schema"]["schema"]["required"]
    shown = prompt_of(asked).split("<response>")[1:]
    conditions = ["free", "prefers text", *["prefers charts"] * 3]
    assert [each.split("\n")[1].partition(", ")[2] for each in shown] == conditions
    assert all(f'"{x}"' in y for x, y in zip(("bar", "line", "point"), shown[2:], strict=True))
    assert "Step 1, a query: SELECT Club" in shown[1]
    assert read_jsonl(pack / "build/proposals.jsonl")[0]["marks"] == [MARK]
    assert "steps by representation: 1 ineffective" in dre("lessons", "show", pack).stdout
    assert "other model settings" in dre(*command[:-2], expect=2).stderr
