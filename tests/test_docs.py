"""The docs' commands and Python run, on made-up files and a scripted server."""

import importlib
import json
import re
import shlex
import shutil
import subprocess

import openpyxl
import pytest
import typer
import yaml

from dre.cli import build_app
from dre.evaluation.config import EvalConfig
from tests.fake_server import completion, text_events
from tests.support import DRE, ROOT, dre_server, record, write_jsonl

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ANSWER = "Tern has 7 wins.\n\nFinal Answer: 7"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line.partition("  #")[0].strip() for line in lines if line.startswith("dre ")]


@pytest.fixture
def files(tmp_path, server):
    """One of each file that the docs name."""
    (tmp_path / "responses.jsonl").write_text(blocks(PAGES[0], "json")[0])
    tables = [
        {"header": ["Crew", "Wins"], "rows": [["Tern", "7"], ["Heron", str(n)]]} for n in range(4)
    ]
    questions = [
        record(table=each, question="How many wins has Tern?", gold=["7"]) for each in tables
    ]
    write_jsonl(tmp_path / "questions.jsonl", questions)
    labelled = [{"text": f"Tern has {n} wins.", "label": {"dre": n != 7}} for n in (7, 9)]
    write_jsonl(tmp_path / "labelled.jsonl", [record(responses=labelled)])
    asked = {"role": "user", "content": "| Crew | Wins |\n|-|-|\n| Tern | 7 |\n\nWho won?"}
    write_jsonl(
        tmp_path / "chats.jsonl", [{"messages": [asked, {"role": "assistant", "content": ANSWER}]}]
    )
    write_jsonl(tmp_path / "batch_input.jsonl", [{"custom_id": "a", "body": {"messages": [asked]}}])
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
def test_commands(page, files, server, request):
    def script(body):
        if "prompt" in body:
            return text_events(ANSWER)
        return "<judgment>clean</judgment>" if "<segment>" in str(body) else ANSWER

    server.script = script
    for written in commands(page):
        command = re.sub(r"openai:\S+|anthropic:\S+", server.model, written)
        command = command.replace("$CRITIC", f"critic:{server.model}")
        command = command.replace("http://localhost:8000", server.url)
        command = command.replace("critic serve", "critic serve --dry-run")  # it needs a GPU
        if command.startswith("dre resample"):
            tokenizer = request.getfixturevalue("make_tokenizer")()
            command = command.replace(server.model, f"'{server.model}?tokenizer={tokenizer}'")
        if command.startswith("dre serve"):
            with dre_server(files, *shlex.split(command)[2:]):
                continue
        if command.startswith(("dre generate", "dre import")):
            command += " --overwrite"
        shell = f"{shlex.join(DRE)} {command.removeprefix('dre ')}"
        done = subprocess.run(shell, shell=True, cwd=files, capture_output=True, text=True)
        assert done.returncode == 0, f"{written}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_configs_flags_and_links(page, capsys):
    for code in blocks(page, "python"):
        if code.startswith("import dre"):
            exec(code, {})
            assert "".join(re.findall(r"(?m)^print.*  # (.*)", code)) in capsys.readouterr().out
    for config in blocks(page, "yaml"):
        if config.startswith("models:"):
            EvalConfig.model_validate(yaml.safe_load(config))
    text = page.read_text()
    flags = set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text))
    assert flags - {"--max-model-len", "--help"} <= flags_of(typer.main.get_command(build_app()))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors_of(linked), f"{target}#{anchor}"


def flags_of(command):
    own = {flag for parameter in command.params for flag in parameter.opts}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("package", ["dre", "critic", "training.rewards"])
def test_the_public_names_are_those_in_the_reference(package):
    module, page = importlib.import_module(package), (ROOT / "docs/python.md").read_text()
    assert set(re.findall(rf"`{package}\.(\w+)", page)) == set(module.__all__)
    assert all(getattr(module, name) for name in module.__all__)
