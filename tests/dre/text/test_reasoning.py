import pytest

from dre.text import reasoning
from dre.text.reasoning import Reply, split_reasoning

HARMONY = "<|channel|>analysis<|message|>Tern has 7."
FINAL = "<|end|><|start|>assistant<|channel|>final"


@pytest.mark.parametrize(
    "text",
    [
        "<think>Tern has 7.</think>Heron",
        "Tern has 7.</think>Heron",
        "[THINK]Tern has 7.[/THINK]Heron",
        "Tern has 7.[/THINK]Heron",
        "<thinking>Tern has 7.</thinking>Heron",
        "<think>Tern </think>SELECT 1<think>has 7.</think>Heron",
        f"{HARMONY}{FINAL}<|message|>Heron<|return|>",
        f"<|start|>assistant{HARMONY}{FINAL} <|constrain|>json<|message|>Heron<|end|>\n",
        "analysisTern has 7.assistantfinalHeron",
        "analysisTern assistantanalysishas 7.assistantfinalHeron",
    ],
)
def test_every_format_splits_the_same(text):
    assert split_reasoning(text) == Reply("Tern has 7.", "Heron", cut_off=False)
    blanked = reasoning.blank_markers(text)
    assert len(blanked) == len(text)
    assert blanked.split()[-3:] == ["has", "7.", "Heron"]


@pytest.mark.parametrize(
    "text",
    [
        "<think>Tern has 7.",
        "[THINK]Tern has 7.",
        HARMONY,
        HARMONY + "<|end|>",
        "analysisTern has 7.",
        "<think>Tern </think>Final Answer: Tern<think>has 7.",
    ],
)
def test_unclosed_reasoning_is_cut_off(text):
    assert split_reasoning(text) == Reply("Tern has 7.", "", cut_off=True)


def test_reasoning_that_the_template_opened():
    assert split_reasoning("Tern has 7.", opened=True).cut_off
    assert split_reasoning("Tern has 7.</think>Heron", opened=True).content == "Heron"
    assert reasoning.template_opened("Tern has 7.</think>Heron")
    assert not reasoning.template_opened("<think>Tern has 7.</think>Heron")
    assert reasoning.open_tag("<|im_start|>assistant\n<think>\n") == "<think>"
    assert reasoning.open_tag("assistant\n<think>\n\n</think>\n\n") == ""


@pytest.mark.parametrize(
    "text",
    ["", "analysis shows Heron", "analysis: Heron", "finally, Heron", "No `<think>` here: Heron"],
)
def test_plain_text_is_all_content(text):
    assert split_reasoning(text) == Reply("", text, cut_off=False)


def test_only_an_answer_tag_at_the_end_stands_in_for_the_closing_tag():
    assert split_reasoning("<think>So.<answer>9</answer>") == ("So.", "<answer>9</answer>", False)
    assert split_reasoning("<think>I must use <answer></answer>. Tern has").cut_off


def test_a_reply_that_quotes_tags_loses_only_its_own_reasoning():
    verdict = '{"quote": "7</think>"}'
    assert reasoning.after_first_reasoning(f"[THINK]Hm.[/THINK]{verdict}") == verdict
    assert reasoning.after_first_reasoning(verdict) == verdict
    assert reasoning.after_first_reasoning(f"<think>{verdict[:12]}") == ""


def test_chunks_are_split_by_what_came_before():
    assert reasoning.split_chunk("<think>Tern", "") == ("Tern", "")
    assert reasoning.split_chunk(" has 7.[/THINK]He", "[THINK]Tern") == (" has 7.", "He")
    assert reasoning.split_chunk("ron", "<think>7.</think>He") == ("", "ron")


def parts(*content):
    return {"content": [*content, {"type": "text", "text": "Heron"}]}


@pytest.mark.parametrize(
    "message",
    [
        {"content": "Heron", "reasoning": "Hm."},
        {"content": "Heron", "reasoning": None, "reasoning_content": "Hm."},
        {"content": "Heron", "thinking": "Hm."},
        {"content": "Heron", "reasoning": "Hm.", "reasoning_details": [{"text": "Hm."}]},
        parts({"type": "thinking", "thinking": "Hm.", "signature": "x"}),
        parts({"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}),
        parts({"type": "redacted_thinking", "data": "x"}, {"type": "reasoning", "text": "Hm."}),
        parts({"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]}),
        parts({"type": "reasoning", "reasoning": "c2VhbGVk", "redacted": True, "summary": "Hm."}),
        parts({"thought": True, "text": "Hm."}),
    ],
)
def test_reasoning_in_a_field_or_part_is_kept(message):
    assert reasoning.reply_text(message) == "<think>\nHm.\n</think>\n\nHeron"


def test_a_message_with_only_reasoning_is_cut_off():
    assert split_reasoning(reasoning.reply_text({"content": None, "reasoning": "Hm."})).cut_off


def test_code_next_to_a_tag_does_not_quote_it():
    assert split_reasoning("<think>`Wins`</think>9") == ("`Wins`", "9", False)
    assert split_reasoning("<think>Wins</think>`9`") == ("Wins", "`9`", False)
