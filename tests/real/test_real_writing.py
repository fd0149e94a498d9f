import json
import re

from dre import cli
from tests.support import dre, dre_json

SECTION = {"heading": "Wins", "notes": [{"text": "Heron has 9 wins.", "sources": [1]}]}


def test_a_model_too_weak_to_write_fails_clearly(real_url, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "crews.csv").write_text("Crew,Wins\nTern,7\nHeron,9\n")
    command = ["write", "Say who won, in one sentence.", "--table", "crews.csv", "-o", "r.md"]
    command += ["--model", f"openai:small@{real_url}?temperature=0", "--rewrites", "0"]
    failed = dre(*command, "--max-tokens", 16, expect=3).stderr
    assert "no usable plan in 3 attempts" in failed and not (tmp_path / "r.md").exists()

    plan = tmp_path / re.search(r"Plan: (.*)", failed)[1]
    plan.write_text(json.dumps({"title": "Crews", "sections": [SECTION]}))
    code = cli.run([*command, "--max-tokens", "160"])
    # It usually echoes its request, but another CPU may take it down another path.
    if "no usable section-1" in capsys.readouterr().err:
        assert code == 3 and not (tmp_path / "r.md").exists()
    else:
        assert code == ("⚠" in (tmp_path / "r.md").read_text())


def test_the_rubrics_schema_gets_a_grade_from_a_real_server(real_url, tmp_path):
    (tmp_path / "r.md").write_text("Heron has 9 wins.\n")
    judge = f"openai:small@{real_url}?temperature=0&max_tokens=200"
    scores = dre_json("audit", tmp_path / "r.md", "--rubric", judge)["rubric"]
    assert {scores[name] for name in ("writing", "depth")} <= {0, 0.25, 0.5, 0.75, 1}
