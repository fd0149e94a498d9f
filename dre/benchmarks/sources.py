"""Download and unpack official releases, once, into the cache folder."""

import hashlib
import logging
import tarfile
import tempfile
import zipfile
from pathlib import Path

from dre.errors import InputError
from dre.io import limits
from dre.io.files import cache_folder

log = logging.getLogger(__name__)

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
_TIMEOUT_SECONDS = 60


def download(url: str, benchmark: str, checksum: str | None) -> Path:
    """Fetch a file into the cache folder, unless it is there with the right checksum."""
    import pooch

    path = cache_folder() / "benchmarks" / benchmark / url.rpartition("/")[2]
    if not path.exists():
        log.warning("Downloading %s", url)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    try:
        pooch.retrieve(url, checksum, path.name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{url}: cannot be downloaded ({error}). Fetch it yourself, and use --from"
        ) from None
    return path


def is_archive(path: Path) -> bool:
    return path.is_file() and path.name.endswith(_ARCHIVES)


def unpacked(source: Path) -> Path:
    """Unpack an archive, once, and return its folder. Anything else is returned as it is."""
    if not is_archive(source):
        return source
    with source.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    folder = cache_folder() / "unpacked" / digest
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            _extract(source, Path(draft, "files"))
            if not folder.exists():
                Path(draft, "files").rename(folder)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, OSError) as error:
        raise InputError(f"{source}: cannot be unpacked ({error})") from None
    return folder


def _extract(source: Path, folder: Path) -> None:
    def check(size: int) -> None:
        if size > limits.ARCHIVE_BYTES:
            raise InputError(f"{source}: it unpacks to more than {limits.ARCHIVE_BYTES >> 30} GB")

    if source.suffix == ".zip":
        with zipfile.ZipFile(source) as zipped:
            check(sum(entry.file_size for entry in zipped.infolist()))
            zipped.extractall(folder)
    else:
        with tarfile.open(source) as archive:
            check(sum(member.size for member in archive))
            archive.extractall(folder, filter="data")
