"""Find, measure and remove data referencing errors: where language models misread tables."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dre.api import check
    from dre.errors import InputError
    from dre.records import Finding, Record, Response, Segment, read_records
    from dre.tables import Table, read_table

__version__ = "0.1.0"
__all__ = [
    "Finding",
    "InputError",
    "Record",
    "Response",
    "Segment",
    "Table",
    "check",
    "read_records",
    "read_table",
]

_HOMES = {
    "check": "dre.api",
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
