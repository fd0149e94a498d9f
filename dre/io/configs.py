"""Read a YAML file into a pydantic model, with errors that give the line."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from dre.errors import InputError, describe_invalid
from dre.io.files import read_text

VERSION = 1

_Config = TypeVar("_Config", bound=BaseModel)


def read_config(path: Path, kind: type[_Config]) -> _Config:
    """The file's settings. It may name its format's `version`, which is 1 when absent."""
    text = read_text(path).replace("\xa0", " ")  # as copied from a web page
    data = _load(text, path, "safe")
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected settings, as lines like `name: value`")
    if str(version := data.pop("version", VERSION)) not in (f"{VERSION}", f"{VERSION}.0"):
        raise InputError(
            f"{path}: line {_line_of(text, path, ['version'])}: it has version {version}, and "
            f"this release reads version {VERSION}; upgrade dre"
        )
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        line = _line_of(text, path, first["loc"])
        raise InputError(f"{path}: line {line}: {describe_invalid(error, first)}") from None


def _load(text: str, path: Path, loader: str) -> Any:
    yaml = YAML(typ=loader, pure=True)
    if loader == "safe":
        # As most tools read YAML: `no` and `off` are false, but `n` is a name.
        yaml.version = (1, 1)
        yaml.constructor.bool_values = yaml.constructor.bool_values | {"y": "y", "n": "n"}
    try:
        with warnings.catch_warnings(action="ignore"):  # that 1.1 writes 1e-5 as 1.0e-5
            return yaml.load(text)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"not valid YAML: {error.problem}"
        if isinstance(error, DuplicateKeyError):
            key = text[error.problem_mark.index :].partition(":")[0]
            cause = f"{key!r} is set twice"
        raise InputError(f"{path}: line {line}: {cause}") from None
    except (YAMLError, RecursionError, ValueError, TypeError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None


def _line_of(text: str, path: Path, steps: Sequence[int | str]) -> int:
    """The line of the deepest of the keys and indices that the file has."""
    node = _load(text, path, "rt")
    line: int = node.lc.line
    for step in steps:
        if place := (getattr(getattr(node, "lc", None), "data", None) or {}).get(step):
            line, node = place[0], node[step]
    return line + 1
