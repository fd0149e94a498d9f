"""A request's own `dre` field, within the bounds that the operator set."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from critic.server.settings import ProxyMode, ServerSettings
from dre.errors import InputError, describe_invalid
from dre.importing.chats import case_fields
from dre.records import Record
from dre.tables import Table


class RequestOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    enabled: bool = True
    mode: ProxyMode | Literal["off"] | None = None
    n: int | None = Field(None, ge=1, strict=True)
    answer_field: str | None = Field(None, min_length=1)
    table: Any = None
    tables: Any = None

    @classmethod
    def read(cls, value: object, settings: ServerSettings) -> Self:
        fields = {"enabled": value} if isinstance(value, bool) else value or {}
        try:
            options = cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(f"in 'dre': {describe_invalid(error)}") from None
        if options.mode == "off":
            options.enabled, options.mode = False, None
        given = {name for name in ("mode", "n", "answer_field") if getattr(options, name)}
        given |= {"tables"} if options.has_tables else set()
        given |= set() if options.enabled else {"enabled"}
        blocks = "block" in (settings.on_dre, settings.on_unknown)
        if locked := given & (settings.locked | ({"enabled"} if blocks else set())):
            raise InputError(f"in 'dre': this server does not let a request set {min(locked)!r}")
        if (options.n or 0) > (most := settings.max_samples or settings.samples):
            raise InputError(f"in 'dre': this server allows an 'n' of at most {most}")
        if options.table is not None and options.tables is not None:
            raise InputError("in 'dre': give 'table' or 'tables', not both")
        return options

    @property
    def has_tables(self) -> bool:
        return self.table is not None or self.tables is not None

    def record(self, conversation: list[Any]) -> Record | None:
        """What the next turn is judged against: these tables, or else the conversation's."""
        if not (self.enabled and conversation):
            return None
        fields = case_fields(conversation, self._tables() if self.has_tables else None)
        return Record.model_validate(fields) if fields else None

    def _tables(self) -> list[Table]:
        try:
            given = {"table": self.table} if self.tables is None else {"tables": self.tables}
            return Record.model_validate(given).tables
        except ValidationError as error:
            raise InputError(f"in 'dre': {describe_invalid(error)}") from None
