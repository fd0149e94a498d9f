import base64
import csv

import pytest
import yaml

from dre.agents import table_agent
from dre.agents.actions import ALLOWED, LAST_TURN
from dre.evaluation.config import EvalConfig
from tests.fake_server import completion, prompt_of
from tests.scripted_agent import BY_CLUB, QUERY, RIGHT, WRONG, chart, in_turn, is_test_image
from tests.support import CREWS, ROOT, dre, dre_json, read_jsonl, record, write_jsonl

QUESTION = "Which club has most points?"


@pytest.fixture
def ask(crews, server):
    def run(replies, *flags, run=dre_json, **expected):
        server.script = in_turn(*replies)
        return run("ask", crews, QUESTION, "--model", server.model, *flags, **expected)

    return run


def test_a_querys_result_goes_back_and_is_kept(ask, server):
    response = ask([QUERY, RIGHT])
    assert "| Westwater | 3133 |" in prompt_of(server.bodies[1])
    (step,) = response["agent_steps"]
    assert (step["sql"], step["result"]["rows"][2]) == (BY_CLUB, ["Westwater", "3133"])
    assert response["text"][: step["at"]] == "I will add up the points."
    assert (response["answer"], response["status"]) == (["Westwater"], "clean")
    assert response["tokens"] == {"prompt": 22, "completion": 10}


def test_a_misquoted_result_is_found_in_its_table(ask):
    (finding,) = ask([QUERY, WRONG], expect=1)["segments"][0]["findings"]
    assert (finding["table"], finding["cells"]) == (1, [[1, 1]])
    shown = ask([QUERY, WRONG], run=dre, expect=1).stdout
    assert all(part in shown for part in ("Step 1: query", BY_CLUB, "«2191»", "»2119«"))


def test_a_typed_number_bears_nothing_out(ask):
    typed = "```sql\nSELECT 'Marlin' AS Crew, 0.704 AS Rating\n```"
    response = ask([typed, "Marlin has a rating of 0.704.\n\nFinal Answer: 0.704"], expect=1)
    assert response["agent_steps"][0]["has_literals"]
    assert response["segments"][0]["findings"][0]["cells"] == [[1, 5]]


def test_an_error_goes_back_as_text(ask, server):
    steps = ask(["```sql\nSELECT Score FROM t\n```", QUERY, RIGHT])["agent_steps"]
    assert prompt_of(server.bodies[1]).startswith("Error: Binder Error")
    assert ["error" in step for step in steps] == [True, False]


def test_a_query_in_a_bare_fence_runs_and_an_empty_result_says_so(ask, server):
    ask(["```\nSELECT Crew FROM t WHERE Wins > 99\n```", "Final Answer: nobody"])
    assert prompt_of(server.bodies[1]).endswith("It has no rows.")


def test_a_native_call_after_reasoning_is_run(ask, server):
    call = {"id": "1", "function": {"name": "sql", "arguments": {"query": BY_CLUB}}}
    response = ask([completion(None, "tool_calls", reasoning="Sum.", tool_calls=[call]), RIGHT])
    assert (response["answer"], response["agent_steps"][0]["sql"]) == (["Westwater"], BY_CLUB)
    assert server.bodies[1]["messages"][1]["content"] == f"```sql\n{BY_CLUB}\n```"


def test_half_an_emoji_can_be_sent_back(ask, server):
    ask([f"So \ud83d\n{QUERY}", "Final Answer: Westwater"], "--evidence", "none")
    assert server.bodies[1]["messages"][1]["content"].startswith("So ?")


def test_a_chart_goes_back_as_an_image_alone(ask, server):
    (step,) = ask([chart(), RIGHT], "--evidence", "chart")["agent_steps"]
    text, image = prompt_of(server.bodies[-1])
    assert (text["text"], image["image_url"]["url"][22:]) == ("The chart:", step["image"])
    assert base64.b64decode(step["image"]).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("evidence", "call"), [("none", QUERY), ("none", chart()), ("text", chart()), ("chart", QUERY)]
)
def test_a_tool_that_is_not_allowed_shows_nothing(ask, server, evidence, call):
    (step,) = ask([call, "Final Answer: Westwater"], "--evidence", evidence)["agent_steps"]
    assert "result" not in step
    assert prompt_of(server.bodies[-1]) == f"Error: {ALLOWED[evidence]}"


def test_the_prompts_differ_in_one_sentence(ask, server):
    prompts = set()
    for evidence, sentence in ALLOWED.items():
        ask(["Final Answer: Westwater"], "--evidence", evidence)
        prompts.add(prompt_of(server.bodies[-1]).removesuffix(sentence))
    assert len(prompts) == 1


def test_a_result_that_the_model_made_up_is_dropped(ask, server):
    response = ask([f"{QUERY}\nResult: Lowbridge 9999\n\nFinal Answer: Lowbridge", RIGHT])
    assert "9999" not in str([server.bodies, response])
    assert response["answer"] == ["Westwater"]


def test_an_answer_may_quote_its_query(ask):
    assert len(ask([QUERY, f"I ran:\n```sql\n{BY_CLUB};\n```\n{RIGHT}"])["agent_steps"]) == 1


def test_reasoning_is_kept_but_neither_run_nor_sent_back(ask, server):
    musing = completion(QUERY, reasoning="Perhaps\n```sql\nSELECT Crew FROM t\n```")
    response = ask([musing, completion(RIGHT, reasoning="Done.")])
    assert [step["sql"] for step in response["agent_steps"]] == [BY_CLUB]
    assert "Perhaps" in response["text"]
    assert server.bodies[1]["messages"][1] == {"role": "assistant", "content": QUERY}


def test_turns_are_bounded(ask, server):
    done = ask([QUERY], "--evidence", "none", run=dre, expect=3)
    assert len(server.bodies) == table_agent.MAX_TURNS
    assert [LAST_TURN in prompt_of(body) for body in server.bodies[-2:]] == [False, True]
    assert "ran out of turns or tokens, and 7 of its 7 steps failed" in done.stderr


def test_the_turns_share_one_budget_of_tokens(ask, server):
    response = ask([QUERY], "--max-tokens", 12, expect=3)
    assert [body["max_tokens"] for body in server.bodies] == [12, 7, 2]
    assert (response["cut_off"], response["answer"]) == (True, None)


def test_a_failed_turn_is_retried_from_the_cache(ask, server):
    assert "HTTP 500" in ask([QUERY, (500, {})], "--retries", 0, expect=3)["failure"]
    assert ask([QUERY, RIGHT])["status"] == "clean"
    assert len(server.bodies) == 3


def test_a_large_table_is_left_to_sql_and_results_are_cut(ask, crews, server):
    crews.write_text("Name,Size\n" + "".join(f"name{n},{n}\n" for n in range(6000)))
    queries = ["SELECT count(*) FROM t", "FROM t", "SELECT repeat(Name, 400) FROM t"]
    replies = [*(f"```sql\n{sql}\n```" for sql in queries), "Final Answer: many"]
    counted, rows, wide = (step["result"] for step in ask(replies)["agent_steps"])
    assert "first 20 of 6,000" in prompt_of(server.bodies[0])
    assert "name20" not in prompt_of(server.bodies[0])
    assert (counted["rows"], len(rows["rows"]), len(wide["rows"])) == ([["6000"]], 50, 3)
    assert "Some rows are not shown." in prompt_of(server.bodies[-1])


@pytest.mark.parametrize("evidence", ["chart", "free"])
def test_a_model_with_no_images_is_refused_before_any_question(crews, server, evidence):
    server.script = lambda body: (500, {"error": {"message": "image input is not supported"}})
    for model, name in ((server.model, "fake"), ("hf:absent", "absent")):
        done = dre("ask", crews, QUESTION, "--model", model, "--evidence", evidence, expect=2)
        assert f"{name} takes no images" in done.stderr
    assert list(map(is_test_image, server.bodies)) == [True]


def test_a_server_that_drops_images_gets_a_warning(crews, server):
    done = dre("ask", crews, QUESTION, "--model", server.model, "--evidence", "chart")
    assert "may drop images" in done.stderr


def test_each_sample_is_judged_by_its_own_results(tmp_path, server):
    source, made = write_jsonl(tmp_path / "q.jsonl", [record(question=QUESTION)]), tmp_path / "r"
    server.script = in_turn(QUERY, WRONG)
    dre("generate", source, "-o", made, "--model", server.model, "--evidence", "text", "-n", 2)
    (line,) = read_jsonl(made)
    assert line["prompt_style"] == "plain+agent-text"
    line["responses"][1] = {"text": "Petrel leads.\n\nFinal Answer: Lowbridge"}
    write_jsonl(made, [line])
    dre("vote", made, "-o", tmp_path / "voted", "--lazy")
    assert read_jsonl(tmp_path / "voted")[0]["vote"]["answer"] == ["Lowbridge"]
    dre("annotate", made, "-o", tmp_path / "judged")
    dre("score", tmp_path / "judged", "--by", "row", "--findings", tmp_path / "found.csv")
    (found,) = csv.DictReader((tmp_path / "found.csv").read_text("utf-8-sig").splitlines())
    assert (found["table"], found["column_name"], found["cell"]) == ("1", "Total", "2119")


def test_a_grid_compares_the_kinds_of_evidence(tmp_path, server):
    tables = [CREWS | {"rows": CREWS["rows"][:end]} for end in (5, 6)]
    questions = [record(table=x, question=QUESTION, gold="Westwater", kind="sum") for x in tables]
    write_jsonl(tmp_path / "q.jsonl", questions)
    scripts = {
        "none": in_turn("Final Answer: Lowbridge"),
        "chart": in_turn(QUERY, chart(), "Final Answer: Westwater"),
    }
    server.script = lambda body: scripts["none" if "neither" in str(body) else "chart"](body)
    grid = {"models": server.model, "benchmarks": {"records": "q.jsonl"}, "by": "kind"}
    grid |= {"evidence": ["none", "chart"], "methods": "resample-whole"}
    (config := tmp_path / "grid.yaml").write_text(yaml.dump(grid))
    scores = dre_json("eval", config)
    none, drawn = (group["agent"] for group in scores["groups"])
    assert (none["turns"], none["drew_chart"]["value"]) == (1, 0)
    assert (drawn["turns"], drawn["prompt_tokens"], drawn["completion_tokens"]) == (3, 33, 15)
    assert [drawn[x]["value"] for x in ("ran_query", "drew_chart", "had_error")] == [0, 1, 1]
    (change,) = scores["differences"]
    assert (change["a"]["kind"], change["accuracy"]["value"]) == ("sum", 1)
    assert change["agent"]["prompt_tokens"]["value"] == 22
    assert sum(map(is_test_image, server.bodies)) == 1
    for name, word in {"scores.md": "Drew a chart", "scores.csv": "drew_chart_low"}.items():
        assert word in (tmp_path / "grid-results" / name).read_text()
    assert len(dre_json("eval", config, "--evidence", "none")["groups"]) == 1
    assert "not 'image'" in dre("eval", config, "--evidence", "image", expect=2).stderr


def test_the_shipped_grid_has_every_kind():
    text = (ROOT / "data/evidence-grid.yaml").read_text()
    assert EvalConfig.model_validate(yaml.safe_load(text)).evidence == list(ALLOWED)
