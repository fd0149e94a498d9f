"""vLLM's offline engine, in this process."""

import threading
from typing import Any, NamedTuple

from dre.llm.calls import (
    OPEN_MODEL_DEFAULTS,
    CallFailed,
    Completion,
    ModelUnusable,
    PromptTooLong,
    Request,
    refuse_empty,
)
from dre.llm.candidates import Step, candidates_after
from dre.llm.chat_templates import RawPrompt, count_tokens, raw_prompt, render_chat
from dre.llm.endings import ending
from dre.llm.local.batching import or_failure
from dre.llm.strings import ModelString


def engine_arguments(string: ModelString) -> dict[str, Any]:
    return {
        "model": string.name,
        "tensor_parallel_size": string.options.tensor_parallel_size,
        "max_model_len": string.options.context or -1,  # the most that fits in memory
        "enable_prefix_caching": True,
    }


def sampling_arguments(request: Request, room: int, spent: int = 0) -> dict[str, Any]:
    parameters = request.parameters(OPEN_MODEL_DEFAULTS)
    allowed = parameters.get("max_tokens", room + spent) - spent  # vLLM's own default is 16
    parameters["max_tokens"] = min(max(allowed, 1), room)
    parameters["logprobs"] = request.top_logprobs or None
    # Some vocabularies mark reasoning with special tokens.
    parameters |= {"skip_special_tokens": False, "spaces_between_special_tokens": False}
    if request.schema:
        parameters["structured_outputs"] = {"json": request.schema}
    return parameters


def _sampling_params(arguments: dict[str, Any]) -> Any:
    from vllm.sampling_params import SamplingParams, StructuredOutputsParams

    if structure := arguments.get("structured_outputs"):
        arguments["structured_outputs"] = StructuredOutputsParams(**structure)
    return SamplingParams(**arguments)


class _Row(NamedTuple):
    """One request of a batch."""

    request: Request
    prompt: RawPrompt
    ids: list[int]
    arguments: dict[str, Any]


class VllmEngine:
    def __init__(self, string: ModelString) -> None:
        from vllm import LLM

        self._string = string
        try:
            self._llm = LLM(**engine_arguments(string))
        except (OSError, ValueError, RuntimeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise ModelUnusable(
                f"{string.name}: vLLM cannot start ({cause}). Without a GPU, use hf:{string.name}"
            ) from None

    def run(self, requests: list[Request], _stop: threading.Event) -> list[Completion | CallFailed]:
        rows = [or_failure(self._row, request) for request in requests]
        fitting = [row for row in rows if isinstance(row, _Row)]
        outputs = iter(
            self._llm.generate(
                [{"prompt_token_ids": row.ids} for row in fitting],
                [_sampling_params(row.arguments) for row in fitting],
                use_tqdm=False,
            )
        )
        return [
            or_failure(_completion, row, next(outputs).outputs[0]) if isinstance(row, _Row) else row
            for row in rows
        ]

    def _row(self, request: Request) -> _Row:
        tokenizer, context = self._llm.get_tokenizer(), self._llm.model_config.max_model_len
        prompt = raw_prompt(render_chat(tokenizer, request, self._string), request.prefix)
        ids = tokenizer.encode(prompt.text, add_special_tokens=False)
        if len(ids) >= context:  # vLLM would fail the whole batch
            raise PromptTooLong(self._string.name, f"{len(ids)} tokens of {context}")
        spent = count_tokens(tokenizer, prompt.written)
        return _Row(request, prompt, ids, sampling_arguments(request, context - len(ids), spent))


def _completion(row: _Row, reply: Any) -> Completion:
    steps = [
        Step(
            step[token].decoded_token,
            [(each.decoded_token, each.logprob) for each in step.values()],
        )
        for token, step in zip(reply.token_ids, reply.logprobs or [], strict=False)
    ]
    completion = Completion(
        row.prompt.reply(reply.text),
        ending(reply.finish_reason),
        len(row.ids),
        len(reply.token_ids),
        candidates_after(row.request.scored_after, steps),
    )
    return completion if row.request.prefix else refuse_empty(completion)
