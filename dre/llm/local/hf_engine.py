"""transformers, in this process, on a GPU if there is one."""

import threading
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers

from dre.llm.calls import (
    MAX_TOKENS,
    OPEN_MODEL_DEFAULTS,
    CallFailed,
    Completion,
    ModelUnusable,
    PromptTooLong,
    Request,
    refuse_empty,
)
from dre.llm.candidates import candidates_after
from dre.llm.chat_templates import RawPrompt, count_tokens, raw_prompt, render_chat
from dre.llm.local.batching import or_failure
from dre.llm.local.decoding import Decoder
from dre.llm.strings import ModelString


@dataclass
class _Row:
    """One request of a batch."""

    request: Request
    prompt: RawPrompt
    ids: list[int]
    parameters: dict[str, Any]
    max_tokens: int
    generator: torch.Generator
    top_tokens: list[list[tuple[int, float]]] = field(default_factory=list)  # at each step

    def sample(self, logits: torch.Tensor) -> int:
        """Sample from the row's own generator, so that its text does not depend on the batch."""
        token = self._choose(logits)
        if self.request.top_logprobs:
            logprobs = logits.float().log_softmax(0)
            top = logprobs.topk(min(self.request.top_logprobs, len(logprobs))).indices.tolist()
            listed = dict.fromkeys([*top, token])
            self.top_tokens.append([(each, float(logprobs[each])) for each in listed])
        return token

    def _choose(self, logits: torch.Tensor) -> int:
        if not self.parameters["temperature"]:
            return int(logits.argmax())
        best = logits.float().topk(min(self.parameters["top_k"] or len(logits), len(logits)))
        probabilities = (best.values.cpu() / self.parameters["temperature"]).softmax(0)
        probabilities[probabilities.cumsum(0) - probabilities >= self.parameters["top_p"]] = 0
        return int(best.indices[int(torch.multinomial(probabilities, 1, generator=self.generator))])


class TransformersEngine:
    def __init__(self, string: ModelString) -> None:
        self._string = string
        has_gpu = torch.cuda.is_available()
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(string.name)
            self._model: Any = transformers.AutoModelForCausalLM.from_pretrained(
                string.name,
                dtype="auto" if has_gpu else torch.float32,
                device_map="auto" if has_gpu else None,
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise ModelUnusable(f"{string.name}: cannot load this model ({cause})") from None
        ends = self._model.generation_config.eos_token_id
        ends = {*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id}
        self._ends: list[int] = sorted(ends - {None})
        self._decoder = Decoder(self._tokenizer)
        config = self._model.config.get_text_config()
        self._context = string.options.context or getattr(config, "max_position_embeddings", 32768)

    def run(self, requests: list[Request], stop: threading.Event) -> list[Completion | CallFailed]:
        rows = [or_failure(self._row, request) for request in requests]
        fitting = [row for row in rows if isinstance(row, _Row)]
        outcomes = iter(self._generate_or_halve(fitting, stop) if fitting else [])
        return [next(outcomes) if isinstance(row, _Row) else row for row in rows]

    def _row(self, request: Request) -> _Row:
        prompt = raw_prompt(render_chat(self._tokenizer, request, self._string), request.prefix)
        ids = self._tokenizer.encode(prompt.text, add_special_tokens=False, verbose=False)
        if len(ids) >= self._context:
            raise PromptTooLong(self._string.name, f"{len(ids)} tokens of {self._context}")
        parameters = request.parameters(OPEN_MODEL_DEFAULTS)
        left = parameters.get("max_tokens", MAX_TOKENS) - count_tokens(
            self._tokenizer, prompt.written
        )
        generator = torch.Generator().manual_seed(parameters["seed"])
        return _Row(
            request, prompt, ids, parameters, min(max(left, 1), self._context - len(ids)), generator
        )

    def _generate_or_halve(
        self, rows: list[_Row], stop: threading.Event
    ) -> list[Completion | CallFailed]:
        try:
            replies = zip(rows, self._generate(rows, stop), strict=True)
            return [or_failure(self._completion, row, ids) for row, ids in replies]
        except torch.OutOfMemoryError:
            if len(rows) == 1:
                return [PromptTooLong(self._string.name, "out of memory")]
        for row in rows:
            row.generator.manual_seed(row.parameters["seed"])
            row.top_tokens.clear()
        halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        return [outcome for half in halves for outcome in self._generate_or_halve(half, stop)]

    @torch.inference_mode()
    def _generate(self, rows: list[_Row], stop: threading.Event) -> list[list[int]]:
        width, device, pad = max(len(row.ids) for row in rows), self._model.device, self._ends[0]
        ids = torch.tensor(
            [[pad] * (width - len(row.ids)) + row.ids for row in rows], device=device
        )
        lengths = torch.tensor([len(row.ids) for row in rows], device=device)
        mask = torch.arange(width, device=device) >= width - lengths[:, None]
        limits = torch.tensor([row.max_tokens for row in rows], device=device)

        def choose(_so_far: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            forced = torch.full_like(logits, -torch.inf)
            for index, row in enumerate(rows):
                forced[index, row.sample(logits[index])] = 0
            return forced

        def are_done(so_far: torch.Tensor, _scores: object) -> torch.Tensor:
            return (limits <= so_far.shape[1] - width) | stop.is_set()

        output = self._model.generate(
            input_ids=ids,
            attention_mask=mask.long(),
            do_sample=False,
            repetition_penalty=1.0,  # a checkpoint's own would count against the table's values
            max_new_tokens=int(limits.max()),
            eos_token_id=self._ends,
            pad_token_id=pad,
            logits_processor=[choose],
            stopping_criteria=[are_done],
        )
        return [
            new[width:][: row.max_tokens] for new, row in zip(output.tolist(), rows, strict=True)
        ]

    def _completion(self, row: _Row, ids: list[int]) -> Completion:
        end = next((at for at, token in enumerate(ids) if token in self._ends), None)
        used = len(ids) if end is None else end + 1
        steps = [*map(self._decoder.step, ids[:used], row.top_tokens)]
        text = self._decoder.text(ids[:end], is_continuation=bool(row.request.prefix))
        completion = Completion(
            row.prompt.reply(text),
            "length" if end is None else "stop",
            len(row.ids),
            used,
            candidates_after(row.request.scored_after, steps),
        )
        return completion if row.request.prefix else refuse_empty(completion)
