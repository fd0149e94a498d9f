"""The record format, its files, and the segments of a response."""

from dre.records.migration import VERSION
from dre.records.record import (
    Attempt,
    Cell,
    Coverage,
    Finding,
    FindingType,
    Kind,
    Record,
    Response,
    Segment,
    Status,
    Tokens,
    Turn,
    Vote,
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
