"""Small JSON files that one run writes and a later one reads. Each names its format's version."""

from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ValidationError, model_validator

from dre.errors import InputError, describe_invalid
from dre.io.files import read_json
from dre.io.writing import open_output


class Stored(BaseModel):
    VERSION: ClassVar[int] = 1

    version: int = VERSION

    @model_validator(mode="before")
    @classmethod
    def _refuse_newer(cls, fields: Any) -> Any:
        version = fields.get("version") if isinstance(fields, dict) else None
        if str(version).isdecimal() and int(str(version)) > cls.VERSION:
            raise ValueError(f"this file has version {version}; upgrade dre")
        return fields

    @classmethod
    def checked(cls, fields: object, source: object) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(f"{source}: {describe_invalid(error)}") from None

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.checked(read_json(path), path)

    def write(self, path: Path, *, exclude_none: bool = False) -> None:
        with open_output(path, overwrite=True) as file:
            file.write(self.model_dump_json(indent=2, exclude_none=exclude_none).encode() + b"\n")
