"""Read the `--log_samples` files of lm-evaluation-harness."""

import ast
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.importing.logged import Logged, as_messages, read_replies
from dre.importing.messages import mapping
from dre.io.files import read_json

_FILE_NAME = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+?)\.jsonl(?:\.gz)?")
_CONSUMED = {"doc_id", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}


class HarnessLog:
    def __init__(self, path: Path) -> None:
        """The task is in the file's name, and the model in the results file beside it."""
        self._filter: object = None
        self._known: dict[str, Any] = {}
        if name := _FILE_NAME.fullmatch(path.name):
            self._known["dataset"] = name["task"]
            with suppress(InputError):
                results = read_json(path.with_name(f"results_{name['time']}.json"))
                self._known["model"] = mapping(results).get("model_name")

    def read(self, fields: dict[str, Any]) -> list[Logged]:
        # The harness logs each sample again for each of the task's filters.
        self._filter = self._filter or fields.get("filter")
        if fields.get("filter") != self._filter:
            return []
        prompt, settings = _arguments(fields.get("arguments"))
        if isinstance(settings, str):
            raise InputError("this task scores given answers by likelihood, so it has no response")
        doc = dict(mapping(fields.get("doc")))
        tables = [doc.pop("table")] if isinstance(doc.get("table"), dict | list) else None
        kept = {name: value for name, value in fields.items() if name not in _CONSUMED}
        kept |= self._known | {"id": fields["doc_id"], "doc": doc}
        if isinstance(question := doc.get("question"), str) and question in str(prompt):
            kept["question"] = question
        responses = read_replies(fields["resps"], prompt)
        messages = [mapping(each) | {"source": "input"} for each in as_messages(prompt)]
        return [Logged(messages, responses, kept, tables, _targets(fields.get("target")))]


def _arguments(arguments: Any) -> tuple[Any, Any]:
    """The prompt, as text or as messages, and the generation settings."""
    first, *_ = [*_items(arguments), None]
    prompt, settings, *_ = [*_items(first), None, None]
    if isinstance(prompt, list) and len(prompt) == 1 and isinstance(prompt[0], str):
        prompt = prompt[0]
    if isinstance(prompt, str) and re.match(r'\[\{"(?:role|content)"', prompt):  # sent to an API
        with suppress(ValueError):
            prompt = json.loads(prompt)
    return prompt, settings


def _items(value: Any) -> list[Any]:
    """Older releases wrote lists where newer ones write objects."""
    return value if isinstance(value, list) else list(mapping(value).values())


def _targets(target: Any) -> list[str]:
    if isinstance(target, str) and re.fullmatch(r"""\[['"].*['"]\]""", target):
        with suppress(ValueError, SyntaxError):  # the harness writes a list as Python text
            target = ast.literal_eval(target)
    listed = target if isinstance(target, list) else [target]
    return [str(each).strip() for each in listed if each is not None]
