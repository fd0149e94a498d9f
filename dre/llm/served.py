"""Ask a server which weights stand behind a model's name, since the name is only a label."""

import json
from typing import Any
from urllib.parse import urlsplit

from dre.errors import InputError
from dre.llm.endpoints import Endpoint
from dre.llm.weights import fingerprint

_TIMEOUT_SECONDS = 3
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def listed_model(listing: object, name: str) -> dict[str, Any]:
    """A model's entry in a reply of `/models`, or {}. A server with one may take any name."""
    listed = listing.get("data") if isinstance(listing, dict) else None
    models = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    named = [each for each in models if each.get("id") in (name, f"{name}:latest")]
    return next(iter(named or models[: len(models) == 1]), {})


def served_weights(name: str, endpoint: Endpoint) -> str | None:
    """A text that changes with the weights, or None if the server does not say or is down."""
    model = listed_model(_get(f"{endpoint.url}/models", endpoint.key), name)
    path = model.get("root")  # vLLM and SGLang
    if model.get("owned_by") == "library":  # Ollama, whose time is that of the last change
        return str(model.get("created"))
    if model.get("owned_by") == "llamacpp":
        properties = _get(f"{endpoint.url.removesuffix('/v1')}/props", endpoint.key)
        path = properties.get("model_path") if isinstance(properties, dict) else None
    if not isinstance(path, str):
        return None
    is_here = urlsplit(endpoint.url).hostname in _THIS_MACHINE
    return (is_here and _readable_fingerprint(path)) or json.dumps([path, model.get("meta")])


def _readable_fingerprint(path: str) -> str | None:
    try:
        return fingerprint(path)
    except InputError:  # the server may run under another account
        return None


def _get(url: str, key: str) -> object:
    import httpx2  # on use, so that commands with no server start quickly

    headers = {"User-Agent": "dre"}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    try:
        return httpx2.get(url, headers=headers, timeout=_TIMEOUT_SECONDS).json()
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError):
        return None
