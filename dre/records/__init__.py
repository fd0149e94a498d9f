"""The record format, its files, and the segments of a response."""

from dre.records.migration import VERSION
from dre.records.record import Record, Turn, Vote
from dre.records.response import (
    Attempt,
    Cell,
    Coverage,
    Finding,
    FindingType,
    Kind,
    Response,
    Segment,
    Status,
    Tokens,
)

__all__ = [
    "VERSION",
    "Attempt",
    "Cell",
    "Coverage",
    "Finding",
    "FindingType",
    "Kind",
    "Record",
    "Response",
    "Segment",
    "Status",
    "Tokens",
    "Turn",
    "Vote",
]
