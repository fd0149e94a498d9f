"""Turn a local model's token ids into text, as a server's chat would show it."""

from typing import Any

from dre.llm.candidates import Step
from dre.text.reasoning import SPECIAL_TOKENS


class Decoder:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        # Some vocabularies mark reasoning with special tokens, which must stay in the text.
        self._hidden = {
            token_id
            for token_id, token in tokenizer.added_tokens_decoder.items()
            if token.special and token.content not in SPECIAL_TOKENS
        }
        self._anchor: list[int] = tokenizer.encode("a", add_special_tokens=False)
        self._anchor_length = len(self._decode(self._anchor))

    def text(self, ids: list[int], *, is_continuation: bool) -> str:
        shown = [token_id for token_id in ids if token_id not in self._hidden]
        return self._in_context(shown) if is_continuation else self._decode(shown)

    def step(self, written: int, candidates: list[tuple[int, float]]) -> Step:
        texts = [(self._in_context([token_id]), logprob) for token_id, logprob in candidates]
        return Step(self._in_context([written]), texts)

    def _in_context(self, ids: list[int]) -> str:
        """SentencePiece drops the leading space of a text's first token, so put one before it."""
        return self._decode(self._anchor + ids)[self._anchor_length :]

    def _decode(self, ids: list[int]) -> str:
        return str(self._tokenizer.decode(ids, clean_up_tokenization_spaces=False))
