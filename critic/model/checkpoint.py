"""What a trained critic carries beside its weights: its prompt's version, mode and threshold."""

from importlib.util import find_spec
from pathlib import Path

from pydantic import Field

from critic.model import prompt
from dre.errors import InputError
from dre.io.files import read_json
from dre.io.versioned import Stored

FILE_NAME = "dre_critic.json"
OPTIONS = ("mode", "threshold", "prompt_version", "temperature", "max_tokens")


class CriticSettings(Stored):
    prompt_version: str = prompt.VERSION
    mode: prompt.Mode = "reason"
    threshold: float = Field(default=prompt.DEFAULT_THRESHOLD, ge=0, le=1)  # for verdict mode
    # For reason mode. A trained critic carries those that it was measured with.
    temperature: float | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)

    def query(self) -> str:
        """These settings as the options of a judge's string."""
        return "&".join(f"{n}={getattr(self, n)}" for n in OPTIONS if getattr(self, n) is not None)

    def save(self, folder: Path) -> None:
        self.write(folder / FILE_NAME, exclude_none=True)


def settings_for(model: str | None, chosen: dict[str, object]) -> CriticSettings:
    """The checkpoint's settings, overridden by the user's, apart from its mode and prompt."""
    path = _find(model) if model else None
    carried = _validated(read_json(path), str(path)).model_dump() if path else {}
    for name in ("mode", "prompt_version"):
        if name in carried and chosen.get(name, carried[name]) != carried[name]:
            raise InputError(
                f"{model}: it was trained with the {name} {carried[name]!r}, not {chosen[name]!r}"
            )
    return _validated(carried | chosen, model or "the critic's options")


def _validated(fields: object, source: str) -> CriticSettings:
    settings = CriticSettings.checked(fields, source)
    if "prompt_version" not in settings.model_fields_set:
        # Strings written when there was one prompt may name a served checkpoint that needs it.
        return settings.model_copy(update={"prompt_version": prompt.FIRST_VERSION})
    if settings.prompt_version not in prompt.VERSIONS:
        raise InputError(
            f"{source}: the critic expects the prompt {settings.prompt_version!r}, "
            f"and this release has {' and '.join(prompt.VERSIONS)}"
        )
    return settings


def hub_commit(model: str) -> str | None:
    """The commit that a trained critic's Hub name stands for now."""
    path = None if Path(model).exists() else _find(model)
    return path.parent.name if path else None


def _find(model: str) -> Path | None:
    if Path(model).is_dir():
        return path if (path := Path(model, FILE_NAME)).exists() else None
    if not find_spec("huggingface_hub"):
        return None
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        return Path(hf_hub_download(model, FILE_NAME))
    except (EntryNotFoundError, OSError, ValueError):
        return None  # an untrained model, or a wrong name that loading it will report
