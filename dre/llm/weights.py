"""Fingerprint a checkpoint on this machine by its contents."""

import hashlib
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from dre.errors import InputError
from dre.io.files import cache_folder

log = logging.getLogger(__name__)

_WEIGHTS = ("*.safetensors", "*model*.bin", "*.gguf", "consolidated*.pth")
# What else decides a reply. A model card or an optimizer's state does not.
_SETTINGS = (
    *("*config.json", "params.json", "*.index.json", "*.jinja", "chat_template.json", "*.py"),
    *("tokenizer*", "*.model", "tekken.json", "*tokens*.json", "vocab.*", "merges.txt"),
)
_LARGE = 64 * 2**20  # bytes, from which a file's digest is worth storing
_SLOW = 2**30  # bytes, from which the user notices the wait


def fingerprint(name: str | Path) -> str | None:
    """A hash of the weights, config and tokenizer in a folder, or of a GGUF file.

    None if `name` holds no weights here, as with a Hub name.
    """
    path = Path(name)
    try:
        is_gguf = path.suffix == ".gguf" and path.is_file()
        if not (weights := [path] if is_gguf else _matching(path, _WEIGHTS)):
            return None
        files = weights + _matching(path, _SETTINGS)
        with ThreadPoolExecutor() as pool:
            digests = [*zip((file.name for file in files), pool.map(_digest, files), strict=True)]
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from None
    base = _base_of_adapter(path)
    return _hash([digests, base and fingerprint(base)])


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted({file for each in patterns for file in folder.glob(each) if file.is_file()})


def _base_of_adapter(folder: Path) -> Path | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        config = json.loads((folder / "adapter_config.json").read_bytes())
        base = Path(config["base_model_name_or_path"])
        return None if (base / "adapter_config.json").exists() else base
    return None


def _digest(path: Path) -> str:
    """A large file is read once, and again only when the file system shows a change."""
    status = path.stat()
    if status.st_size < _LARGE:
        return _read_digest(path)
    # The change time moves even when a copy keeps the size and the modification time.
    state = [str(path.resolve()), status.st_ino, status.st_size]
    stored = cache_folder() / "digests" / _hash([*state, status.st_mtime_ns, status.st_ctime_ns])
    with suppress(OSError):
        if digest := stored.read_text():
            return digest
    if status.st_size >= _SLOW:
        log.warning("Hashing %s, once, to tell these weights from others.", path)
    digest = _read_digest(path)
    with suppress(OSError):
        stored.parent.mkdir(parents=True, exist_ok=True)
        stored.write_text(digest)
    return digest


def _read_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
