"""The scorer in a real evaluation, with Inspect's own mock model."""

from importlib.util import find_spec

import pytest

from tests.support import missing

TABLE = "| Crew | Wins |\n|---|---|\n| Heron | 9 |\n| Tern | 7 |"
QUESTION = "How many wins has Tern?"
RIGHT, WRONG = "Tern has 7 wins.", "Tern has 9 wins."


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    if not find_spec("inspect_ai"):
        missing("the extra 'inspect'")
    import inspect_ai
    from inspect_ai.model import ModelUsage, get_model

    from dre.integrations.inspect import dre_flagged

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def run(samples, outputs, **task):
        for output in outputs:  # or the mock model would download a tokenizer to count them
            output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        (log,) = inspect_ai.eval(
            inspect_ai.Task(samples, scorer=dre_flagged(), **task),
            get_model("mockllm/model", custom_outputs=outputs),
            log_dir=str(tmp_path),
            display="none",
            max_samples=1,
            ctl_server=False,
        )
        assert log.status == "success", log.error
        return log

    return run


def test_only_generated_replies_are_scored_and_the_unjudged_are_left_out(evaluate):
    from inspect_ai.dataset import Sample
    from inspect_ai.model import (
        ChatMessageAssistant,
        ChatMessageUser,
        ContentReasoning,
        ContentText,
        ModelOutput,
    )

    prompt = f"{TABLE}\n\n{QUESTION}"
    earlier = [
        ChatMessageUser(content=prompt),
        ChatMessageAssistant(content=WRONG),
        ChatMessageUser(content="Are you sure?"),
    ]
    table = {"header": ["Crew", "Wins"], "rows": [["Heron", "9"], ["Tern", "7"]]}
    cases = [
        (Sample(prompt), RIGHT),
        (Sample(prompt), [ContentReasoning(reasoning=WRONG), ContentText(text="Heron leads.")]),
        (Sample(earlier), RIGHT),
        (Sample(QUESTION, metadata={"table": table}), WRONG),
        (Sample(QUESTION), WRONG),
    ]
    outputs = [ModelOutput.from_content("mockllm", content) for _, content in cases]
    log = evaluate([sample for sample, _ in cases], outputs)
    scores = [sample.scores["dre_flagged"] for sample in log.samples]
    statuses = [score.metadata["status"] for score in scores]
    assert statuses == ["clean", "dre", "clean", "dre", "unknown"]
    assert scores[3].metadata["findings"][0]["cells"] == [[1, 1]]
    (result,) = log.results.scores
    assert (result.metrics["mean"].value, result.unscored_samples) == (0.5, 1)


def test_a_table_that_a_tool_returned(evaluate):
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput
    from inspect_ai.solver import generate, use_tools
    from inspect_ai.tool import tool

    @tool
    def standings():
        async def execute():
            """Give the standings."""
            return TABLE

        return execute

    outputs = [
        ModelOutput.for_tool_call("mockllm", "standings", {}),
        ModelOutput.from_content("mockllm", WRONG),
    ]
    log = evaluate([Sample(QUESTION)], outputs, solver=[use_tools(standings()), generate()])
    assert log.samples[0].scores["dre_flagged"].value == 1
