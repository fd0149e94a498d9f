"""A folder of Markdown files, a lesson each."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from dre.errors import InputError, describe_invalid
from dre.io.files import read_text
from dre.io.writing import replacing

VERSION = 1
Category = Literal["reading", "representation"]

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)(.*)", re.DOTALL)
_MOST_LESSONS = 200


class Lesson(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    name: Annotated[str, StringConstraints(pattern=r"^\w[\w -]*$", max_length=80)]
    description: str = Field(min_length=1, max_length=300)
    category: Category
    body: str = Field(min_length=1, max_length=8000)

    def to_markdown(self) -> str:
        fields = {"version": VERSION, **self.model_dump(exclude={"body"})}
        front = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)
        return f"---\n{front}---\n\n{self.body}\n"


@dataclass(frozen=True)
class Pack:
    lessons: dict[str, Lesson] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        texts = "\0".join(self.lessons[name].to_markdown() for name in sorted(self.lessons))
        return hashlib.sha256(texts.encode(errors="replace")).hexdigest()[:12]

    def edited(self, name: str, lesson: Lesson | None) -> Self:
        others = {key: each for key, each in self.lessons.items() if key != name}
        return type(self)(dict(sorted((others | ({name: lesson} if lesson else {})).items())))


def read_pack(folder: Path) -> Pack:
    return Pack(dict(sorted((lesson.name, lesson) for lesson in _files(folder).values())))


def save_edit(folder: Path, name: str, lesson: Lesson | None) -> None:
    """Replace or remove the lesson of that name, in whichever file it is."""
    path = next((path for path, each in _files(folder).items() if each.name == name), None)
    if lesson is None:
        if path:
            path.unlink()
        return
    stem = f"lesson-{name}" if name.lower() == "readme" else name
    free = (folder / f"{stem}{f'-{n}' * (n > 1)}.md" for n in range(1, _MOST_LESSONS + 2))
    with replacing(path or next(each for each in free if not each.exists())) as file:
        file.write(lesson.to_markdown().encode(errors="replace"))


def _files(folder: Path) -> dict[Path, Lesson]:
    if not folder.is_dir():
        raise InputError(f"{folder}: a pack is a folder of Markdown files, and this is no folder")
    paths = [p for p in sorted(folder.iterdir()) if p.suffix.lower() in (".md", ".markdown")]
    paths = [p for p in paths if p.stem.lower() != "readme" and not p.name.startswith((".", "~"))]
    if len(paths) > _MOST_LESSONS:
        raise InputError(f"{folder}: it has more than the limit of {_MOST_LESSONS} lessons")
    lessons: dict[Path, Lesson] = {}
    for path in paths:
        lesson = _read(path)
        if twin := next((p for p, each in lessons.items() if each.name == lesson.name), None):
            raise InputError(f"{path}: {twin.name} has the name {lesson.name!r} too")
        lessons[path] = lesson
    return lessons


def _read(path: Path) -> Lesson:
    parts = _FRONT_MATTER.fullmatch(re.sub(r"\r\n?", "\n", read_text(path)).replace("\xa0", " "))
    try:
        fields = parts and yaml.load(
            parts[1], yaml.BaseLoader
        )  # all text: "name: no" is no boolean
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f"line {mark.line + 2}: " if mark else ""
        raise InputError(
            f"{path}: {line}not valid YAML; put a value with a colon in quotes"
        ) from None
    if not parts or not isinstance(fields, dict):
        raise InputError(
            f"{path}: line 1: a lesson opens with name, description and category, between --- lines"
        )
    if fields.get("version", str(VERSION)) != str(VERSION):
        raise InputError(f"{path}: this lesson has version {fields['version']}; upgrade dre")
    try:
        return Lesson.model_validate(fields | {"body": parts[2]})
    except ValidationError as error:
        raise InputError(f"{path}: {describe_invalid(error)}") from None
