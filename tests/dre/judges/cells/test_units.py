"""A cell's own digits in the wrong unit, scale or sign. No weights decide these."""

import pytest

import dre

WATER = [
    ["Site", "Lead (µg/L)", "Storage", "Wait (min)"],
    ["Mill", "12.6", "250 GB", "11.9"],
    ["Quay", "3.85", "575 TB", "8.25"],
]
LOANS = [["Loan", "Principal ($M)"], ["Harbour", "300"], ["Orchard", "120"]]
UNSTATED = [["Office", "Budget"], ["Fire", "31,740"], ["Parks", "11,320"], ["Roads", "24,960"]]
BRIDGE = [
    ["Team", "Joined", "Left", "Moved"],
    ["Sales", "188", "161", "-5"],
    ["Legal", "4", "124", "3"],
]


def marked(table, text):
    return [text[each.start : each.end] for each in dre.check(table, text).findings]


@pytest.mark.parametrize(
    ("table", "text", "right", "wrong"),
    [
        (WATER, "Mill has lead at {}/L.", "12.6 µg", "12.6 mg"),
        (WATER, "The wait at Mill is {}.", "11.9 minutes", "11.9 seconds"),
        (WATER, "Quay has {} of storage.", "575 TB", "575 GB"),
        (LOANS, "The Harbour loan has a principal of {}.", "$300M", "$300B"),
        (
            UNSTATED,
            "Fire gets $31.7 million, Roads $25.0 million and Parks {}.",
            "$11.3 million",
            "$11.3 billion",
        ),
    ],
)
def test_a_wrong_unit_is_marked_with_its_number(table, text, right, wrong):
    assert marked(table, text.format(right)) == []
    assert marked(table, text.format(wrong)) == [wrong]


def test_a_converted_unit_is_right():
    assert marked(WATER, "Mill has 0.25 TB of storage.") == []


def test_a_minus_on_every_outflow_is_a_convention():
    assert marked(BRIDGE, "Staff who left:\n- Sales: −161\n- Legal: −124") == []
