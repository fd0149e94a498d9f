"""Write a model's folder so that it appears whole, and readable as any new file would be."""

import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dre.errors import InputError
from dre.io.writing import copy_access, resolved

# What a saved model consists of. Left over from another model, these would be loaded with ours.
_MODEL_FILES = (
    *("model*.safetensors", "model.safetensors.index.json", "*_config.json", "chat_template.*"),
    *("tokenizer.*", "vocab.json", "merges.txt", "added_tokens.json", "special_tokens_map.json"),
)


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """A folder whose files become the target's once the block has ended."""
    place = resolved(target)
    draft = place.with_name(f".{place.name}.dre-partial")
    try:
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        usual = stat.S_IMODE(draft.stat().st_mode) & 0o666  # by the umask
        yield draft
        # safetensors writes for its owner alone, which would shut out a serving account.
        for file in draft.iterdir():
            file.chmod(usual)
        if place.is_dir():
            _move_into(draft, place)
        else:
            draft.rename(place)
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror or error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _move_into(draft: Path, place: Path) -> None:
    """Replace the model and keep its modes. What else a user has put there stays."""
    names = {file.name for file in draft.iterdir()}
    for name in names:
        # Version 0.1.0 left the weights private by mistake, so they follow the config.
        old = place / ("config.json" if name.endswith(".safetensors") else name)
        if old.is_file():
            copy_access(old, draft / name)
    for stale in {old for pattern in _MODEL_FILES for old in place.glob(pattern)}:
        if stale.name not in names:
            stale.unlink()
    for name in names:
        (draft / name).replace(place / name)
