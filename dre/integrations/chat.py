"""Judge the replies in a chat, and sum them up in one verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from dre.api import annotate
from dre.errors import InputError, describe_invalid
from dre.importing.chats import case_fields
from dre.judges import Judge
from dre.records import Record, Response, Status
from dre.text.reasoning import content_text, reply_text

Message = Mapping[str, Any]  # in any format that `dre import` reads

_NO_TABLE = "no table was found before the reply"


@dataclass(frozen=True)
class ChatVerdict:
    """The judged replies, and the reason why any other was not judged."""

    responses: Sequence[Response] = ()
    refusal: str = ""

    @property
    def status(self) -> Status:
        statuses = {response.status for response in self.responses}
        if "dre" in statuses:
            return "dre"
        return "clean" if statuses == {"clean"} and not self.refusal else "unknown"

    @property
    def findings(self) -> list[dict[str, Any]]:
        """Each finding as plain data, with the words that it marks."""
        return [
            finding.model_dump(mode="json") | {"quote": response.text[finding.start : finding.end]}
            for response in self.responses
            for finding in response.findings
        ]

    @property
    def nothing_checked(self) -> bool:
        return self.status == "clean" and all(each.nothing_checked for each in self.responses)

    @property
    def explanation(self) -> str:
        if self.status == "dre":
            lines = [f'"{each["quote"]}": {each["note"] or each["kind"]}' for each in self.findings]
            return "\n".join(lines) or "The judge found a DRE."
        if self.status == "unknown":
            errors = (segment.error for each in self.responses for segment in each.segments)
            return f"Not judged: {self.refusal or next(filter(None, errors), 'the reply is empty')}"
        if self.nothing_checked:
            return "No DRE found, but none of the reply's values could be checked."
        return "No DRE found."


def judge_chat(
    messages: Sequence[Message],
    replies: Iterable[int],
    variables: Mapping[str, Any],
    judge: str | Judge,
) -> ChatVerdict:
    """Judge each of these replies against the tables that came before it.

    Args:
        messages: The whole chat.
        replies: The positions of the assistant's messages to judge.
        variables: The test's own fields. If the chat shows no table, `table` or `tables` is used.
        judge: A string, as for `--judge`, or a `Judge`.
    """
    records, refusal = [], ""
    for at in replies:
        text = reply_text(messages[at])
        if not text.strip() and at < len(messages) - 1:  # it only calls a tool
            continue
        try:
            if record := _case(messages[:at], variables):
                record.responses = [Response(text=text)]
                records.append(record)
            elif records or at == len(messages) - 1:
                refusal = _NO_TABLE
        except ValidationError as error:
            refusal = describe_invalid(error)
        except InputError as error:
            refusal = str(error)
    if not records:
        return ChatVerdict(refusal=refusal or _NO_TABLE)
    return ChatVerdict([record.responses[0] for record in annotate(records, judge)], refusal)


def _case(messages: Sequence[Message], variables: Mapping[str, Any]) -> Record | None:
    if fields := case_fields(list(messages)):
        return Record.model_validate(fields)
    fields = {name: variables[name] for name in ("table", "tables") if variables.get(name)}
    asked = [content_text(each.get("content")) for each in messages if each.get("role") == "user"]
    return Record.model_validate(fields | {"question": "".join(asked[-1:])}) if fields else None
