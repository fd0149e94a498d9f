"""Where a report's files go, and the checks that keep them from replacing the user's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from dre.errors import InputError
from dre.io import writing


class Outputs:
    def __init__(self, markdown: Path, inputs: list[Path], overwrite: bool) -> None:
        if markdown.suffix.lower() not in (".md", ".markdown"):
            raise InputError(
                f"{markdown}: name the report REPORT.md; its HTML is written beside it"
            )
        self.markdown, self.page = markdown, markdown.with_suffix(".html")
        self.pictures, self.work = markdown.with_suffix(".figures"), markdown.with_suffix(".work")
        self._overwrite, self._latest = overwrite, self.work / ".latest"  # the report's run
        for path in (self.markdown, self.page):
            writing.refuse_same_file(path, inputs)
        for folder in (self.pictures, self.work):
            if folder.exists() and not folder.is_dir():
                raise InputError(f"{folder}: the report needs this name for a folder")
            for path in inputs:
                if writing.resolved(path).is_relative_to(writing.resolved(folder)):
                    raise InputError(f"{path}: an input may not be in {folder}; move it")
        self._refuse_edited()

    @contextmanager
    def run_folder(self, key: str) -> Iterator[Path]:
        """The folder for the stages of one task, set of sources and model."""
        is_own = self._latest.is_file() and self._latest.read_bytes() == key.encode()
        if self.markdown.exists() and not is_own and not self._overwrite:
            raise InputError(
                f"{self.markdown}: this report came from another task, source or model. "
                "Name another, or replace it with --overwrite"
            )
        (self.work / key).mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.work / ".lock", timeout=0):
                yield self.work / key
        except Timeout:
            raise InputError(f"{self.markdown}: another run is writing this report") from None

    def write(self, run: Path, markdown: str, page: str, pictures: dict[str, bytes]) -> None:
        self._refuse_edited()  # again, since a run is long
        writing.write_tracked(self._latest, run.name.encode())
        for name, png in pictures.items():
            writing.write_tracked(self.pictures / name, png, overwrite=self._overwrite)
        writing.write_page(self.markdown, markdown, overwrite=self._overwrite)
        writing.write_page(self.page, page, overwrite=self._overwrite)
        for path in self._old_pictures():
            if path.name not in pictures and writing.is_tracked(path):
                path.unlink()

    def _refuse_edited(self) -> None:
        for path in (self.markdown, self.page):
            writing.refuse_existing(path, self._overwrite or writing.is_our_page)
        for path in self._old_pictures():
            writing.refuse_existing(path, self._overwrite or writing.is_tracked)

    def _old_pictures(self) -> list[Path]:
        return [path for path in self.pictures.glob("figure-*.png") if path.stem[7:].isdecimal()]
