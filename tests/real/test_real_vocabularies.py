"""Candidate tokens and decoding, with byte-level and SentencePiece vocabularies."""

import pytest

from dre.llm.candidates import candidates_after
from dre.llm.local.decoding import Decoder
from tests.real import llama
from tests.support import missing


@pytest.fixture(
    scope="module", params=[llama.MODEL, "openai-community/gpt2", "FacebookAI/xlm-roberta-base"]
)
def tokenizer(request):
    try:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(request.param)
    except (ImportError, OSError) as error:
        missing(f"the tokenizer of {request.param} ({error})")


def ids_of(tokenizer, text):
    return tokenizer.encode(text, add_special_tokens=False)


@pytest.mark.parametrize("gap", ["", " "])
@pytest.mark.parametrize("tag", ["<judgment>", "<Judgment>"])
def test_the_written_verdict_is_found_however_it_is_split(tokenizer, tag, gap):
    decoder = Decoder(tokenizer)
    for verdict in ("clean", "incorrect_citation", "omitted_information"):
        for spelling in (verdict, verdict.capitalize(), verdict.upper()):
            ids = ids_of(tokenizer, f"In row 2, Héron has 9. {tag}{gap}{spelling}</judgment>")
            found = candidates_after("<judgment>", [decoder.step(i, [(i, -0.5)]) for i in ids])
            assert [text.strip() for text in found] == [spelling.partition("_")[0]]


def test_a_continuation_keeps_its_leading_space(tokenizer):
    ids = ids_of(tokenizer, "Tern has 9 wins , they say")[len(ids_of(tokenizer, "Tern")) :]
    assert Decoder(tokenizer).text(ids, is_continuation=True) == " has 9 wins , they say"


def test_only_special_tokens_that_mark_reasoning_stay_in_the_text(tokenizer):
    tokenizer.add_special_tokens({"extra_special_tokens": ["[THINK]", "[/THINK]", "[PAD2]"]})
    ids = ids_of(tokenizer, "[THINK]So[/THINK]7[PAD2]")
    text = Decoder(tokenizer).text(ids, is_continuation=False)
    assert text.replace(" ", "") == "[THINK]So[/THINK]7"
