"""Which code and which base weights a critic was made from."""

import json
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import dre
from training.recipes.recipe import Recipe
from training.stages.preflight.models import cached_folder

_ROOT = Path(__file__).parents[2]


def provenance(recipe: Recipe) -> dict[str, str]:
    """`dre`'s version, and its `commit` and the base model's `revision` where they are known."""
    snapshot = cached_folder(recipe.base_model)
    found = {
        "version": dre.__version__,
        "commit": _commit(),
        "revision": snapshot and snapshot.name,
    }
    return {name: value for name, value in found.items() if value}


def _commit() -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        if (_ROOT / ".git").exists():
            command = ["git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"]
            done = subprocess.run(command, cwd=_ROOT, capture_output=True, text=True, check=True)
            return done.stdout.strip()
    with suppress(PackageNotFoundError, KeyError):  # pip records the commit of a git URL
        origin = json.loads(distribution("dre").read_text("direct_url.json") or "{}")
        return str(origin["vcs_info"]["commit_id"])
    return None
