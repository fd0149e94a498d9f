"""A recipe: every setting of a training run. The defaults are the paper's, where it gives one."""

from collections.abc import Iterable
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
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Collecting(_Settings):
    """Where responses and their verdicts come from."""

    benchmark: str = "wtq"
    split: str = "train"
    source: Path | None = None  # the benchmark's files, in place of a download
    generator: str = "Qwen/Qwen3-8B"
    annotator: str | None = None
    questions_a_round: _Count = 1000
    most_responses: _Count = 100_000
    whole_responses: bool = True  # one annotator call for a response; the paper's is by segment
    token_budget: _Count | None = None  # of the annotator and hosted generators, over all runs


class Serving(_Settings):
    """Where vLLM runs. With no GPUs named, those of the run are shared out."""

    generator_gpus: list[str] = []
    other_gpus: list[str] = []  # for the critic, and for an annotator named vllm:NAME
    context: _Count | None = None  # tokens; None is the most that fits
    port: int = Field(default=8000, ge=1, le=65534)  # the second server takes the next


class Benchmark(_Settings):
    name: str
    split: str | None = None
    source: Path | None = None


class Comparison(_Settings):
    """The test that ends a run. With no generators, it is on the run's own test set."""

    generators: list[str] = []
    benchmarks: list[Benchmark] = []
    segments: int = Field(default=400, ge=2)  # for each generator and benchmark


class Toy(_Settings):
    """Train from scratch on generated tables, in place of `model` and `collect`."""

    tables: _Count = 4000
    hidden: _Count = 256
    intermediate: _Count = 512
    layers: _Count = 3
    heads: _Count = 8


class Trial(_Settings):
    """A small run of voting and resampling with the new critic."""

    questions: _Count = 500
    samples: _Count = 8
    max_tokens: _Count = 8192


class Excerpts(_Settings):
    rows: int = Field(default=5, ge=3)
    columns: int = Field(default=4, ge=2)
    characters: _Count = 200


class Data(_Settings):
    train_files: list[str] = []  # records or patterns, in place of collect.benchmark
    test_files: list[str] = []
    split_by: str | None = None  # a field; records that share its value stay in one set
    test_values: list[str] = []  # of that field, which make the test set
    sft: _Size = 2000
    grpo: _Size = 5712
    validation: _Size = 400
    test: _Size = 400
    validation_tables: _HeldOut = 0.1
    test_tables: _HeldOut = 0.1
    synthetic: float = Field(default=0, ge=0, le=1)
    synthetic_test: bool = True
    excerpts: Excerpts | None = None
    max_prompt_tokens: _Count = 8192
    max_reply_tokens: _Count = 512

    @property
    def names_test_set(self) -> bool:
        return bool(self.test_files or self.test_values)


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
    schedule: Literal["linear", "constant"] = "linear"  # of the learning rate, after warm-up
    stop_at_accuracy: float | None = Field(default=None, gt=0, le=1)  # on the validation set
    share_prompts: bool = False
    frozen_layers: _Size = 0  # the lowest ones, and with them the embeddings


class Grpo(_Training):
    backend: Literal["verl", "trl"] = "verl"
    batch: _Count = 256
    learning_rate: _Rate = 1e-6
    epochs: _Count = 20
    rollouts: int = Field(default=8, ge=2)
    temperature: _Rate = 1.0
    kl: float = Field(default=0.001, ge=0)
    drop_uniform_groups: bool = False  # those whose rollouts all earn the same
    validate_every: _Count = 10
    save_every: _Count = 10
    rollout_memory: float = Field(default=0.6, gt=0, lt=1)
    verl_overrides: list[str] = []


class Recipe(_Settings):
    """Every setting of a run. `Recipe.load("critic-4b")` gives a shipped one."""

    model: str = "Qwen/Qwen3-4B-Instruct-2507"
    output: Path = Path("runs/critic")
    mode: Mode = "reason"
    seed: _Size = 0
    device: Literal["gpu", "cpu"] = "gpu"
    cpu_bfloat16: bool = True  # mixed precision, as on a GPU, if the CPU has instructions for it
    processes: _Count | None = None  # on each node; None is every GPU, or one process on a CPU
    nodes: _Count = 1
    report_to: list[Literal["tensorboard", "wandb"]] = ["tensorboard"]
    toy: Toy | None = None
    collect: Collecting = Collecting()
    serve: Serving = Serving()
    data: Data = Data()
    sft: Sft = Sft()
    grpo: Grpo = Grpo()
    trial: Trial | None = Trial()
    compare: Comparison = Comparison()

    @classmethod
    def load(cls, name: str | Path, changes: Iterable[str] = ()) -> "Recipe":
        """Read a shipped recipe or a YAML file, and apply changes like `sft.epochs=1`."""
        path = _SHIPPED / f"{name}.yaml" if name in shipped_names() else Path(name)
        if not path.exists():
            raise InputError(f"{name}: no such file, and not one of {', '.join(shipped_names())}")
        recipe = read_config(path, Recipe)
        if "output" not in recipe.model_fields_set:
            recipe.output = Path("runs", path.stem)
        for change in changes:
            recipe = _changed(recipe, change)
        recipe.output = recipe.output.expanduser()
        return recipe

    @property
    def base_model(self) -> str:
        return str(self.output / "base") if self.toy else self.model

    @property
    def has_own_data(self) -> bool:
        return bool(self.toy or self.data.train_files)

    @property
    def data_folder(self) -> Path:
        return self.output / "data"

    def to_yaml(self) -> str:
        return yaml.safe_dump({"version": 1} | self.model_dump(mode="json"), sort_keys=False)


def shipped_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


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
