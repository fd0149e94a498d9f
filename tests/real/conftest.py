from importlib.util import find_spec

import pytest

from tests.real import llama
from tests.support import missing


@pytest.fixture(scope="session")
def local_model():
    if not (find_spec("torch") and find_spec("transformers")):
        missing("the extra 'local'")
    try:
        return llama.model_folder()
    except OSError as error:
        missing(f"{llama.MODEL} ({error})")


@pytest.fixture(scope="session")
def real_url(local_model, tmp_path_factory):
    if not llama.server_program():
        missing("llama-server")
    # A cached prompt is computed in other batches, which can flip a close greedy choice.
    with llama.llama_server(tmp_path_factory.getbasetemp(), flags=["--no-cache-prompt"]) as url:
        yield url
