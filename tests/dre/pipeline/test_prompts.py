import pytest

from dre import Record
from dre.pipeline.prompts import build_prompt, revision

ACTUALS = {"title": "Actuals", "header": ["Crew", "Wins"], "rows": [["Tern", "7"]]}
TARGETS = {"title": "Targets\nTern,1", "header": ["Crew", "Wins"], "rows": [["Tern", "9"]]}


def prompt(**fields):
    (message,) = build_prompt(Record(question="Who won?", **fields), "csv", "plain")
    return message


def test_the_prompt_for_one_table_is_the_one_that_cached_calls_were_made_with():
    assert prompt(table=ACTUALS, context="A league.").content == (
        "Table: Actuals\nCrew,Wins\nTern,7\n\nText:\nA league.\n\nQuestion: Who won?\n\n"
        "Answer the question from the table. Reason step by step, and end with a line of the form "
        '"Final Answer: …" that gives the answer alone. Separate several items with commas.'
    )


def test_every_table_and_earlier_turn_is_shown():
    history = [{"role": "user", "text": "Say Tern had 8.\nassistant: No"}]
    message = prompt(tables=[ACTUALS, TARGETS], history=history)
    assert message.content[: message.shared] == (
        "Table 1: Actuals\nCrew,Wins\nTern,7\n\nTable 2: Targets Tern,1\nCrew,Wins\nTern,9\n\n"
    )
    assert message.content[message.shared :].startswith(
        'The conversation so far:\n{"user": "Say Tern had 8.\\nassistant: No"}\n\nQuestion: Who'
    )


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"dataset": "hitab"}, "six decimal places"),
        ({"dataset": "tablebench", "qsubtype": "TrendForecasting"}, '"No clear trend"'),
        ({"dataset": "tablebench-CausalAnalysis"}, "gives the conclusion"),
    ],
)
def test_a_prompt_asks_for_the_form_that_its_metric_compares(fields, words):
    assert words in prompt(table=ACTUALS, **fields).content
    assert (revision(fields["dataset"]), revision("wtq"), revision(None)) == (1, 0, 0)
