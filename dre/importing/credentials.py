"""Keep a log's credentials out of the records, which people share."""

import json
import re
from contextlib import suppress
from itertools import pairwise
from typing import Any

REDACTED = "REDACTED"

# Matched against a field's name in snake case.
_SECRET_NAME = re.compile(
    r"secret|passw(?:or)?d|passphrase|credential|authorization|cookie|connection_?string"
    r"|(?:api|access|private|account|license|subscription)_?key|(?:access|auth|session)_?token"
    r"|(?:api|refresh|bearer)_?token|webhook|(?:db|mail|smtp|proxy|redis|user|admin)_pass$"
    r"|(?:^|_)(?:headers|auth|bearer|jwt|pwd|pat|dsn|sas|sig|signature|creds|key|keys|[a-z]*token)"
    r"(?:_?(?:value|hash|b64|base64|str|string|old|new|prod|dev|backup|\d+))?$"
)
_HARMLESS_NAME = re.compile(
    r"(?:answer|gold|sort|group|primary|foreign|partition|row|column|table|question|cache)_keys?$"
    r"|(?:bos|eos|pad|unk|stop|first|per)_token$|secretar[yi]"
)
_URL = re.compile(r"://[^\s\"'<>|]+")
# A password may hold a slash, where a port is only digits.
_URL_PASSWORD = re.compile(r"^://(?:[^/?#,;]+|[\w.%-]*:(?!\d+/)[^@,;]+)@")
_WEBHOOK = re.compile(r"(hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/)[\w/-]+")
_PARAMETER = re.compile(
    r"(?:(?<=[?&#])|(?<=&amp;)|(?<=%3F)|(?<=%26))([\w.-]{1,60})(=|%3D)"
    r"((?:(?!%3F|%26)[^?&;#,()\\])+)"
)
_MIN_CODE = 20  # characters of a `code` that is a key, as in Azure Functions, and no product's
# Messages hold tables, so only forms that are too long to be a product's code count there.
_KNOWN_KEY = re.compile(
    r"(?<![\w-])(?:(?:sk|xox[a-z]|glpat|xai|pplx)-(?=[\w-]{0,60}\d)[\w-]{32,}"
    r"|(?:gh[pousr]|github_pat|hf|gsk|sk_live|sk_test)_[A-Za-z0-9_]{24,}"
    r"|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)"
    r"|(?:(?<=[Aa]uthorization: Bearer )|(?<=Bearer )(?=[\w.~+/-]{24}))[\w.~+/-]+=*"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?"
)
_SHORT_KEY = re.compile(r"(?<![\w-])sk-[\w-]{6,}|(?<=^Bearer )\S+$")
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])((?:--)?[A-Za-z][\w.-]{1,60})"""
    r"""(["']?[ \t]*[:=][ \t]*["']?(?:Bearer |Basic |Token )?)"""
    r"""((?<=")[^"\n]{1,200}(?=")|(?<=')[^'\n]{1,200}(?=')|[^\s"',;&(){}\[\]]+)"""
)
_FLAG = re.compile(r"""(?<![\w-])(--?[A-Za-z][\w-]{0,60}) +(?!-)("[^"\n]*"|'[^'\n]*'|\S+)""")
_LOGIN_FLAGS = ("-u", "--user")  # curl's, before NAME:PASSWORD


def redact(text: str) -> str:
    """Replace the credentials in URLs, and keys of a well-known form."""
    return _KNOWN_KEY.sub(REDACTED, _URL.sub(_redact_url, text))


def _redact_url(url: re.Match[str]) -> str:
    def hide(parameter: re.Match[str]) -> str:
        name, equals, value = parameter.groups()
        is_secret = _is_secret(name) or (name == "code" and len(value) >= _MIN_CODE)
        return f"{name}{equals}{REDACTED}" if is_secret else parameter[0]

    text = _URL_PASSWORD.sub(f"://{REDACTED}@", url[0])
    return _PARAMETER.sub(hide, _WEBHOOK.sub(rf"\1{REDACTED}", text))


def without_credentials(value: Any, dropped: set[str] | None = None) -> Any:
    """A copy of a log's metadata with no credentials. The fields' names are added to `dropped`."""
    dropped = set() if dropped is None else dropped
    if isinstance(value, str):
        return _clean_text(value, dropped)
    if isinstance(value, list):
        return [
            REDACTED if _follows_secret_flag(before, each) else without_credentials(each, dropped)
            for before, each in pairwise([None, *value])
            if not _is_secret_pair(each)
        ]
    if not isinstance(value, dict):
        return value
    names = {name for name, each in value.items() if _holds_secret(name, each)}
    dropped |= names
    return {
        redact(name) if isinstance(name, str) else name: without_credentials(each, dropped)
        for name, each in value.items()
        if name not in names
    }


def _clean_text(text: str, dropped: set[str]) -> str:
    if text.startswith(("{", "[")):  # loggers often nest JSON as text
        with suppress(ValueError, RecursionError):
            parsed = json.loads(text)
            clean = without_credentials(parsed, dropped)
            return text if clean == parsed else json.dumps(clean, ensure_ascii=False)

    def hide(match: re.Match[str]) -> str:
        is_prose = match[1].isalpha() and match[2] == ": "  # as in "Key: bold is best"
        is_secret = _is_secret(match[1]) and not (is_prose and len(match[1]) < 6)
        if is_secret:
            return f"{match[1]}{match[2]}{REDACTED}"
        is_quoted = match[2].endswith(("'", '"'))  # and so may hold assignments of its own
        return match[1] + match[2] + _ASSIGNMENT.sub(hide, match[3]) if is_quoted else match[0]

    text = _FLAG.sub(
        lambda m: f"{m[1]} {REDACTED}" if _follows_secret_flag(m[1], m[2]) else m[0], text
    )
    return _ASSIGNMENT.sub(hide, _SHORT_KEY.sub(REDACTED, redact(text)))


def _follows_secret_flag(flag: object, value: object) -> bool:
    """Whether these are two words of a command line, such as `--api-key KEY`."""
    if not (isinstance(flag, str) and isinstance(value, str) and re.fullmatch(r"-[\w-]+", flag)):
        return False
    return ":" in value if flag in _LOGIN_FLAGS else _is_secret(flag)


def _holds_secret(name: str, value: object) -> bool:
    is_count = isinstance(value, int | float) and "pass" not in name.lower()
    if name.lower() == "tokens" and isinstance(value, dict):  # by service, unless they are counts
        return any(isinstance(each, str) for each in value.values())
    return not (value is None or isinstance(value, bool) or is_count) and _is_secret(name)


def _is_secret_pair(item: object) -> bool:
    """Whether this is a header or variable written as `[name, value]` or `{"name", "value"}`."""
    if isinstance(item, dict) and "value" in item:
        item = [item.get("name") or item.get("key"), item["value"]]
    is_pair = isinstance(item, list) and len(item) == 2 and isinstance(item[0], str)
    return is_pair and isinstance(item, list) and " " not in item[0] and _holds_secret(*item)


def _is_secret(name: str) -> bool:
    snake = re.sub(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
    return bool(_SECRET_NAME.search(snake)) and not _HARMLESS_NAME.search(snake)
