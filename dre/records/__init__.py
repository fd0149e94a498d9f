"""The record format, its files, and the segments of a response."""

from dre.records.migration import VERSION
from dre.records.record import (
    Cell,
    Coverage,
    Finding,
    FindingType,
    Kind,
    Record,
    Response,
    Segment,
    Status,
    Turn,
    Vote,
)

__all__ = [
    "VERSION",
    "Cell",
    "Coverage",
    "Finding",
    "FindingType",
    "Kind",
    "Record",
    "Response",
    "Segment",
    "Status",
    "Turn",
    "Vote",
]
