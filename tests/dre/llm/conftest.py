import pytest

from dre.llm import backoff


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(backoff, "_FIRST_PAUSE", 0.005)
