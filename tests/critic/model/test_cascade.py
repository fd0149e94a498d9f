import asyncio

import pytest

import dre as package
from critic.model.cascade import Cascade
from dre import Finding, Verdict
from dre.judges.cells import SURE
from tests.fake_server import prompt_of
from tests.support import CREWS


class Saying:
    name = version = "scripted"

    def __init__(self, verdict):
        self.verdict, self.calls = verdict, 0

    async def judge(self, *_):
        self.calls += 1
        return self.verdict


def flagged(score, note="cells"):
    return Verdict(
        "dre", [Finding(kind="incorrect_citation", start=0, end=1, score=score, note=note)]
    )


@pytest.mark.parametrize(
    ("first", "second", "status", "calls"),
    [
        (flagged(SURE), Verdict("clean"), "dre", 0),
        (flagged(SURE - 0.01), Verdict("clean"), "clean", 1),
        (flagged(SURE - 0.01), flagged(None, "model"), "dre", 1),
        (flagged(SURE - 0.01), Verdict("unknown", error="down"), "unknown", 1),
        (Verdict("clean", cites_table=False), flagged(1), "clean", 0),
        (Verdict("unknown", error="a bug"), Verdict("clean"), "clean", 1),
    ],
)
def test_only_a_sure_finding_is_kept_unasked(monkeypatch, first, second, status, calls):
    monkeypatch.setattr("critic.model.cascade.CellsJudge", lambda: Saying(first))
    verdict = asyncio.run(Cascade(model := Saying(second)).judge(None, "", "Text", True))
    assert (verdict.status, model.calls) == (status, calls)
    assert [finding.note for finding in verdict.findings] == ["cells"] * (status == "dre")


def test_the_model_is_not_asked_about_text_that_names_nothing_in_the_table(server):
    server.script = lambda body: "<judgment>clean</judgment>"
    text = "Let me think. Hmm, Heron has 16 wins."
    assert package.check(CREWS, text, judge=f"cascade:critic:{server.model}").status == "clean"
    (body,) = server.bodies
    assert "<segment>\nHmm, Heron" in prompt_of(body)
