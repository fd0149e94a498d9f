"""Write outputs safely.

A file is written beside its place and renamed when whole, so a failure leaves the old one as it
was. A file that `dre` did not write is never replaced unasked, and a replaced one keeps its mode.
"""

import filecmp
import gzip
import hashlib
import json
import os
import re
import secrets
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path

from dre.errors import InputError

# Whether an existing file may be replaced: always, never, or if this function says so of it.
Overwrite = bool | Callable[[Path], bool]

MANIFEST = ".dre-files.json"

_STAMP = re.compile(rb"<!-- written by dre, sha256 ([0-9a-f]{64}) -->")
_UNSTAMPED_PAGE = re.compile(  # as version 0.1.0 wrote them
    rb"content=\"default-src 'none'; style-src 'unsafe-inline'[^\n]*\n"
    rb"<title>(?:Data referencing errors|dre audit)</title>\n<style>"
)


def resolved(path: Path) -> Path:
    """The file that writing to `path` would change, through links and folders not yet made."""
    return Path(os.path.realpath(path))


def refuse_same_file(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is a folder or one of the inputs, however either is spelled."""
    target = resolved(output)
    if target.is_dir():
        raise InputError(f"{output}: this is a folder; name a file for the output")
    for path in inputs:
        if target.exists() and path.exists() and target.samefile(path):
            raise InputError(f"{output}: this is an input of the run; name another output")


def refuse_existing(path: Path, overwrite: Overwrite) -> None:
    """Refuse a file that may not be replaced. Call it before long work, to fail early."""
    target = resolved(path)
    if not target.exists() or overwrite is True or (overwrite and overwrite(target)):
        return
    raise InputError(
        f"{path}: this file exists, and holds work that would be lost. "
        "Name another, or replace it with --overwrite"
    )


@contextmanager
def open_output(
    path: Path, *, overwrite: Overwrite = False, compress: bool = False, private: bool = False
) -> Iterator[BufferedIOBase]:
    """Open a binary file that takes the place of `path` when the block ends without an error.

    Args:
        overwrite: Whether a file with other content may be replaced.
        compress: Write through gzip.
        private: Make a new file readable by its owner alone.
    """
    target = resolved(path)
    if path.exists() and not target.is_file():
        raise InputError(f"{path}: the output must be a regular file")
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o600 if private or target.exists() else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if compress:
                # With no name or time in its header, equal content gives an equal file.
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                    yield packed
            else:
                yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            if overwrite is not True and not filecmp.cmp(draft, target, shallow=False):
                refuse_existing(path, overwrite)
            copy_access(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def copy_access(old: Path, new: Path) -> None:
    """Give `new` the mode of `old`, and its owner and group where that is allowed."""
    status = old.stat()
    if hasattr(os, "chown"):
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
    with suppress(PermissionError):  # some file systems have no modes
        new.chmod(stat.S_IMODE(status.st_mode))


def write_page(path: Path, html: str, *, overwrite: bool = False) -> None:
    """Write an HTML page. It replaces only a page that this function wrote, if still unedited."""
    body = html.encode(errors="backslashreplace").rstrip() + b"\n"
    with open_output(path, overwrite=overwrite or is_our_page) as file:
        file.write(body)
        file.write(f"<!-- written by dre, sha256 {_digest(body)} -->\n".encode())


def is_our_page(path: Path) -> bool:
    content = path.read_bytes()
    if stamps := list(_STAMP.finditer(content)):
        last = stamps[-1]
        is_at_end = not content[last.end() :].strip()
        return is_at_end and last[1].decode() == _digest(content[: last.start()])
    return not content or bool(_UNSTAMPED_PAGE.search(content, 0, 600))


def write_tracked(path: Path, content: bytes, *, overwrite: Overwrite = False) -> None:
    """Write a file whose format has no room for a stamp, such as CSV, in a folder of results.

    Its hash is listed in the folder's manifest, so a later run replaces it only if it is unedited.
    """

    def may_replace(existing: Path) -> bool:
        return is_tracked(path) or (overwrite(existing) if callable(overwrite) else overwrite)

    with open_output(path, overwrite=may_replace) as file:
        file.write(content)
    manifest = {"version": 1, "sha256": _tracked(path.parent) | {path.name: _digest(content)}}
    with open_output(path.with_name(MANIFEST), overwrite=True) as file:
        file.write(json.dumps(manifest, indent=2).encode() + b"\n")


def is_tracked(path: Path) -> bool:
    """Whether `write_tracked` wrote this file, and it is unedited."""
    return _tracked(path.parent).get(path.name) == _digest(path.read_bytes())


def _tracked(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes())["sha256"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
