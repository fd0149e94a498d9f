from decimal import Decimal

import pytest

from dre.text.dates import Date, find_dates
from dre.text.numbers import find_numbers, parse_quantity
from dre.text.sentences import sentence_spans
from dre.text.tokens import keys_of


@pytest.mark.parametrize(
    ("written", "value", "scale"),
    [
        ("1,200", "1200", 0),
        ("1 200", "1200", 0),
        ("1\u202f200,5", "1200.5", 0),
        ("1'200", "1200", 0),
        ("1.234,5", "1234.5", 0),
        ("1.234.567", "1234567", 0),
        ("12,34,567", "1234567", 0),
        ("0,714", "0.714", 0),
        ("−3.5%", "-3.5", 0),
        ("$4.22 billion", "4.22", 9),
        ("£5m", "5", 6),
        ("3,8 Mio", "3.8", 6),
        ("42.6亿", "42.6", 8),
        ("1万2,460", "12460", 0),
        ("4.8214e+07", "48214000", 0),
    ],
)
def test_text_cells_and_answers_read_a_number_alike(written, value, scale):
    ((start, end, number),) = find_numbers(f"It is {written} now.")
    assert (start, end) == (6, 6 + len(written))
    quantity = parse_quantity(written)
    assert (
        (number.value, number.scale) == (quantity.value, quantity.scale) == (Decimal(value), scale)
    )
    assert Decimal(keys_of(written)[0]) == abs(Decimal(value))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,2,3", [1, 2, 3]),
        ("1969,1970", [1969, 1970]),
        ("10-20 and 19 - 16", [10, 20, 19, 16]),
        ("Q1 450", [1, 450]),
    ],
)
def test_neighbouring_numbers_stay_apart_and_positive(text, values):
    assert [number.value for _, _, number in find_numbers(text)] == values


def test_an_m_is_millions_only_of_money():
    assert (parse_quantity("5m").scale, parse_quantity("5m").unit) == (0, "m")


@pytest.mark.parametrize(
    "text",
    [
        "4 May 1921",
        "May 4th, 1921",
        "1921-05-04",
        "4. Mai 1921",
        "4 de mayo de 1921",
        "1921年5月4日",
    ],
)
def test_dates(text):
    assert [date.readings for date in find_dates(f"On {text}.")] == [(Date(1921, 5, 4),)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1 pm", "13:00"),
        ("third quarter", "Q3"),
        ("FY24", "2024"),
        ("Zürich's", "zurich"),
        ("twenty-two", "22"),
    ],
)
def test_other_spellings_have_the_same_key(one, other):
    assert keys_of(one) == keys_of(other) != keys_of("23")


def test_sentences():
    sentences = [
        "Dr. Roe won 3.5 vs. 2. ",
        "Did J. Lind?\n",
        "1. He did not. ",
        "好。",
        "No. 4 did",
    ]
    text = "".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences
