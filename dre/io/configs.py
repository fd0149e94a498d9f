"""Read a YAML file into a pydantic model, with errors that give the line."""

from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from dre.errors import InputError, describe_invalid
from dre.io.files import read_text

_Config = TypeVar("_Config", bound=BaseModel)


def read_config(path: Path, kind: type[_Config]) -> _Config:
    text = read_text(path).replace("\xa0", " ")  # as copied from a web page
    try:
        root, data = yaml.compose(text, yaml.SafeLoader), yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}: line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}: expected settings, as lines like `name: value`")
    _refuse_repeats(root, path, set())
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        line = _line_of(root, first["loc"])
        raise InputError(f"{path}: line {line}: {describe_invalid(error, first)}") from None


def _refuse_repeats(node: yaml.Node, path: Path, visited: set[int]) -> None:
    """YAML would silently keep the last of two equal keys."""
    if id(node) in visited or isinstance(node, yaml.ScalarNode):
        return
    visited.add(id(node))
    seen = set()
    for entry in node.value:
        if isinstance(node, yaml.MappingNode):
            key, entry = entry
            if str(key.value) in seen:
                raise InputError(
                    f"{path}: line {key.start_mark.line + 1}: {key.value!r} is set twice"
                )
            seen.add(str(key.value))
        _refuse_repeats(entry, path, visited)


def _line_of(node: yaml.Node, steps: tuple[int | str, ...]) -> int:
    line = node.start_mark.line
    for step in steps:
        if isinstance(node, yaml.MappingNode):
            key, node = next((p for p in node.value if p[0].value == step), (node, node))
            line = key.start_mark.line
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
    return int(line) + 1
