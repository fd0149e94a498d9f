"""A folder of Markdown files, a lesson each."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import frontmatter
import yaml
from frontmatter.default_handlers import YAMLHandler
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from dre.errors import InputError, describe_invalid
from dre.io.files import read_text
from dre.io.writing import open_output

VERSION = 1
Category = Literal["reading", "representation"]

_MAX_LESSONS = 200


class _TextYAML(YAMLHandler):
    """Reads every value as text, so that `name: no` is no boolean."""

    def load(self, fm: str, **kwargs: object) -> Any:
        return super().load(fm, Loader=yaml.BaseLoader)


class Lesson(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    name: Annotated[str, StringConstraints(pattern=r"^\w[\w -]*$", max_length=80)]
    description: str = Field(min_length=1, max_length=300)
    category: Category
    body: str = Field(min_length=1, max_length=8000)

    def to_markdown(self) -> str:
        post = frontmatter.Post(self.body, version=VERSION, **self.model_dump(exclude={"body"}))
        # A stored digest is of this text, and libyaml's dumper escapes differently.
        return frontmatter.dumps(post, sort_keys=False, Dumper=yaml.SafeDumper) + "\n"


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


def user_lessons(folder: Path, written: Collection[Lesson]) -> set[str]:
    """Name the lessons that a user wrote or edited: all but the unchanged files of `written`."""
    return {
        lesson.name
        for path, lesson in _files(folder).items()
        if lesson not in written or path.read_bytes() != _encoded(lesson)
    }


def save_edit(folder: Path, name: str, lesson: Lesson | None) -> None:
    """Replace or remove the lesson of that name, in whichever file it is."""
    path = next((path for path, each in _files(folder).items() if each.name == name), None)
    if lesson is None:
        if path:
            path.unlink()
        return
    stem = f"lesson-{name}" if name.lower() == "readme" else name
    free = (folder / f"{stem}{f'-{n}' * (n > 1)}.md" for n in range(1, _MAX_LESSONS + 2))
    with open_output(path or next(p for p in free if not p.exists()), overwrite=True) as file:
        file.write(_encoded(lesson))


def _encoded(lesson: Lesson) -> bytes:
    return lesson.to_markdown().encode(errors="replace")


def _files(folder: Path) -> dict[Path, Lesson]:
    if not folder.is_dir():
        raise InputError(f"{folder}: a pack is a folder of Markdown files, and this is no folder")
    paths = [p for p in sorted(folder.iterdir()) if p.suffix.lower() in (".md", ".markdown")]
    paths = [p for p in paths if p.stem.lower() != "readme" and not p.name.startswith((".", "~"))]
    if len(paths) > _MAX_LESSONS:
        raise InputError(f"{folder}: it has more than the limit of {_MAX_LESSONS} lessons")
    lessons: dict[Path, Lesson] = {}
    for path in paths:
        lesson = _read(path)
        if other := next((p for p, each in lessons.items() if each.name == lesson.name), None):
            raise InputError(f"{path}: {other.name} has the name {lesson.name!r} too")
        lessons[path] = lesson
    return lessons


def _read(path: Path) -> Lesson:
    text = re.sub(r"\r\n?", "\n", read_text(path)).replace("\xa0", " ").strip()
    handler = _TextYAML()
    try:
        fields, body = (
            frontmatter.parse(text, handler=handler) if handler.detect(text) else ({}, "")
        )
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path}: it holds the control character {error.character:#04x}") from None
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f"line {mark.line + 1}: " if mark else ""
        raise InputError(
            f"{path}: {line}not valid YAML; put a value with a colon in quotes"
        ) from None
    if not fields:
        raise InputError(
            f"{path}: line 1: a lesson opens with name, description and category, between --- lines"
        )
    if fields.get("version", str(VERSION)) != str(VERSION):
        raise InputError(f"{path}: this lesson has version {fields['version']}; upgrade dre")
    try:
        return Lesson.model_validate(fields | {"body": body})
    except ValidationError as error:
        raise InputError(f"{path}: {describe_invalid(error)}") from None
