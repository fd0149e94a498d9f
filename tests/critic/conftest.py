import pytest

from tests.support import missing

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
