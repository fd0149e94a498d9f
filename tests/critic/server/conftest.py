from contextlib import ExitStack

import pytest

from critic.server.app import build_app
from critic.server.settings import ServerSettings
from tests.fake_upstream import FakeUpstream, in_thread


@pytest.fixture
def upstream():
    fake = FakeUpstream()
    with in_thread(fake.app) as fake.url:
        yield fake


@pytest.fixture
def serve():
    """Starts a server with these settings in this process, and gives its URL."""
    with ExitStack() as stack:
        yield lambda **fields: stack.enter_context(in_thread(build_app(ServerSettings(**fields))))


@pytest.fixture
def proxy(serve, upstream):
    return lambda **fields: serve(**{"upstream": upstream.url, **fields})
