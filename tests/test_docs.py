"""The docs' commands and Python run, on made-up files and a scripted server."""

import importlib
import json
import re
import shlex
import shutil
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import openai
import openpyxl
import pytest
import typer
import yaml

from dre.cli import build_app
from dre.evaluation.config import EvalConfig
from tests.fake_server import completion, text_events, verdict
from tests.support import ROOT, dre, dre_server, missing, record, write_jsonl

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ASKED = {"role": "user", "content": "| Crew | Wins |\n|-|-|\n| Tern | 7 |\n\nWho won?"}
ANSWER = "Tern has 7 wins.\n\nFinal Answer: 7"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line.partition("  #")[0].strip() for line in lines if line.startswith("dre ")]


def reply_to(body):
    if "prompt" in body:
        return text_events(ANSWER)
    if "Plan the report." in str(body):
        return json.dumps({"title": "T", "sections": [{"heading": "H", "notes": [{"text": "N"}]}]})
    if "response_format" in body and "<segment>" in str(body):
        return verdict()
    if "Write this section" in str(body):
        return "It went well."
    return "<judgment>clean</judgment>" if "<segment>" in str(body) else ANSWER


def with_our_server(text, server):
    text = re.sub(r"(openai|anthropic):[^\s\"']+", server.model, text)
    text = text.replace("$CRITIC", f"critic:{server.model}")
    return text.replace("http://localhost:8000", server.url)


@pytest.fixture
def files(tmp_path, server, monkeypatch):
    """A working folder with one of each file that the docs name."""
    server.script = reply_to
    monkeypatch.chdir(tmp_path)
    (tmp_path / "responses.jsonl").write_text(blocks(PAGES[0], "json")[0])
    tables = [
        {"header": ["Crew", "Wins"], "rows": [["Tern", "7"], ["Heron", str(n)]]} for n in range(4)
    ]
    questions = [
        record(table=each, question="How many wins has Tern?", gold=["7"]) for each in tables
    ]
    for name in ("questions.jsonl", "wtq.jsonl"):
        write_jsonl(tmp_path / name, questions)
    labelled = [{"text": f"Tern has {n} wins.", "label": {"dre": n != 7}} for n in (7, 9)]
    write_jsonl(tmp_path / "labelled.jsonl", [record(responses=labelled)])
    write_jsonl(tmp_path / "samples.jsonl", [{"input": ASKED["content"], "target": "Tern"}])
    prediction = {"table": tables[0], "prediction": ANSWER, "answer": "7", "model_name": "m"}
    write_jsonl(tmp_path / "predictions.jsonl", [prediction])
    write_jsonl(
        tmp_path / "chats.jsonl", [{"messages": [ASKED, {"role": "assistant", "content": ANSWER}]}]
    )
    write_jsonl(tmp_path / "batch_input.jsonl", [{"custom_id": "a", "body": {"messages": [ASKED]}}])
    replied = {"status_code": 200, "body": completion(ANSWER)}
    write_jsonl(tmp_path / "batch_output.jsonl", [{"custom_id": "a", "response": replied}])
    book = openpyxl.Workbook()
    for row in (tables[0]["header"], *tables[0]["rows"]):
        book.active.append(row)
    book.save(tmp_path / "table.xlsx")
    for name in ("response.txt", "report.md"):
        (tmp_path / name).write_text(ANSWER)
    grid = {"models": [server.model], "benchmarks": [{"records": "questions.jsonl"}]}
    (tmp_path / "grid.yaml").write_text(json.dumps(grid))  # the docs' own would download benchmarks
    for folder in ("pack", "CHECKPOINT"):
        (tmp_path / folder).mkdir()
    for lesson in blocks(ROOT / "docs/lessons.md", "markdown"):
        (tmp_path / "pack/lesson.md").write_text(lesson)
    shutil.copytree(ROOT / "data/reports", tmp_path / "data/reports")
    return tmp_path


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_commands(page, files, server):
    for written in commands(page):
        # These two need a GPU, or minutes.
        command = re.sub(r"critic serve|train run", r"\g<0> --dry-run", written)
        arguments = []
        for word in shlex.split(with_our_server(command, server))[1:]:
            arguments += sorted(Path().glob(word)) if "*" in word else [word]
        if arguments[0] == "serve":
            with dre_server(files, *arguments[1:]):
                continue
        dre(*arguments, *["--overwrite"] * (arguments[0] in ("generate", "import")))


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, code in enumerate(blocks(page, "python"), 1)
    ],
)
def test_python(code, files, server, request, capsys):
    code, given = with_our_server(code, server), {}
    with ExitStack() as stack:
        if "client.chat" in code:
            url = stack.enter_context(dre_server(files, "--upstream", f"{server.url}/v1"))
            code = code.replace("http://127.0.0.1:8080", url)
            client = openai.OpenAI(base_url=f"{url}/v1", api_key="none")
            given = {"client": client, "messages": [ASKED], "sales": record()["table"]}
        if "inspect_ai" in code and not find_spec("inspect_ai"):
            missing("the extra 'inspect'")
        if "dask" in code:  # its default would start processes
            stack.enter_context(importlib.import_module("dask").config.set(scheduler="sync"))
        if "GRPOTrainer" in code:
            given = on_a_cpu_with_a_tiny_model(request)
        if "training.run(" in code:
            if not find_spec("trl"):
                missing("the extra 'train'")
            code = code.replace('"critic-4b"', '"toy"').replace('"export"', '"fetch"')
        exec(code, given)
    printed = capsys.readouterr().out
    for promised in re.findall(r"(?m)^ *print.*  # (.*)", code):
        assert promised in printed


def on_a_cpu_with_a_tiny_model(request):
    model = str(request.getfixturevalue("tiny_qwen"))
    import trl

    settings = trl.GRPOConfig("out", use_cpu=True, bf16=False, report_to="none")
    trainer = partial(trl.GRPOTrainer, args=settings)
    request.getfixturevalue("monkeypatch").setattr(trl, "GRPOTrainer", trainer)
    return {"model": model}


@pytest.fixture(scope="module")
def all_commands():
    def walk(command, name):
        yield name, command
        for word, each in getattr(command, "commands", {}).items():
            yield from walk(each, f"{name} {word}")

    return dict(walk(typer.main.get_command(build_app()), "dre"))


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]+(?![\w-])", text))


def flags_of(command):
    return {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_configs_flags_and_links(page, all_commands):
    for config in blocks(page, "yaml"):
        if config.startswith("models:"):
            EvalConfig.model_validate(yaml.safe_load(config))
    text = page.read_text()
    ours = flags_in(re.sub(r"scripts[./].*| -- .*|`--all`", "", text))  # not other programs'
    assert not ours.difference(["--help"], *map(flags_of, all_commands.values()))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors_of(linked), f"{target}#{anchor}"


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_the_reference_has_every_command_with_flags_of_its_own(all_commands):
    page = (ROOT / "docs/commands.md").read_text()
    for name, command in all_commands.items():
        if not hasattr(command, "commands"):
            (usage,) = re.findall(rf"(?m)^\| `{name} ([^`]*)`", page)
            assert flags_in(usage) <= flags_of(command), name


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[0].read_text()))
    assert linked == {page.name for page in PAGES[1:]}


def test_the_architecture_has_the_real_folders():
    page = (ROOT / "docs/architecture.md").read_text()
    for package in ("dre", "critic", "training"):
        folders = {each.parent.name for each in (ROOT / package).glob("*/__init__.py")}
        assert set(re.findall(rf"`{package}/(\w+)/`", page)) == folders


@pytest.mark.parametrize("package", ["dre", "critic", "training", "training.rewards"])
def test_the_public_names_are_those_in_the_reference(package):
    module, page = importlib.import_module(package), (ROOT / "docs/python.md").read_text()
    assert set(re.findall(rf"`{package}\.(\w+)\b(?!\.\w+_)", page)) == set(module.__all__)
    assert all(getattr(module, name) for name in module.__all__)
