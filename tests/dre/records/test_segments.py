import pytest
from hypothesis import given
from hypothesis import strategies as st

from dre.records.segments import SplitRule, Splitter, split


@pytest.mark.parametrize(
    "segments",
    [
        ["It is 5. ", "Wait, it is 6.\n", "Alternatively, 7? ", "Hmm."],
        ["It is 5.\n\n", "**Wait**, no. ", "But wait, yes. ", "Wait I misread."],
        ["答案是五。", "等等，是六。"],
        ["<think>\nWait, first things first."],
        ["The film is Wait Until Dark.\nWait Until Dark came out in 1967.\n1. Wait Until Dark"],
        ["Waiting is hard. Wait-list: 3. I will wait, then go.\n| Wait | 3 |\nWait | 3"],
        ["苹果、香蕉等等都是水果。"],
        [],
    ],
)
def test_reflection_tokens_split_only_where_they_open_a_sentence(segments):
    assert split("".join(segments)) == segments


def test_long_text_splits_at_a_paragraph_unless_in_paper_mode():
    text = "one\n\ntwo is longer\nstill two\n\nthree"
    expected = ["one\n\ntwo is longer\nstill two\n\n", "three"]
    assert split(text, SplitRule(paragraph_after=10)) == expected
    assert split(text, SplitRule(paragraph_after=None)) == [text]


def test_tokens_can_be_replaced():
    rule = SplitRule(tokens=("Attends",))
    assert split("Un. Wait, deux. Attends, trois.", rule) == ["Un. Wait, deux. ", "Attends, trois."]


def test_a_segment_comes_out_before_the_stream_ends():
    assert Splitter().feed("It is 5. Wait, that is not what it says") == ["It is 5. "]


PIECES = [
    "Wait",
    "But wait",
    "Hmm",
    "m",
    "等等",
    "。",
    ". ",
    "\n",
    "\n\n",
    " ",
    "**",
    "I",
    "Until",
    ",",
]


@given(
    text=st.lists(st.sampled_from(PIECES), max_size=60).map("".join),
    sizes=st.lists(st.integers(1, 9), min_size=1, max_size=5),
    length=st.none() | st.integers(1, 30),
)
def test_any_chunking_gives_the_same_segments(text, sizes, length):
    rule = SplitRule(paragraph_after=length)
    splitter, streamed, position = Splitter(rule), [], 0
    while position < len(text):
        size = sizes[position % len(sizes)]
        streamed += splitter.feed(text[position : position + size])
        position += size
    streamed += splitter.finish()
    assert streamed == split(text, rule)
    assert "".join(streamed) == text
    assert all(streamed)


@pytest.mark.parametrize("tag", ["<think>", "[THINK]", "<seed:think>"])
def test_an_opening_tag_is_no_segment_of_its_own(tag):
    assert split(f"{tag}\nHmm, so. Wait, no.") == [f"{tag}\nHmm, so. ", "Wait, no."]
