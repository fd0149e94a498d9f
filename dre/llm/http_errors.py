"""Decide whether a server's error fails one call, is waited out, or stops the run."""

import os
import re
from collections.abc import Iterable

from dre.llm.backoff import ContextFull, Loading
from dre.llm.calls import CallFailed, ModelUnusable, PromptTooLong
from dre.llm.endpoints import Endpoint, without_credentials

_TOO_LONG = re.compile(
    r"(?i)context[ _](?:length|size|window)|maximum (?:model|prompt|allowed) length|max_model_len"
    r"|(?:prompt|input) is too long|too many tokens|input token count.{0,40}exceeds"
    r"|reduce the length of the messages"
)
_CONTEXT = re.compile(r"(?i)(?:context length (?:is|of)|max_model_len[\w=]*?=|n_ctx\W+) ?(\d+)")
_NO_CREDIT = re.compile(r"(?i)insufficient_quota|credit balance|key limit exceeded")
_NO_MODEL = re.compile(
    r"(?i)(?:invalid|unknown|not a valid) model|model.{0,80}(?:not exist|not found)"
)
_BAD_KEY = re.compile(r"(?i)api.key (?:is )?(?:not valid|invalid)|invalid api.key")
_NO_ACCESS = re.compile(r"(?i)\bkey\b|api.?key|auth|credential|permission|access|forbidden")
_MODERATED = re.compile(
    r"(?i)moderation|flagged|guardrail|refusal|(?:content|usage).(?:policy|filter|management)"
)
_NO_IMAGES = re.compile(
    r"(?i)(?:not|n't|no|only|missing)\b.{0,40}(?:image.input|multi-?modal|vision|support\w* image)"
    r"|image\w*\b.{0,30}(?:not|only) supported|at most 0 image|unknown variant .image"
    r"|content\W* must be a string"
)
_MAX_UNREACHABLE = 30  # calls in a row, once the server has answered at all
_MAX_REFUSED = 5  # calls, before any has succeeded
_MAX_DETAIL = 300
_MIN_SECRET = 5  # a shorter key is a placeholder, and may be a part of any word


class HttpError(Exception):
    """A server's refusal, before it is classified. The message may hold the key."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"HTTP {status}")
        self.status, self.message = status, message


def is_loading(status: int, message: str) -> bool:
    return status == 503 and "loading model" in message.lower()


def is_context_full(status: int, message: str) -> bool:
    return status == 500 and "context size has been exceeded" in message.lower()


def is_too_long(error: HttpError) -> bool:
    is_said = error.status in (400, 422, 500) and bool(_TOO_LONG.search(error.message))
    return is_said or error.status == 413


def says_no_tools(status: int, message: str) -> bool:
    if status == 404:
        return "support tool" in message
    is_refusal = status in (400, 422, 500, 501) and not _TOO_LONG.search(message)
    return is_refusal and "tool" in message.lower() and not _MODERATED.search(message)


def says_no_images(status: int, message: str) -> bool:
    is_refusal = status in (400, 404, 422, 500, 501) and not _MODERATED.search(message)
    return is_refusal and bool(_NO_IMAGES.search(message))


def may_refuse_a_field(error: HttpError) -> bool:
    """A moderator's message quotes the input, which may name anything."""
    # OpenAI refuses log-probabilities with 403, and llama-server a template's arguments with 500.
    is_refusal = error.status in (400, 403, 422, 500, 501)
    return is_refusal and not (_MODERATED.search(error.message) or _TOO_LONG.search(error.message))


def context_named_in(message: str) -> int | None:
    found = _CONTEXT.search(message)
    return int(found[1]) if found else None


class ErrorReader:
    def __init__(self, model: str, endpoint: Endpoint) -> None:
        self._model, self._endpoint = model, endpoint
        self._unreachable: int | None = None  # until the server has answered
        self._refused: int | None = 0  # until a call has succeeded

    def note_answer(self) -> None:
        self._unreachable, self._refused = 0, None

    def redact(self, text: str) -> str:
        """Servers echo keys and headers in their errors, and errors are written to records."""
        for secret in (self._endpoint.key, *_custom_header_values()):
            text = text.replace(secret, "[key]") if len(secret) >= _MIN_SECRET else text
        text = re.sub(r"\bsk-[\w*-]{6,}", "[key]", text)
        return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())[:_MAX_DETAIL]

    def unusable(self, cause: str) -> ModelUnusable:
        return ModelUnusable(self._named(cause))

    def transient(self, error: HttpError) -> Loading | ContextFull | None:
        if is_loading(error.status, error.message):
            return Loading(self._named("the model is still loading"))
        if is_context_full(error.status, error.message):
            return ContextFull("the server's context is full; give it more, or fewer clients")
        return None

    def classify(self, error: HttpError, chosen: Iterable[str] = ()) -> Exception:
        """`chosen` names the parameters that the user set."""
        status, message, detail = error.status, error.message, self.redact(error.message)
        self._unreachable = (self._unreachable or 0) + 1 if status in (502, 503) else 0
        if self._unreachable > _MAX_UNREACHABLE:
            return self.unusable(f"it stays down (HTTP {status}: {detail})")
        if status in (400, 403) and _MODERATED.search(message):
            return CallFailed(f"the model refused (HTTP {status}: {detail})")
        if cause := self._wrong_key(error):
            return self.unusable(f"{cause} ({detail})")
        if is_too_long(error):
            return PromptTooLong(self._model, detail)
        if cause := self._wrong_setting(error, chosen):
            return self.unusable(f"{cause} ({detail})")
        return CallFailed(f"HTTP {status}: {detail}")

    def from_connection(self, error: Exception) -> Exception:
        cause = type(error.__cause__).__name__
        if cause not in ("ConnectError", "ConnectTimeout", "UnsupportedProtocol"):
            return CallFailed(
                "the call timed out" if "Timeout" in cause else "the connection was cut"
            )
        if self._unreachable is None or self._unreachable >= _MAX_UNREACHABLE:
            return self.unusable(f"cannot connect ({self.redact(str(error.__cause__)) or cause})")
        self._unreachable += 1
        return CallFailed("the server could not be reached")

    def _named(self, cause: str) -> str:
        return f"{self._model} at {without_credentials(self._endpoint.url)}: {cause}"

    def _wrong_key(self, error: HttpError) -> str:
        # Once the key has worked, a 403 is about the one call.
        is_denied = error.status == 403 and self._refused is not None
        is_denied = is_denied and bool(_NO_ACCESS.search(error.message))
        if not (error.status == 401 or is_denied or _BAD_KEY.search(error.message)):
            return ""
        advice = "" if self._endpoint.key else self._endpoint.advice
        return "the key was refused" + (f"; no key was sent, so {advice}" if advice else "")

    def _wrong_setting(self, error: HttpError, chosen: Iterable[str]) -> str:
        status, message = error.status, error.message
        if status in (404, 405) or (status == 400 and _NO_MODEL.search(message)):
            return "no such model, or a wrong URL"
        if status == 402 or _NO_CREDIT.search(message):
            return "the account has no credit"
        if status in (400, 422) and any(name in message for name in chosen):
            return "a parameter was refused"
        if status in (400, 403, 422) and self._refused is not None:
            self._refused += 1
            if self._refused >= _MAX_REFUSED:
                return "it refuses every request"
        return ""


def _custom_header_values() -> list[str]:
    variables = ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS")
    lines = [line for name in variables for line in os.environ.get(name, "").split("\n")]
    return [line.partition(":")[2].strip().removeprefix("Bearer ") for line in lines]
