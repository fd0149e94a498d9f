"""Decide whether an SDK's error fails one call or stops the run."""

import re
from collections.abc import Iterable

from dre.llm.calls import CallFailed, ModelUnusable, PromptTooLong
from dre.llm.strings import SERVER_KEY

_TOO_LONG = re.compile(
    r"(?i)context[ _](?:length|size|window)|maximum model length|prompt is too long|too many tokens"
    r"|max_model_len"
)
_CONTEXT = re.compile(r"(?i)(?:context length is|max_model_len[\w=]*?=|n_ctx\W+) ?(\d+)")
_NO_CREDIT = re.compile(r"(?i)insufficient_quota|credit balance")
_NO_MODEL = re.compile(
    r"(?i)(?:invalid|unknown|not a valid) model|model.{0,80}(?:not exist|not found)"
)
_BAD_KEY = re.compile(r"(?i)api.key (?:is )?(?:not valid|invalid)|invalid api.key")
_MOST_UNREACHABLE = 30  # calls in a row, once the server has answered at all
_MOST_REFUSED = 5  # calls, before any has succeeded
_LONGEST_DETAIL = 300
_SHORTEST_KEY = 4  # a shorter one is a placeholder, and may be a part of any word


def says_no_tools(status: int, complaint: str) -> bool:
    if status == 404:
        return "support tool" in complaint
    is_refusal = status in (400, 422, 500, 501) and not _TOO_LONG.search(complaint)
    return is_refusal and "tool" in complaint.lower()


def context_named_in(complaint: str) -> int | None:
    found = _CONTEXT.search(complaint)
    return int(found[1]) if found else None


class ErrorReader:
    def __init__(self, model: str, url: str, key: str) -> None:
        self._model, self._url, self._key = model, re.sub(r"//[^/]*@", "//", url).rstrip("/"), key
        self._unreachable: int | None = None  # until the server has answered
        self._refused: int | None = 0  # until a call has succeeded

    def note_answer(self) -> None:
        self._unreachable, self._refused = 0, None

    def redact(self, text: str) -> str:
        """Servers echo keys in their errors, and errors are written to records."""
        text = text.replace(self._key, "[key]") if len(self._key) > _SHORTEST_KEY else text
        return " ".join(re.sub(r"\bsk-[\w*-]{6,}", "[key]", text).split())[:_LONGEST_DETAIL]

    def unusable(self, cause: str) -> ModelUnusable:
        return ModelUnusable(f"{self._model} at {self._url}: {cause}")

    def from_status(self, status: int, message: str, chosen: Iterable[str]) -> Exception:
        """`chosen` names the parameters that the user set."""
        detail = self.redact(message)
        self._unreachable = (self._unreachable or 0) + 1 if status in (502, 503) else 0
        if self._unreachable > _MOST_UNREACHABLE:
            return self.unusable(f"it stays down (HTTP {status}: {detail})")
        if status in (401, 403) or _BAD_KEY.search(message):
            hint = "" if self._key else f"; no key was sent, so set {SERVER_KEY}"
            return self.unusable(f"the key was refused{hint} ({detail})")
        if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(message)):
            return PromptTooLong(self._model, detail)
        if status in (404, 405) or (status == 400 and _NO_MODEL.search(message)):
            return self.unusable(f"no such model, or a wrong URL ({detail})")
        if status == 402 or _NO_CREDIT.search(message):
            return self.unusable(f"the account has no credit ({detail})")
        if status in (400, 422) and any(name in message for name in chosen):
            return self.unusable(f"a parameter was refused ({detail})")
        if status in (400, 422) and self._refused is not None:
            self._refused += 1
            if self._refused >= _MOST_REFUSED:
                return self.unusable(f"it refuses every request ({detail})")
        return CallFailed(f"HTTP {status}: {detail}")

    def from_connection(self, error: Exception) -> Exception:
        cause = type(error.__cause__).__name__
        if cause not in ("ConnectError", "ConnectTimeout", "UnsupportedProtocol"):
            return CallFailed(
                "the call timed out" if "Timeout" in cause else "the connection was cut"
            )
        if self._unreachable is None or self._unreachable >= _MOST_UNREACHABLE:
            return self.unusable(f"cannot connect ({self.redact(str(error.__cause__)) or cause})")
        self._unreachable += 1
        return CallFailed("the server could not be reached")
