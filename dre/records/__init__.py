"""The record format, its files, and the segments of a response."""

from dre.records.record import (
    VERSION,
    Cell,
    Coverage,
    Finding,
    Kind,
    Record,
    Response,
    Segment,
    Status,
    Vote,
)

__all__ = [
    "VERSION",
    "Cell",
    "Coverage",
    "Finding",
    "Kind",
    "Record",
    "Response",
    "Segment",
    "Status",
    "Vote",
]
