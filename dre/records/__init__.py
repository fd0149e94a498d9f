"""The record format, its files, and the segments of a response."""

from dre.records.migration import VERSION
from dre.records.record import Record, Turn, Vote
from dre.records.response import (
    Attempt,
    Cell,
    Coverage,
    Evidence,
    Finding,
    FindingType,
    Kind,
    Response,
    Segment,
    Status,
    Step,
    Tokens,
)

__all__ = [
    "VERSION",
    "Attempt",
    "Cell",
    "Coverage",
    "Evidence",
    "Finding",
    "FindingType",
    "Kind",
    "Record",
    "Response",
    "Segment",
    "Status",
    "Step",
    "Tokens",
    "Turn",
    "Vote",
]
