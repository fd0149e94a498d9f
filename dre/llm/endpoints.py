"""Where a model's calls go, and which credentials go with them. A key goes to one server."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from dre.llm.calls import ModelUnusable
from dre.llm.strings import SERVER_KEY, ModelString, is_url

_VENDORS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(default="", repr=False)
    # Whether the SDK's own settings are meant for it: custom headers, organization and project.
    is_sdk_default: bool = False
    advice: str = ""  # for a server that wants a key, when none is sent


def server_of(url: object) -> tuple[str, str | None, int]:
    """A URL's scheme, host and port."""
    parts = urlsplit(str(url))
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def base_url_override(string: ModelString) -> str | None:
    """OPENAI_BASE_URL or ANTHROPIC_BASE_URL, if it takes this model away from its vendor."""
    if string.url or string.provider not in _VENDORS:
        return None
    url = _sdk_default(string.provider)
    return None if url == _VENDORS[string.provider] else url


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url).rstrip("/")


def endpoint_for(string: ModelString, run: Iterable[ModelString]) -> Endpoint:
    """A model's URL and key. `run` is all the models of the run, which share DRE_API_KEY."""
    url = string.url or _sdk_default(string.provider)
    if not is_url(url):
        variable = f"{string.provider.upper()}_BASE_URL"
        raise ModelUnusable(f"{variable} is not a URL like http://localhost:8000/v1")
    is_default = _is_sdk_default(url, string.provider)
    variable = _key_variable(string)
    key = os.environ.get(variable, "").strip()
    if not key and variable != SERVER_KEY:
        raise ModelUnusable(f"{string.name}: set the environment variable {variable} to your key")
    if not key.isascii() or re.search(r"\s", key):
        raise ModelUnusable(f"{string.name}: {variable} holds characters that no key has")
    if key and variable == SERVER_KEY and not _owns_server_key(string, [string, *run]):
        advice = (
            f"name its variable in the model's string, as in ?key_env={SERVER_KEY}: this run has "
            f"several servers, and {SERVER_KEY} goes to only one"
        )
        return Endpoint(url, "", is_default, advice)
    return Endpoint(url, key, is_default, f"set {SERVER_KEY}")


def _sdk_default(provider: str) -> str:
    url = os.environ.get(f"{provider.upper()}_BASE_URL", "").strip().rstrip("/")
    return url or _VENDORS[provider]


def _is_sdk_default(url: str, provider: str) -> bool:
    default = _sdk_default(provider)
    return is_url(default) and server_of(url) == server_of(default)


def _key_variable(string: ModelString) -> str:
    """A vendor's key belongs to the SDK's server, and goes to another only if it is named."""
    url, provider = string.url, string.provider
    is_vendors = not url or (
        server_of(url) == server_of(_VENDORS[provider]) and _is_sdk_default(url, provider)
    )
    own = f"{provider.upper()}_API_KEY" if is_vendors else SERVER_KEY
    return string.options.key_env or own


def _owns_server_key(string: ModelString, run: list[ModelString]) -> bool:
    """The key is for the servers that name it, or else for the only one that could want it."""
    users = [each for each in run if each.url and _key_variable(each) == SERVER_KEY]
    named = [each for each in run if each.options.key_env == SERVER_KEY]
    servers = {server_of(each.url) for each in named or users}
    return server_of(string.url) in servers and (bool(named) or len(servers) == 1)
