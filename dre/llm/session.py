"""The models of one run, and the cache that they share."""

from contextlib import suppress
from dataclasses import asdict
from importlib.util import find_spec
from typing import Any, Self

from dre.errors import install_line
from dre.io.files import cache_folder
from dre.llm.cache import Cache
from dre.llm.calls import ChatModel, ModelUnusable
from dre.llm.endpoints import base_url_override, endpoint_for, without_credentials
from dre.llm.local.batching import BatchedModel, Engine
from dre.llm.model import Model
from dre.llm.options import VLLM_BATCH, CallOptions
from dre.llm.served import served_weights
from dre.llm.strings import ModelString, parse_model_string
from dre.llm.weights import fingerprint

_EXTRAS = {"hf": ("transformers", "local"), "vllm": ("vllm", "vllm")}


class Session:
    """Name all of a run's models before the first call: together they decide who gets a key."""

    def __init__(self, options: CallOptions | None = None) -> None:
        self.options = options or CallOptions()
        self._models: dict[ModelString, Model] = {}
        self._cache: Cache | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for model in self._models.values():
            await model.close()
        if self._cache:
            self._cache.close()

    def model(self, string: str) -> Model:
        parsed, options = parse_model_string(string), self.options
        if self._cache is None and not options.no_cache:
            self._cache = Cache(options.cache or cache_folder() / "calls.sqlite")
        if parsed not in self._models:
            connect = None if options.dry_run else lambda: self._connect(parsed)
            batch = {"hf": parsed.options.batch_size, "vllm": VLLM_BATCH}.get(parsed.provider, 0)
            slots = max(options.concurrency, batch)
            self._models[parsed] = Model(
                parsed, connect, self._cache, slots, lambda: self._origin(parsed)
            )
        return self._models[parsed]

    def has_changed(self) -> bool:
        """Whether a folder was retrained, or a server restarted with other weights, since use."""
        return any(model.has_changed() for model in self._models.values())

    def usage(self) -> list[dict[str, Any]]:
        return [{"model": string.name, **asdict(m.usage)} for string, m in self._models.items()]

    def _origin(self, string: ModelString) -> list[str]:
        if not string.url or string.is_hosted or not self._cache:
            return local_origin(string)
        weights = None
        if not self.options.dry_run:
            with suppress(ModelUnusable):  # a cached run needs no key
                weights = served_weights(string.name, endpoint_for(string, self._models))
        changed = self._cache.changed_weights(f"{string.name}@{string.url}", weights)
        return [changed] if changed else []

    def _connect(self, string: ModelString) -> ChatModel:
        timeout, retries = self.options.timeout, self.options.retries
        if string.provider == "openai":
            from dre.llm.openai_api import OpenAIModel

            endpoint = endpoint_for(string, self._models)
            return OpenAIModel(string, endpoint, timeout=timeout, retries=retries)
        if string.provider == "anthropic":
            from dre.llm.anthropic_api import AnthropicModel

            endpoint = endpoint_for(string, self._models)
            return AnthropicModel(string, endpoint, timeout=timeout, retries=retries)
        package, extra = _EXTRAS[string.provider]
        if not find_spec(package) or not find_spec("torch"):
            raise ModelUnusable(f"{string.provider}: needs {package}. Run: {install_line(extra)}")
        size = string.options.batch_size if string.provider == "hf" else VLLM_BATCH
        return BatchedModel(lambda: _load_engine(string), size)


def local_origin(string: ModelString) -> list[str]:
    """The part of `Model.origin` that needs no server: local weights, or the SDK's base URL."""
    if string.provider in _EXTRAS:
        found = fingerprint(string.name)
    else:
        found = without_credentials(base_url_override(string) or "")
    return [found] if found else []


def _load_engine(string: ModelString) -> Engine:
    if string.provider == "hf":
        from dre.llm.local.hf_engine import TransformersEngine

        return TransformersEngine(string)
    from dre.llm.local.vllm_engine import VllmEngine

    return VllmEngine(string)
