import os

import pytest
from hypothesis import settings

from tests.fake_server import FakeServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache_and_no_keys(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("DRE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "DRE_API_KEY")):
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    with FakeServer() as fake:
        yield fake
