"""Input past a limit is refused, by a process that has little memory and CPU time."""

import gzip
import json
import resource
import zipfile

import pytest

from dre.io import limits
from tests.support import dre, record

GIGABYTE = 1024 * limits.MEGABYTE


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (GIGABYTE, GIGABYTE))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"a," * (8 * limits.MEGABYTE)) * 128)  # 2 GB on one line


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/workbook.xml", "")
        with archive.open("word/document.xml", "w") as part:
            for _ in range(limits.FILE_BYTES // limits.MEGABYTE + 1):
                part.write(b" " * limits.MEGABYTE)


def many_cells(path):
    path.write_bytes(gzip.compress(b"a,1\n" * limits.MEGABYTE) * 25)


def text(content):
    return lambda path: path.write_text(content)


def line(**fields):
    return text(json.dumps(record(**fields)))


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


@pytest.mark.parametrize(
    ("command", "name", "write"),
    [
        ("check", "t.csv.gz", gzip_bomb),
        ("check", "t.csv.gz", many_cells),
        ("check", "t.xlsx", zip_bomb),
        ("check", "t.csv", text("a," * 5000 + "\n" + "1\n" * 5000)),
        ("check", "t.html", text("<table><tr>" + "<td colspan=999>a" * 900 + "<tr><td>1" * 9)),
        ("check", "t.html", text("<table><tr><td>a<td>b<tr><td>1<td>" + "<div>" * 5000)),
        ("check", "t.json", text("[" * 100_000)),
        ("annotate", "r.jsonl.gz", gzip_bomb),
        ("annotate", "r.jsonl", line(extra=nested(limits.NESTING))),
        ("annotate", "r.jsonl", line(responses=["a" * (limits.RESPONSE_CHARACTERS + 1)])),
        ("audit", "r.docx", zip_bomb),
    ],
)
def test_a_quick_refusal_names_the_file_and_the_limit(tmp_path, command, name, write):
    write(tmp_path / name)
    rest = {"check": ["-"], "annotate": ["-o", "out.jsonl"], "audit": []}[command]
    done = dre(command, name, *rest, expect=2, input="Hi", cwd=tmp_path, preexec_fn=capped)
    assert done.stderr.startswith(f"error: {name}: ")
    assert "limit" in done.stderr


def test_input_just_inside_the_limits_goes_through(tmp_path):
    looping = "Tern has 7 wins, " * 6000
    line(extra=nested(limits.NESTING - 2), responses=[looping])(tmp_path / "r.jsonl")
    done = dre("annotate", "r.jsonl", "-o", "out.jsonl", cwd=tmp_path, preexec_fn=capped)
    assert "clean 1" in done.stdout
