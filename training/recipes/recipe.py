"""A recipe: every setting of a training run. The defaults are the paper's, where it gives one."""

from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from critic.model.prompt import Mode
from dre.errors import InputError, describe_invalid
from dre.io.configs import read_config

_SHIPPED = Path(__file__).parent

_Count = Annotated[int, Field(ge=1)]
_Size = Annotated[int, Field(ge=0)]
_Rate = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_HeldOut = Annotated[float, Field(ge=0, le=0.45)]


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Collecting(_Settings):
    """`reproduce.sh` reads the first three, and `dre train collect` the rest."""

    benchmark: str = "wtq"
    split: str = "train"
    generator: str = "Qwen/Qwen3-8B"
    annotator: str | None = None
    questions_a_round: _Count = 1000
    most_responses: _Count = 100_000


class Trial(_Settings):
    """The last stages of `reproduce.sh`, which put the critic to use."""

    questions: _Count = 500
    samples: _Count = 8
    max_tokens: _Count = 8192


class Excerpts(_Settings):
    rows: int = Field(default=5, ge=3)
    columns: int = Field(default=4, ge=2)
    characters: _Count = 200


class Data(_Settings):
    sft: _Size = 2000
    grpo: _Size = 5712
    validation: _Size = 400
    test: _Size = 400
    validation_tables: _HeldOut = 0.1
    test_tables: _HeldOut = 0.1
    synthetic: float = Field(default=0, ge=0, le=1)
    excerpts: Excerpts | None = None
    max_prompt_tokens: _Count = 8192
    max_reply_tokens: _Count = 512


class Lora(_Settings):
    rank: _Count = 32
    alpha: _Count = 64


class _Training(_Settings):
    micro_batch: _Count = 1
    max_steps: _Count | None = None
    validate_every: _Count = 100
    save_every: _Count = 100
    lora: Lora | None = None


class Sft(_Training):
    batch: _Count = 8
    learning_rate: _Rate = 1e-5
    epochs: _Count = 2
    warmup: float = Field(default=0.03, ge=0, lt=1)
    share_prompts: bool = False


class Grpo(_Training):
    backend: Literal["verl", "trl"] = "verl"
    batch: _Count = 256
    learning_rate: _Rate = 1e-6
    epochs: _Count = 20
    rollouts: int = Field(default=8, ge=2)
    temperature: _Rate = 1.0
    kl: float = Field(default=0.001, ge=0)
    validate_every: _Count = 10
    save_every: _Count = 10
    rollout_memory: float = Field(default=0.6, gt=0, lt=1)
    verl_overrides: list[str] = []


class Recipe(_Settings):
    model: str = "Qwen/Qwen3-4B-Instruct-2507"
    output: Path = Path("runs/critic")
    mode: Mode = "reason"
    seed: _Size = 0
    device: Literal["gpu", "cpu"] = "gpu"
    processes: _Count | None = None  # on each node; None is every GPU, or one process on a CPU
    nodes: _Count = 1
    report_to: list[Literal["tensorboard", "wandb"]] = ["tensorboard"]
    collect: Collecting = Collecting()
    data: Data = Data()
    sft: Sft = Sft()
    grpo: Grpo = Grpo()
    trial: Trial = Trial()

    @property
    def data_folder(self) -> Path:
        return self.output / "data"

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)


def shipped_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


def load_recipe(name: str, changes: list[str] | None = None) -> Recipe:
    """A shipped recipe or a YAML file, with changes like `sft.epochs=1`."""
    path = _SHIPPED / f"{name}.yaml" if name in shipped_names() else Path(name)
    if not path.exists():
        raise InputError(f"{name}: no such file, and not one of {', '.join(shipped_names())}")
    recipe = read_config(path, Recipe)
    if "output" not in recipe.model_fields_set:
        recipe.output = Path("runs", path.stem)
    for change in changes or []:
        recipe = _changed(recipe, change)
    recipe.output = recipe.output.expanduser()
    return recipe


def _changed(recipe: Recipe, change: str) -> Recipe:
    name, equals, text = change.partition("=")
    if not equals:
        raise InputError(f"--set {change}: write a setting and its value, such as sft.epochs=1")
    *sections, key = name.strip().split(".")
    settings: dict[str, Any] = recipe.model_dump()
    section = settings
    for step in sections:
        if not isinstance(section.get(step), dict):
            section[step] = {}
        section = section[step]
    try:
        # pydantic reads numbers from text; YAML would take a folder named 2026 for a number.
        is_structure = text == "null" or text.startswith(("[", "{"))
        section[key] = yaml.safe_load(text) if is_structure else text
        return Recipe.model_validate(settings)
    except yaml.YAMLError:
        raise InputError(f"--set {change}: the value is not valid YAML") from None
    except ValidationError as error:
        raise InputError(f"--set {change}: {describe_invalid(error)}") from None
