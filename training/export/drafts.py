"""Write a model's folder so that it appears whole, and readable as any new file would be."""

import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dre.errors import InputError
from dre.io.writing import copy_access, resolved


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """A folder that takes the target's place, and its modes, once the block has ended."""
    place = resolved(target)
    draft = place.with_name(f".{place.name}.dre-partial")
    try:
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        usual = stat.S_IMODE(draft.stat().st_mode) & 0o666  # by the umask
        if place.is_dir():
            copy_access(place, draft)
        yield draft
        # safetensors writes for its owner alone, which would shut out a serving account.
        for file in (each for each in draft.rglob("*") if each.is_file()):
            file.chmod(usual)
            if (old := place / file.relative_to(draft)).is_file():
                copy_access(place / "config.json" if old.suffix == ".safetensors" else old, file)
        shutil.rmtree(place, ignore_errors=True)
        draft.rename(place)
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror or error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
