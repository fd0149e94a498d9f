from typing import Any

import pytest
from pydantic import BaseModel, ConfigDict

from dre import InputError
from dre.io.configs import read_config


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    n: int = 1
    extra: dict[str, Any] = {}
    sizes: list[int] = []


def read(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text)
    return read_config(tmp_path / "c.yaml", Settings)


def test_a_config_may_name_its_version(tmp_path):
    assert read(tmp_path, "version: 1\nn: 3").n == 3


def test_untyped_values_read_as_people_mean_them(tmp_path):
    extra = read(tmp_path, "extra: {thinking: no, rate: 1e-5, n: 2, <<: {n: 1, top: 5}}").extra
    assert extra == {"thinking": False, "rate": 1e-5, "n": 2, "top": 5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n: 3\nversion: 2", "line 2: it has version 2, .* upgrade dre"),
        ("n: 3\nextra:\n  a: 1\n  a: 2", "line 4: 'a' is set twice"),
        ("n: 3\nsizes:\n  - 1\n  - many", r"line 4: field 'sizes\[1\]'"),
        ("sizes: []\nn: many", "line 2: field 'n'"),
        ("n: !!python/object/apply:os.getcwd []", "line 1: not valid YAML"),
        ("- 1", "expected settings"),
    ],
)
def test_a_bad_config_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"c.yaml: {message}"):
        read(tmp_path, text)
