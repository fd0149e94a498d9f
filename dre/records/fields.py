"""What every part of a record shares: unknown fields pass through, and a user's are kept."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from dre.tables.table import cell_text


def as_parts(value: Any) -> Any:
    if value is None or isinstance(value, dict):
        return value
    return [cell_text(part) for part in (value if isinstance(value, list) else [value])]


Parts = Annotated[list[str] | None, BeforeValidator(as_parts)]


def free_name(name: str, taken: dict[str, Any]) -> str:
    """The name under which a user's own field is kept when `dre` needs `name`."""
    name = f"user_{name}"
    return free_name(name, taken) if name in taken else name


class OpenModel(BaseModel):
    """Keeps fields that it does not know, so that they pass through every stage."""

    model_config = ConfigDict(extra="allow")

    def to_dict(self) -> dict[str, Any]:
        """The fields that were read or set, as plain data."""
        return self.model_dump(exclude_unset=True)

    def unset(self, *names: str) -> None:
        """Reset these fields to their defaults, so that they are no longer written."""
        for name in names:
            default = type(self).model_fields[name].get_default(call_default_factory=True)
            setattr(self, name, default)
            self.model_fields_set.discard(name)

    def keep_user_field(self, name: str) -> None:
        """Copy a user's own value to `user_NAME`, before a stage writes to `name`."""
        if (value := getattr(self, name)) is not None:
            setattr(self, free_name(name, self.model_extra or {}), value)
