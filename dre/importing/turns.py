"""Make a record of each assistant's turn that follows a table."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from dre.answers import grade
from dre.importing.chats import Conversation
from dre.importing.logged import Logged, failure
from dre.importing.messages import read_messages
from dre.records import Record, Response

_THANKS = re.compile(
    r"(?i)\W*(?:(?:ok|okay|great|perfect|good|cool)\W*)?"
    r"(?:(?:thanks?|thx|cheers|bye)\b(?: (?:you|a lot|so much|very much))*\W*(?:that.s all\W*)?)?"
)


class _Turn(NamedTuple):
    case: dict[str, Any] | None  # None if there is no table to judge it by
    responses: list[Response]

    @property
    def is_courtesy(self) -> bool:
        question = (self.case or {}).get("question")
        return bool(question and _THANKS.fullmatch(question))


def chat_records(messages: list[Any], **fields: Any) -> list[Record]:
    """A record for each assistant's turn in a chat that follows a table, with `fields` added."""
    return list(turn_records(Logged(messages, None, {"id": "chat"} | fields), Counter()))


def turn_records(logged: Logged, left_out: Counter[str]) -> Iterator[Record]:
    """The id and gold go to the last turn that answers. Turn N of the others has the id `ID#N`."""
    turns = list(enumerate(_turns(logged, left_out), 1))
    answering = max((number for number, turn in turns if not turn.is_courtesy), default=len(turns))
    for number, (case, responses) in turns:
        if not case:
            continue
        own = logged.fields
        if number != answering:
            own = {
                name: value
                for name, value in own.items()
                if name not in ("question", "gold", "gold_canonical")
            } | {"id": f"{own['id']}#{number}"}
        record = Record.model_validate(case | own | {"responses": responses})
        if number == answering and logged.targets and not record.gold:
            _choose_target(record, logged.targets)
        yield record


def _turns(logged: Logged, left_out: Counter[str]) -> Iterator[_Turn]:
    conversation, messages = Conversation(), read_messages(logged.messages)

    def turn(responses: list[Response]) -> _Turn:
        left_out["after_unread_result"] += conversation.has_unread_result
        is_bare = not conversation.tables and not conversation.has_unread_result
        is_given = logged.tables is not None and (is_bare or logged.prefers_tables)
        tables = Record(tables=logged.tables).tables if is_given else conversation.tables
        return _Turn(conversation.case_fields(tables), responses)

    generated = [m for m in messages if m.role == "assistant" and not m.is_example]
    spoken = {id(m) for m in generated if m.response.strip() or not m.calls_tools}
    for message in messages:
        if logged.responses is None and id(message) in spoken:
            response = Response(text=message.response)
            if logged.is_cut_off and message is generated[-1]:
                response.cut_off = True
            yield turn([response])
        conversation.add(message)
    if logged.responses or (logged.responses is None and not generated):
        yield turn(logged.responses or failure("the log holds no response"))
    elif logged.responses is not None or not spoken:
        left_out["only_calls"] += 1


def _choose_target(record: Record, targets: list[str]) -> None:
    """Any target is right, but gold is one answer: the one that is given, or else the first."""
    targets = [target for target in targets if target.strip()]
    options = [*([target] for target in targets), targets]  # the last takes them for parts
    for gold in options if len(targets) > 1 else []:
        trial = record.model_copy(deep=True, update={"gold": gold})
        grade(trial)
        if any(response.correct for response in trial.responses):
            record.gold = gold
            return
    record.gold = targets[:1] or None


def join_repeats(records: list[Record]) -> Iterator[Record]:
    """Join a sample's epochs that were given the same. Any other has the id `ID@N`."""
    by_id: dict[str | int, list[Record]] = {}
    for record in records:
        repeats = by_id.setdefault(record.id, [])
        if same := next((each for each in repeats if _given(each) == _given(record)), None):
            same.responses = [*same.responses, *record.responses]
        else:
            repeats.append(record)
    for repeats in by_id.values():
        for number, record in enumerate(repeats, 1):
            record.id = record.id if number == 1 else f"{record.id}@{number}"
            yield record


def _given(record: Record) -> tuple[object, ...]:
    return record.tables, record.question, record.context, record.history, record.gold
