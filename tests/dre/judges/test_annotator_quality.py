"""The script that measures the annotator, on made-up records and scripted replies."""

import json

import pytest

from scripts.quality.annotator import main, read_labelled, sample_statements
from tests.fake_server import prompt_of, verdict
from tests.support import write_jsonl

TABLE = {"header": ["Crew", "Wins"], "rows": [["Tern", "7"], ["Heron", "16"]]}
SUMMARY = "Tern has 9 wins . Heron has 12 wins . Heron won 30 this season . "


def labelled(path, labels):
    responses = [{"text": text, "label": label} for text, label in labels.items()]
    write_jsonl(path, [{"question": "Describe it.", "table": TABLE, "responses": responses}])
    return str(path)


@pytest.fixture
def files(tmp_path):
    statements = {f"Tern has {n} wins.": {"dre": True} for n in (8, 9)}
    statements |= {f"Fact {n}: Tern has 7 wins.": {"dre": False} for n in "ABCDE"}
    spans = [
        {"start": SUMMARY.index(n), "end": SUMMARY.index(n) + len(n), "type": "number"}
        for n in ("9", "12", "30")
    ]
    return [
        labelled(tmp_path / "statements.jsonl", statements),
        labelled(tmp_path / "summaries.jsonl", {SUMMARY: {"spans": spans}}),
    ]


def reply_to(body):
    """Finds only "9 wins", and cannot be read on "8 wins"."""
    prompt = prompt_of(body)
    if "<segment number" in prompt:
        return json.dumps({"segments": [{"number": 1, "checks": []}]})
    if "8 wins" in prompt:
        return "Hard to say."
    found = {"kind": "incorrect_citation", "quote": "9 wins", "wrong_words": "9"}
    return verdict(*[found] * ("9 wins" in prompt))


def rows(output, judge):
    return [line.split(" | ")[1:] for line in output.splitlines() if line.startswith(f"| {judge}")]


def test_the_sample_is_balanced_and_follows_its_seed(files, tmp_path):
    items = read_labelled(tmp_path / "statements.jsonl")
    first, again, other = (sample_statements(items, 200, seed) for seed in (0, 0, 1))
    assert sorted(item.is_faulty for item in first) == [False, False, True, True]
    assert first == again != other


def test_stored_replies_give_a_models_figures_and_none_shows_before(
    files, tmp_path, server, capsys
):
    folder = tmp_path / "replies"
    with pytest.raises(SystemExit, match=r"6 requests .* have no reply"):
        main([*files, "--replies", str(folder)])
    assert not capsys.readouterr().out
    for path in folder.glob("*.request.json"):
        assert "label" not in path.read_text()
        reply = path.with_name(path.name.replace("request.json", "reply.txt"))
        reply.write_text(reply_to(json.loads(path.read_text())))
    main([*files, "--replies", str(folder)])
    output = capsys.readouterr().out

    statements, summaries = rows(output, "By segment")
    assert (statements[0], statements[-1]) == ("2, 2", "1 of 4 |")
    assert [figure.split()[0] for figure in statements[1:3]] == ["100.0", "0.0"]
    assert [(each.split()[0], each.split()[-1]) for each in summaries[1:4:2]] == [
        ("50.0", "2"),
        ("100.0", "1"),
    ]
    assert rows(output, "`whole:`")[0][1].startswith("0.0")

    server.script = reply_to
    main([*files, "--judge", server.model])
    assert capsys.readouterr().out == output
