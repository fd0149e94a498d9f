import os
from importlib.util import find_spec

import pytest
from hypothesis import settings

from tests.fake_server import FakeServer
from tests.support import missing, write_jsonl
from tests.training_samples import league, save_tiny_qwen

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no core is left idle at the end."""
    items.sort(
        key=lambda item: (
            item.path.name != "test_real_training.py",
            item.path.parent.name != "real",
        )
    )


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


@pytest.fixture(scope="session")
def leagues(tmp_path_factory):
    path = tmp_path_factory.mktemp("leagues") / "leagues.jsonl"
    return write_jsonl(path, map(league, range(60)))


@pytest.fixture(scope="session")
def tiny_qwen(tmp_path_factory):
    if not find_spec("trl"):
        missing("the train extra")
    return save_tiny_qwen(tmp_path_factory.mktemp("tiny-qwen"))


TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:"


@pytest.fixture(scope="session")
def make_tokenizer(tmp_path_factory):
    """Saves a real tokenizer with no vocabulary to speak of, which counts words."""
    try:
        from tokenizers import Tokenizer, models, pre_tokenizers
        from transformers import PreTrainedTokenizerFast
    except ImportError:
        missing("the extra 'resample'")

    def make(template=TEMPLATE):
        words = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
        words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        folder = tmp_path_factory.mktemp("tokenizer")
        PreTrainedTokenizerFast(tokenizer_object=words, chat_template=template).save_pretrained(
            folder
        )
        return folder

    return make
