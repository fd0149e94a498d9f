"""Find, measure and remove data referencing errors: where language models misread tables."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dre.api import check
    from dre.errors import InputError
    from dre.judges import Case, Judge, Verdict
    from dre.records import Coverage, Finding, Record, Response, Segment, Vote
    from dre.records.files import read_records
    from dre.tables import Table, read_table

__version__ = "0.1.0"
__all__ = [
    "Case",
    "Coverage",
    "Finding",
    "InputError",
    "Judge",
    "Record",
    "Response",
    "Segment",
    "Table",
    "Verdict",
    "Vote",
    "check",
    "read_records",
    "read_table",
]

_HOMES = {
    **dict.fromkeys(("Case", "Judge", "Verdict"), "dre.judges"),
    "check": "dre.api",
    "read_records": "dre.records.files",
    "InputError": "dre.errors",
    "Table": "dre.tables",
    "read_table": "dre.tables",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `dre --help` stays quick.
        if name not in __all__:
            raise AttributeError(f"module 'dre' has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, "dre.records")), name)


def __dir__() -> list[str]:
    return __all__
