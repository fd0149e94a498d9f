import asyncio
import json

import openai
import pytest

from dre import InputError, Record
from dre.lessons.pack import Lesson, read_pack, save_edit
from dre.llm import CallOptions, Session
from dre.llm.briefing import load_briefing
from dre.pipeline.generate import Generate
from tests.fake_server import completion
from tests.support import CREWS, dre, dre_json, dre_server, read_jsonl, write_jsonl

LESSONS = {
    "dates": "When a month is asked for",
    "totals": "Sums",
    "ranks": "Order",
    "units": "Scale",
}
QUESTION = "Which month was Heron founded in?"


def lesson(name, description="Always"):
    return (
        f"---\nname: {name}\ndescription: {description}\ncategory: reading\n---\nAll on {name}.\n"
    )


@pytest.fixture
def pack(tmp_path):
    (tmp_path / "pack").mkdir()
    for name, description in LESSONS.items():
        (tmp_path / f"pack/{name}.md").write_text(lesson(name, description))
    return tmp_path / "pack"


@pytest.fixture
def generate(tmp_path, pack):
    source = write_jsonl(tmp_path / "q.jsonl", [{"table": CREWS, "question": QUESTION}])

    def run(model, **options):
        output = tmp_path / "out.jsonl"
        dre("generate", source, "-o", output, "--model", model, "--lessons", pack, **options)
        return read_jsonl(output)[0]

    return run


def reading(name):
    def script(body):
        if body["messages"][-1]["role"] == "tool":
            return f"Read: {body['messages'][-1]['content']}"
        function = {"name": "kb_read", "arguments": json.dumps({"name": name})}
        call = {"id": "c1", "type": "function", "function": function}
        return completion(
            None, "tool_calls", role="assistant", tool_calls=[call], reasoning_content="Hm."
        )

    return script


def test_the_model_gets_the_index_and_reads_by_tool(generate, server):
    server.script = reading("totals")
    record = generate(server.model)
    assert record["responses"][0]["text"].endswith("Read: All on totals.")
    assert server.bodies[1]["messages"][-2]["reasoning_content"] == "Hm."
    assert record["prompt_style"] == "plain+pack"
    told = server.bodies[0]["messages"][0]["content"]
    assert "- ranks (reading): Order" in told
    assert "All on" not in told


def test_the_tool_reads_no_file(generate, server):
    server.script = reading("../q.jsonl")
    assert "no such lesson" in generate(server.model)["responses"][0]["text"]


@pytest.mark.parametrize("trouble", ["refuses", "loops", "is told so"])
def test_without_tools_it_gets_the_best_entries(generate, server, trouble):
    def script(body):
        if "tools" not in body:
            return "Final Answer: May"
        refusal = 400, {"error": {"message": '"auto" tool choice requires a tool parser'}}
        return (
            refusal if trouble == "refuses" else reading("dates")({"messages": [{"role": "user"}]})
        )

    server.script = script
    record = generate(server.model + "?tools=false" * (trouble == "is told so"))
    assert record["responses"][0]["text"] == "Final Answer: May"
    told = server.bodies[-1]["messages"][0]["content"]
    assert told.index("All on dates") < told.index("All on ranks")
    assert told.count("All on") == 3
    assert len(server.bodies) == {"refuses": 2, "loops": 5, "is told so": 1}[trouble]


def test_anthropic_gets_its_own_form_of_tools(generate, server, monkeypatch):
    def script(body):
        use = {"type": "tool_use", "id": "t1", "name": "kb_read", "input": {"name": "dates"}}
        is_first = len(body["messages"]) == 1
        content = [use if is_first else {"type": "text", "text": "May"}]
        usage = {"input_tokens": 1, "output_tokens": 1}
        return {
            "content": content,
            "stop_reason": "tool_use" if is_first else "end_turn",
            "usage": usage,
        }

    server.script = script
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    assert generate("anthropic:fake")["responses"][0]["text"] == "May"
    assert server.bodies[0]["tools"][0]["input_schema"]["required"] == ["name"]
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "All on dates."}
    assert server.bodies[1]["messages"][-1] == {"role": "user", "content": [result]}


def test_eval_compares_with_and_without(tmp_path, pack, server):
    write_jsonl(tmp_path / "q.jsonl", [{"table": CREWS, "question": QUESTION, "gold": ["May"]}])
    server.script = lambda body: f"Final Answer: {'May' if 'tools' in body else 'June'}"
    config = {
        "models": [server.model],
        "benchmarks": [{"records": "q.jsonl"}],
        "lessons": [None, "pack"],
    }
    (tmp_path / "e.yaml").write_text(json.dumps(config))
    groups = dre_json("eval", tmp_path / "e.yaml")["groups"]
    assert {g["prompt_style"]: g["accuracy"]["value"] for g in groups} == {
        "plain": 0,
        "plain+pack": 1,
    }


def test_the_proxy_answers_the_tool_itself(tmp_path, pack, server):
    server.script = reading("dates")
    table = "| Crew | Wins |\n|---|---|\n| Heron | 16 |\n| Tern | 7 |\n\n"
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": table + QUESTION},
    ]
    with dre_server(tmp_path, "--upstream", f"{server.url}/v1", "--lessons", pack) as url:
        client = openai.OpenAI(base_url=f"{url}/v1", api_key="none")
        reply = client.chat.completions.create(model="fake", messages=messages)
    assert reply.choices[0].message.content == "Read: All on dates."
    assert reply.usage.completion_tokens == 10
    assert server.bodies[0]["messages"][0]["content"].startswith("Be brief.\n\nLessons")


def test_a_lesson_as_windows_saves_it(pack):
    clean = read_pack(pack)
    (pack / "ranks.md").write_bytes(lesson("ranks", "Order").replace("\n", "\r\n").encode("utf-16"))
    (pack / "README.md").write_text("Our pack.")
    assert read_pack(pack) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("No front matter.", "line 1"),
        (lesson("x", "Use: always"), "line 3: not valid YAML"),
        (lesson("x").replace("reading", "other"), "category"),
        (lesson("x", "Use\x1b[0m"), "control character 0x1b"),
        (lesson("dates"), "dates.md has the name"),
        (lesson("x").replace("name:", "version: 2\nname:"), "version 2"),
    ],
)
def test_a_bad_lesson_is_named(pack, text, cause):
    (pack / "x.md").write_text(text)
    with pytest.raises(InputError, match=f"x.md: .*{cause}"):
        read_pack(pack)


@pytest.mark.parametrize(
    ("status", "complaint", "offered"),
    [
        (404, "No endpoints found that support tool use", 1),
        (400, "tool_use_failed", 3),
        (400, "The maximum context length is 9 tokens (5 of tool input)", 3),
    ],
)
def test_only_a_lasting_refusal_turns_tools_off(pack, server, status, complaint, offered):
    server.script = lambda b: (status, {"error": complaint}) if "tools" in b else "Final Answer: 7"
    questions = [{"table": CREWS, "question": f"Who is number {n}?"} for n in range(3)]
    generate = Generate(
        Session(CallOptions(no_cache=True)).model(server.model), briefing=load_briefing(pack)
    )

    async def ask_in_turn():
        for question in questions:
            await generate(Record(**question))
        await generate.model.close()

    asyncio.run(ask_in_turn())
    assert sum("tools" in body for body in server.bodies) == offered


def test_a_written_lesson_reads_back(tmp_path):
    body = "Check twice 🔍.\n\n---\n\nname: other"
    written = Lesson(name="no", description="Use: 1e3 🔍 " * 12, category="reading", body=body)
    save_edit(tmp_path, "no", written)
    assert read_pack(tmp_path).lessons == {"no": written}
