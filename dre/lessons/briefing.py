"""How a pack reaches a model: an index and a tool, or the entries that match the question best."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.lessons.pack import Lesson, Pack, read_pack
from dre.llm.calls import Tool
from dre.text.tokens import words

_MAX_LESSONS_SHOWN = 3
_OPENING = "Lessons from earlier mistakes in reading tables."
_NAME = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}


class PackBriefing:
    """A pack as a system prompt and a tool."""

    def __init__(self, pack: Pack, name: str) -> None:
        self._lessons, self.name, self.version = pack.lessons, name, pack.digest
        self.tools = (Tool("kb_read", "Read one lesson in full, by its name.", _NAME),)

    def instructions(self, question: str, *, has_tools: bool) -> str:
        if has_tools:
            index = index_of(list(self._lessons.values()))
            return f"{_OPENING} Read those that apply with kb_read before you answer.\n\n{index}"
        best = self._best(question)
        entries = (f"## {each.name}\n{each.description}\n{each.body}" for each in best)
        return "\n\n".join([f"{_OPENING} Follow those that apply.", *entries])

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        """A name is looked up in memory, so no argument can reach a file."""
        lesson = self._lessons.get(str(arguments.get("name", "")).removesuffix(".md"))
        if tool == "kb_read" and lesson:
            return lesson.body
        return f"There is no such lesson. Call kb_read with one of: {', '.join(self._lessons)}"

    def _best(self, question: str) -> list[Lesson]:
        """Rank by shared words, weighted by IDF. One in a name or description counts twice."""
        lessons, asked = list(self._lessons.values()), words(question)
        heads = {each.name: words(f"{each.name} {each.description}") & asked for each in lessons}
        texts = {each.name: heads[each.name] | (words(each.body) & asked) for each in lessons}
        spread = Counter(word for shared in texts.values() for word in shared)

        def match(lesson: Lesson) -> float:
            found = sorted([*heads[lesson.name], *texts[lesson.name]])
            return sum(math.log(1 + len(lessons) / spread[word]) for word in found)

        return sorted(lessons, key=match, reverse=True)[:_MAX_LESSONS_SHOWN]


def index_of(lessons: list[Lesson]) -> str:
    return "\n".join(
        f"- {each.name} ({each.category}): {' '.join(each.description.split())}" for each in lessons
    )


def load_pack_briefing(folder: Path) -> PackBriefing:
    pack = read_pack(folder)
    if not pack.lessons:
        raise InputError(f"{folder}: it holds no lesson")
    return PackBriefing(pack, folder.resolve().name)
