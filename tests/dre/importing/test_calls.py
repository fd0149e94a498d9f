import json

import pytest

from tests.fake_server import completion
from tests.support import dre, dre_json, read_jsonl, record, write_jsonl

ROWS = [["Tern", "7"], ["Heron, B", "9"]]
MARKDOWN = "| Crew | Wins |\n|---|---|\n| Tern | 7 |\n| Heron, B | 9 |"
CSV = 'Crew,Wins\nTern,7\n"Heron, B",9'
ASKING = [{"role": "user", "content": f"{MARKDOWN}\n\nWho won?"}]


def imported(tmp_path, *lines):
    dre("import", write_jsonl(tmp_path / "log.jsonl", lines), "-o", tmp_path / "o.jsonl")
    return read_jsonl(tmp_path / "o.jsonl")


def test_other_logs_shapes_are_read_and_their_keys_dropped(tmp_path):
    request = {
        "system": "Crew,Wins\nTern,7\nGull,?",
        "messages": [{"role": "user", "content": "Who?"}],
    }
    replies = [{"content": [{"type": "text", "text": "a"}]}, {"choices": [{"text": "a"}]}, ["a"]]
    more = {"version": "2.1", "meta": {"headers": {"Authorization": "Bearer hush"}}}
    source = write_jsonl(
        tmp_path / "l", [{"request": request, "response": r, **more} for r in replies]
    )
    dre("import", source, "-o", tmp_path / "o")
    for line in read_jsonl(tmp_path / "o"):
        assert (line["responses"][0]["text"], len(line["table"]["rows"])) == ("a", 2)
        assert (line["log_version"], line["meta"]) == ("2.1", {})


def test_chat_logs(tmp_path):
    asking = [{"role": "system", "content": MARKDOWN}, {"role": "user", "content": "Who won?"}]
    answer = {"role": "assistant", "content": [{"type": "text", "text": "Heron"}]}
    lines = [
        {"messages": [*asking, answer], "gold": "Heron", "mine": 1},
        {"messages": [{"role": "user", "content": "Hi"}, answer]},
        {
            "request": {"model": "m", "messages": asking},
            "response": completion("7", reasoning="Hm"),
        },
        {"conversations": [{"from": "human", "value": CSV}, {"from": "gpt", "value": "Tern"}]},
    ]
    output = tmp_path / "o.jsonl"
    summary = dre_json("import", write_jsonl(tmp_path / "log.jsonl", lines), "-o", output)
    assert summary == {"records": 3, "lines_without_table": [2]}
    first, second, third = read_jsonl(output)
    assert (first["question"], first["gold"], first["mine"]) == ("Who won?", ["Heron"], 1)
    assert (second["id"], second["model"]) == ("3", "m")
    assert second["responses"][0]["text"] == "<think>\nHm\n</think>\n\n7"
    assert (third["table"]["rows"], third["responses"][0]["text"]) == (ROWS, "Tern")


def test_batch_output_is_joined_to_its_requests_by_id(tmp_path):
    body = {"model": "m", "messages": [{"role": "user", "content": f"{MARKDOWN}\nQuestion: Who"}]}
    requests = [{"custom_id": "a", "body": body}, record(id="b", gold=["7"])]
    results = [
        {"custom_id": "b", "response": None, "error": {"message": "expired"}},
        {"custom_id": "a", "response": {"status_code": 200, "body": completion("Heron")}},
    ]
    command = ("import", write_jsonl(tmp_path / "r.jsonl", results), "-o", tmp_path / "o.jsonl")
    assert "--requests" in dre(*command, expect=2).stderr
    dre(*command, "--requests", write_jsonl(tmp_path / "q.jsonl", requests))
    b, a = read_jsonl(tmp_path / "o.jsonl")
    assert (a["question"], a["responses"][0]["text"]) == ("Who", "Heron")
    assert (b["gold"], b["responses"][0]["failure"]) == (["7"], "expired")


THOUGHT = "<think>\nHm\n</think>\n\n7"
TEXT = {"type": "text", "text": "7"}


@pytest.mark.parametrize(
    "reply",
    [
        completion("7", reasoning_content="Hm"),
        completion([{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}, TEXT]),
        {"content": [{"type": "thinking", "thinking": "Hm", "signature": "x"}, TEXT]},
        [{"type": "thinking", "thinking": "Hm"}, TEXT],
        {
            "output": [
                {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
                {"type": "message", "role": "assistant", "content": [TEXT]},
            ]
        },
        {
            "candidates": [
                {
                    "content": {
                        "role": "model",
                        "parts": [{"text": "Hm", "thought": True}, {"text": "7"}],
                    }
                }
            ]
        },
        {"message": {"role": "assistant", "content": "7", "thinking": "Hm"}},
    ],
)
def test_reasoning_is_kept_in_every_apis_reply(tmp_path, reply):
    (line,) = imported(tmp_path, {"request": {"messages": ASKING}, "response": reply})
    assert [each["text"] for each in line["responses"]] == [THOUGHT]


@pytest.mark.parametrize(
    "reply",
    [
        completion("", "length"),
        {"content": [], "stop_reason": "max_tokens"},
        {"output": [{"type": "reasoning", "summary": []}], "status": "incomplete"},
    ],
)
def test_an_empty_reply_at_the_token_limit_is_cut_off_and_not_failed(tmp_path, reply):
    (line,) = imported(tmp_path, {"request": {"messages": ASKING}, "response": reply})
    (response,) = line["responses"]
    assert (response["text"], response["cut_off"], "failure" in response) == ("", True, False)


def test_reasoning_that_the_prompt_opened_is_opened_in_the_response(tmp_path):
    (line,) = imported(tmp_path, {"prompt": f"{MARKDOWN}\n\nWho won?\n<think>\n", "response": "Hm"})
    assert line["responses"][0]["text"] == "<think>\nHm"


def test_a_logged_call_is_judged_by_its_reply_alone(tmp_path):
    messages = [
        *ASKING,
        {"role": "assistant", "content": "Tern"},
        {"role": "user", "content": "Sure?"},
    ]
    (line,) = imported(tmp_path, {"request": {"messages": messages}, "response": "Heron"})
    assert (line["question"], line["responses"], len(line["history"])) == (
        "Sure?",
        [{"text": "Heron"}],
        2,
    )


def test_a_reply_that_only_calls_a_tool_is_counted_and_left_out(tmp_path):
    call = completion(None, "tool_calls", tool_calls=[{"id": "c", "function": {"name": "sql"}}])
    lines = [{"request": {"messages": ASKING}, "response": reply} for reply in (call, "Heron")]
    summary = dre_json("import", write_jsonl(tmp_path / "l", lines), "-o", tmp_path / "o")
    assert summary == {"records": 1, "lines_without_table": [], "only_calls": 1}


@pytest.mark.parametrize(
    "fields",
    [
        {"token": "hush", "auth_token": "hush", "openai_key": "hush", "apiKey": "hush"},
        {"params": {"aws_session_token": "hush", "vertex_credentials": {"a": "hush"}}},
        {"params": [{"aws_access_key_id": "hush", "clientSecret": "hush", "db_pass": "hush"}]},
        {"url": "https://gw.example/v1?api-version=2&key=hush"},
        {"url": "https://s.example/f?X-Amz-Signature=hush&sig=hush&access_token=hush"},
        {"database": "postgres://me:hush@db.example/x"},
        {"model": "m@https://gw.example/v1?key=hush"},
        {"raw": json.dumps({"config": {"api_key": "hush"}})},
        {"raw": "Client(api_key='hush', retries=2) OPENAI_API_KEY=hush"},
        {"curl": "-H 'Authorization: Bearer hush' -H 'x-api-key: hush'"},
        {"sent": [["Authorization", "hush"], {"name": "x-api-key", "value": "hush"}]},
        {"note": "used sk-proj-hush0123456789abcdefgh"},
        {"response": {"error": {"message": "POST https://gw.example/v1?key=hush failed"}}},
        {"argv": ["serve", "--api-key", "hush", "--port", "1"]},
        {"cmd": "serve --api-key hush --hf-token='a hush'; curl -u me:hush x"},
        {"OPENAI_KEY_2": "hush", "refreshtoken": "hush", "api_tokens": ["hush"], "creds": "hush"},
        {"tokens": {"github": "hush"}, "token_str": "hush"},
        {"raw": "password='a hush' note=\"then token=hush\" Authorization: Token hush"},
        {"database": "postgres://me:a/hush@db.example/x"},
        {"calls": {"https://gw.example/v1?key=hush": 3}},
        {"url": "https://a.example/?next=https%3A%2F%2Fb.example%3Fkey%3Dhush&amp;token=hush"},
        {"url": "https://a.example/?next=https://b.example?key=hush"},
        {"url": "https://f.example/api?code=hush0123456789abcdefgh"},
        {"notify": "https://hooks.slack.com/services/T0/B0/hush"},
        {"system": "Fetch https://api.example/rows?token=hush first."},
    ],
)
def test_no_credential_reaches_a_record(tmp_path, fields):
    (line,) = imported(tmp_path, {"messages": ASKING, "response": "Heron"} | fields)
    assert "hush" not in json.dumps(line)


def test_fields_that_only_look_like_credentials_are_kept(tmp_path):
    own = {
        "max_tokens": 5,
        "prompt": "v2",
        "usage": {"total_token": 9, "prompt_tokens": 4},
        "answer_key": "B",
        "keywords": ["a"],
        "author": "Ann",
        "pass": "yes",
        "eos_token": "</s>",
        "counts": {"tokens": {"in": 3}, "max_token": 5},
        "command": "run --max-tokens 5 -u ann --sort-key id",
        "link": "http://a.example:80/people/@ann?code=FR",
        "note": "Key: bold is best. See https://a.example/p?page=2",
    }
    (line,) = imported(tmp_path, {"messages": ASKING, "response": "Heron"} | own)
    assert line.items() >= own.items()


def test_a_tables_cells_are_not_taken_for_credentials(tmp_path):
    rows = [["sk-2024-blue-large-01", "http://a.example", "ann@b.example", "C;key=D"]] * 2
    text = "\n".join(map(",".join, [["Item", "Site", "Mail", "Key"], *rows]))
    (line,) = imported(tmp_path, {"prompt": f"```csv\n{text}\n```\nWho?", "response": "Ann"})
    assert line["table"]["rows"] == rows


BOATS = "| Boat | Seats |\n|---|---|\n| Gull | 1 |\n| Skua | 4 |"
SAID = {"type": "message", "role": "assistant", "content": [TEXT]}


@pytest.mark.parametrize(
    "reply",
    [
        {"content": [{"type": "mcp_tool_result", "content": [TEXT | {"text": BOATS}]}, TEXT]},
        {"content": [{"type": "code_execution_tool_result", "content": {"stdout": BOATS}}, TEXT]},
        {"output": [{"type": "mcp_call", "name": "sql", "output": BOATS}, SAID]},
        {"output": [{"type": "code_interpreter_call", "outputs": [{"logs": BOATS}]}, SAID]},
        {
            "candidates": [
                {
                    "content": {
                        "role": "model",
                        "parts": [{"codeExecutionResult": {"output": BOATS}}, {"text": "7"}],
                    }
                }
            ]
        },
    ],
)
def test_the_result_of_a_tool_that_the_provider_ran_is_a_source(tmp_path, reply):
    (line,) = imported(tmp_path, {"request": {"messages": ASKING}, "response": reply})
    assert [table["header"][0] for table in line["tables"]] == ["Crew", "Boat"]
    assert line["responses"] == [{"text": "7"}]


@pytest.mark.parametrize(
    "turn",
    [
        [{"type": "web_search_call", "status": "completed"}, SAID],
        [SAID | {"content": [{"type": "web_search_tool_result", "content": [{"url": "u"}]}, TEXT]}],
    ],
)
def test_a_providers_search_leaves_no_older_table_to_judge_by(tmp_path, turn):
    (line,) = imported(tmp_path, {"id": "c", "messages": [*ASKING, SAID, *turn]})
    assert line["id"] == "c#1"
