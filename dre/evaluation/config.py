"""The YAML file of `dre eval`. Paths in it are relative to the file."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from dre.benchmarks import BENCHMARKS
from dre.evaluation.methods import load_method
from dre.llm import Sampling
from dre.llm.strings import parse_model_string
from dre.pipeline.prompts import PromptStyle
from dre.records import Evidence
from dre.tables import TableFormat


def _listed(value: Any) -> Any:
    return value if value is None or isinstance(value, list) else [value]


_OneOrMore = (BeforeValidator(_listed), Field(min_length=1))


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class _Named(_Strict):
    """May be written as its name alone."""

    @model_validator(mode="before")
    @classmethod
    def _accept_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class BenchmarkEntry(_Named):
    name: str | None = None
    split: str | None = None
    source: Path | None = Field(default=None, alias="from")
    records: Path | None = None  # the user's own questions, in place of a benchmark
    limit: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _names_its_questions(self) -> Self:
        if self.records is None and (self.name or "").lower() not in BENCHMARKS:
            raise ValueError(f"give `records`, or a `name` among {', '.join(BENCHMARKS)}")
        if self.records and (self.source or self.split):
            raise ValueError("`from` and `split` are for a benchmark, not for `records`")
        return self


class MethodEntry(_Named):
    """A way to get a better answer, from a plug-in: see `methods.py`."""

    name: str
    judge: str | None = None
    oracle: bool = False  # show the judge gold, as the paper's experiment does

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        load_method(self.name)
        return self


class _Axes(_Strict):
    benchmarks: Annotated[list[BenchmarkEntry], *_OneOrMore] | None = None
    formats: Annotated[list[TableFormat], *_OneOrMore] | None = None
    prompts: Annotated[list[PromptStyle], *_OneOrMore] | None = None
    sampling: Annotated[Sampling, BeforeValidator(lambda value: value or {})] = Sampling()

    @model_validator(mode="before")
    @classmethod
    def _point_to_sampling(cls, value: Any) -> Any:
        if isinstance(value, dict) and (misplaced := value.keys() & Sampling.model_fields.keys()):
            raise ValueError(f"{min(misplaced)!r} belongs under `sampling:`")
        return value


class ModelEntry(_Axes):
    """A model, with any axes of its own in place of the file's; or a file of stored responses."""

    model: str = ""
    responses: Path | None = None
    name: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_string(cls, value: Any) -> Any:
        return {"model": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_a_model(self) -> Self:
        if bool(self.model) == bool(self.responses):
            raise ValueError("give either `model`, or `responses` for a file of stored ones")
        if self.model:
            parse_model_string(self.model)
        elif axes := self.model_fields_set & _Axes.model_fields.keys():
            raise ValueError(f"{min(axes)!r} is for a model, not for stored `responses`")
        return self

    @property
    def label(self) -> str:
        return self.name or parse_model_string(self.model).name


class EvalConfig(_Axes):
    formats: Annotated[list[TableFormat], *_OneOrMore] = ["json"]
    prompts: Annotated[list[PromptStyle], *_OneOrMore] = ["plain"]
    models: Annotated[list[ModelEntry], *_OneOrMore]
    lessons: Annotated[list[Path | None], BeforeValidator(lambda v: _listed(v) or [None])] = [None]
    evidence: Annotated[list[Evidence | None], BeforeValidator(lambda v: _listed(v) or [None])] = [
        None
    ]
    judge: str = "cells"
    methods: Annotated[list[MethodEntry], BeforeValidator(_listed)] = []
    samples: int = Field(default=1, ge=1)
    limit: int | None = Field(default=None, ge=1)
    correct_with: str | None = None
    sample: int | None = Field(default=None, ge=2)
    by: Annotated[list[str], BeforeValidator(lambda value: _listed(value) or [])] = []
    output: Path | None = None

    @property
    def sources(self) -> list[Path]:
        entries = (entry for axes in (self, *self.models) for entry in axes.benchmarks or [])
        paths = [path for entry in entries for path in (entry.records, entry.source)]
        return list(filter(None, [*paths, *(entry.responses for entry in self.models)]))

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        models = [entry for entry in self.models if entry.model]
        if not all(entry.benchmarks or self.benchmarks for entry in models):
            raise ValueError("field 'benchmarks': it is missing")
        if self.sample and not self.correct_with:
            raise ValueError("`sample` goes with `correct_with`; for responses, write `samples`")
        seen: dict[str, object] = {}
        for entry in models:
            settings = entry.model, entry.sampling
            if seen.setdefault(entry.label, settings) != settings:
                raise ValueError(
                    f"two different models are called {entry.label!r}; give each a `name`"
                )
        return self
