"""Follow a conversation, and say what each assistant's turn was given."""

import re
from dataclasses import dataclass
from typing import Any

from dre.importing.messages import UNREADABLE, Call, Message, read_messages
from dre.importing.prompts import take_question, take_tables
from dre.records import Turn
from dre.tables import Table

_MAX_TITLE = 300
# A result that only says that the tool ran holds no data that could outdate a table.
_ACKNOWLEDGEMENT = re.compile(
    r"(?i)(?:[a-z]+ ){0,4}(?:ok|done|success(?:ful(?:ly)?)?|sent|saved|noted)[.!]?"
    r'|\{\s*"(?:status|ok|success)":\s*(?:true|"ok"|"success")\s*\}'
)
_PAGING_NAME = re.compile(r"(?i)(?:^|_)(?:page|offset|cursor|skip|limit)(?:$|_?(?:no|num|size))")
_PAGING_SQL = re.compile(r"(?i)\s+(?:limit|offset)\s+\d+")


@dataclass
class _Source:
    table: Table
    text: str  # of its message
    call: Call | None = None
    is_example: bool = False
    is_from_user: bool = False


class Conversation:
    """Add the messages in order, and ask for `case_fields` before each assistant's turn.

    Tables come from the system, the user and tools. One that the assistant wrote is never a source.
    """

    def __init__(self) -> None:
        self.has_unread_result = False  # since the last table
        self._sources: list[_Source] = []
        self._context: list[str] = []
        self._turns: list[Turn] = []

    def add(self, message: Message) -> None:
        if message.role == "assistant":
            for source in self._sources:
                source.is_example |= message.is_example and source.is_from_user
            if message.text.strip():
                self._turns.append(Turn("assistant", message.text.strip()))
        elif message.role == "tool":
            self._add_result(message)
        else:
            tables, rest = take_tables(message.text)
            if tables and any(source.is_example for source in self._sources):
                self._sources = [each for each in self._sources if not each.is_example]
                self._turns = []
            for table in tables:
                self._keep(_Source(table, message.text, is_from_user=message.role == "user"))
            if message.role == "system":
                self._context.append(rest)
            elif rest:
                self._turns.append(Turn("user", rest))

    @property
    def tables(self) -> list[Table]:
        return [source.table for source in self._sources]

    def case_fields(self, tables: list[Table]) -> dict[str, Any] | None:
        """A record's fields for the next turn, or None if there is no table to judge it by."""
        if not tables:
            return None
        users = [at for at, turn in enumerate(self._turns) if turn.role == "user"]
        if users:
            question, rest = take_question(self._turns[users[-1]].text)
            context, history = [*self._context, rest], self._turns[: users[-1]]
        else:
            question, rest = take_question("\n\n".join(self._context).strip())
            context, history = [rest], []
        optional = {"context": "\n\n".join(filter(None, context)), "history": history}
        return (
            {"question": question}
            | ({"tables": tables} if len(tables) > 1 else {"table": tables[0]})
            | {name: value for name, value in optional.items() if value}
        )

    def _add_result(self, message: Message) -> None:
        text = message.text.strip()
        if _ACKNOWLEDGEMENT.fullmatch(text):
            return
        tables, rest = ([], text) if UNREADABLE in text else take_tables(text, is_result=True)
        if not tables:
            # The next turn may be about this result, and would look wrong beside an older table.
            self._context += dict.fromkeys(source.text for source in self._sources)
            self._sources, self.has_unread_result = [], True
        self._context.append(rest)
        for table in tables:
            if message.call and not table.title:
                table.title = _title(message.call)
            self._keep(_Source(table, text, message.call))

    def _keep(self, new: _Source) -> None:
        self.has_unread_result = False
        if self._sources and _is_next_page(last := self._sources[-1], new):
            rows = [*last.table.rows, *new.table.rows]
            last.table = last.table.model_copy(update={"rows": rows})
            last.text, last.call = f"{last.text}\n{new.text}", new.call
        else:
            self._sources = [*(each for each in self._sources if each.table != new.table), new]


def case_fields(messages: list[Any], tables: list[Table] | None = None) -> dict[str, Any] | None:
    """A record's fields for the reply to these messages, or None if it has no table to go by.

    `tables` take the place of any that the messages hold.
    """
    conversation = Conversation()
    for message in read_messages(messages):
        conversation.add(message)
    return conversation.case_fields(tables or conversation.tables)


def _title(call: Call) -> str:
    arguments = ", ".join(f"{name}={value}" for name, value in call.arguments.items())
    return " ".join(f"{call.name}({arguments})".split())[:_MAX_TITLE]


def _is_next_page(last: _Source, new: _Source) -> bool:
    """Whether two results are pages of one query."""
    if not last.call or not new.call or last.call == new.call:
        return False
    has_same_header = last.table.header == new.table.header
    is_repeat = new.table.rows[:1] == last.table.rows[:1]  # the same query with a higher limit
    return has_same_header and not is_repeat and _query(last.call) == _query(new.call)


def _query(call: Call) -> tuple[str, dict[str, str]]:
    arguments = (each for each in call.arguments.items() if not _PAGING_NAME.search(each[0]))
    return call.name, {name: _PAGING_SQL.sub("", str(value)) for name, value in arguments}
