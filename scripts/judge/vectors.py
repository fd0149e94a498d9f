"""Make the word vectors that `cells` ships: common words, as a multilingual encoder reads them.

Usage: python -m scripts.judge.vectors    (it needs `wordfreq`, and downloads the encoder)

The words are the commonest of each language in `wordfreq`, so no training text is stored.
The linker must be trained again afterwards.
"""

import numpy as np
import torch
import wordfreq
from transformers import AutoModel, AutoTokenizer

from dre.grounding.vectors import STEPS, WEIGHTS
from dre.text.tokens import WORD, tokenize

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_WORDS = {"en": 24_000, "de": 9000, "fr": 7000, "es": 7000, "pt": 5000, "it": 5000, "nl": 5000}
_WORDS |= {"pl": 3000, "ru": 3000, "tr": 2000, "zh": 5000, "ja": 3000}
_DIMENSIONS = 96


def make_vectors() -> dict[str, np.ndarray]:
    words = _common_words()
    vectors = _encode(list(words.values()))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(0)
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    # Partly whitened, or a few broad directions would make most words look alike.
    vectors = (
        vectors @ axes[:, : -_DIMENSIONS - 1 : -1] / variances[: -_DIMENSIONS - 1 : -1] ** 0.25
    )
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    keys = np.frombuffer("\n".join(words).encode(), np.uint8)
    return {"keys": keys, "vectors": (vectors * STEPS).round().astype(np.int8)}


def _common_words() -> dict[str, str]:
    """From each key to its commonest spelling. Chinese and Japanese are read sign by sign."""
    words: dict[str, str] = {}
    for language, count in _WORDS.items():
        for word in wordfreq.top_n_list(language, count):
            tokens = tokenize(word)
            if len(tokens) == 1 or language in ("zh", "ja"):
                for token in tokens:
                    if token.kind == WORD:
                        words.setdefault(token.key, word[token.start : token.end])
    return words


def _encode(words: list[str]) -> np.ndarray:
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModel.from_pretrained(ENCODER, dtype=torch.bfloat16).eval()
    ids = tokenizer(words)["input_ids"]
    lengths = np.array([len(each) for each in ids])
    vectors = np.zeros((len(words), model.config.hidden_size), np.float32)
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, len(alike) // 256 + 1):
            with torch.inference_mode():
                states = model(torch.tensor([ids[at] for at in batch])).last_hidden_state
            vectors[batch] = states.float().mean(1).numpy()
    return vectors


if __name__ == "__main__":
    np.savez_compressed(WEIGHTS, **make_vectors())
