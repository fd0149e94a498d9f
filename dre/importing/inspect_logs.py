"""Read Inspect's logs, `.eval` and `.json`, without Inspect."""

import json
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.importing.logged import Logged, as_messages, failure, is_token_limit
from dre.importing.messages import mapping
from dre.io import limits
from dre.io.files import parse_json
from dre.records.files import Line

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:  # Inspect compresses with Zstandard
    from backports.zstd import ZstdError, zipfile

_ATTACHMENT = "attachment://"
_USED = ("id", "epoch", "input", "target", "messages", "output", "metadata", "error")


def archive_lines(path: Path) -> Iterator[Line]:
    """Stream a `.eval` file as small `.json` logs, each with the epochs of one sample."""
    try:
        with zipfile.ZipFile(path) as archive:

            def read(name: str) -> dict[str, Any]:
                if archive.getinfo(name).file_size > limits.FILE_BYTES:
                    raise InputError(f"larger than the limit of {limits.FILE_BYTES >> 20} MB")
                return mapping(parse_json(archive.read(name).decode()))

            names = dict.fromkeys(archive.namelist())  # a retried sample is written twice
            # An unfinished run has no header yet.
            header = "header.json" if "header.json" in names else "_journal/start.json"
            if header not in names:
                raise InputError("it has no header.json")
            about, samples = read(header).get("eval"), defaultdict(list)
            for name in names:
                if name.startswith("samples/") and name.endswith(".json"):
                    samples[name.rpartition("_epoch_")[0]].append(name)
            for number, epochs in enumerate(samples.values(), 1):
                kept = [_resolved(read(name)) for name in epochs]
                yield Line(path, number, json.dumps({"eval": about, "samples": kept}))
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"{path}: not a readable Inspect log: {error}") from None


def read_log(log: dict[str, Any]) -> Iterator[Logged]:
    """Each sample's epochs, one after another."""
    about, samples = mapping(log["eval"]), defaultdict(list)
    if not isinstance(log.get("samples"), list):
        raise InputError("this Inspect log holds no samples")
    for sample in map(mapping, log["samples"]):
        samples[str(sample.get("id"))].append(_resolved(sample))
    for epochs in samples.values():
        for sample in sorted(epochs, key=lambda each: str(each.get("epoch")).zfill(9)):
            yield _read_sample(sample, about)


def _read_sample(sample: dict[str, Any], about: dict[str, Any]) -> Logged:
    task = str(about.get("task") or "").rpartition("/")[2] or None
    fields = mapping(sample.get("metadata")) | {
        "id": sample.get("id"),
        "dataset": task,
        "model": about.get("model"),
    }
    messages = as_messages(sample.get("messages") or sample.get("input"))
    target = sample.get("target")
    targets = [str(each) for each in (target if isinstance(target, list) else [target]) if each]
    tables = [fields.pop("table")] if isinstance(fields.get("table"), dict | list) else None
    logged = Logged(messages, None, fields, tables, targets)
    choices = mapping(sample.get("output")).get("choices")
    last = mapping(choices[0]) if isinstance(choices, list) and choices else {}
    logged.is_cut_off = is_token_limit(last.get("stop_reason"))
    # A scorer may fail after the model has answered.
    has_answered = bool(messages) and mapping(messages[-1]).get("role") == "assistant"
    if (error := sample.get("error")) and not has_answered:
        logged.responses = failure(mapping(error).get("message", error))
    return logged


def _resolved(sample: dict[str, Any]) -> dict[str, Any]:
    """The parts of a sample that we use, with long texts put back in place of their hashes."""
    attachments = mapping(sample.get("attachments"))

    def resolve(value: Any) -> Any:
        if isinstance(value, str) and value.startswith(_ATTACHMENT):
            return attachments.get(value.removeprefix(_ATTACHMENT), value)
        if isinstance(value, dict):
            return {name: resolve(each) for name, each in value.items()}
        return list(map(resolve, value)) if isinstance(value, list) else value

    return {name: resolve(sample[name]) for name in _USED if name in sample}
