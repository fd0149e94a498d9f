"""vLLM's offline engine, in this process."""

import threading
from typing import Any

from dre.llm.calls import (
    OPEN_MODEL_DEFAULTS,
    CallFailed,
    Completion,
    ModelUnusable,
    PromptTooLong,
    Request,
)
from dre.llm.candidates import candidates_after
from dre.llm.chat_templates import RawPrompt, count_tokens, raw_prompt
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
    if request.schema:
        parameters["structured_outputs"] = {"json": request.schema}
    return parameters


def _sampling_params(arguments: dict[str, Any]) -> Any:
    from vllm.sampling_params import SamplingParams, StructuredOutputsParams

    if structure := arguments.get("structured_outputs"):
        arguments["structured_outputs"] = StructuredOutputsParams(**structure)
    return SamplingParams(**arguments)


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
        tokenizer, context = self._llm.get_tokenizer(), self._llm.model_config.max_model_len
        prompts = [raw_prompt(tokenizer, request, self._string) for request in requests]
        ids = [tokenizer.encode(prompt.text, add_special_tokens=False) for prompt in prompts]
        # One prompt that is too long would fail the whole batch.
        fitting = [at for at, tokens in enumerate(ids) if len(tokens) < context]
        spent = [count_tokens(tokenizer, request.prefix) for request in requests]
        sampling = [
            sampling_arguments(requests[at], context - len(ids[at]), spent[at]) for at in fitting
        ]
        outputs = self._llm.generate(
            [{"prompt_token_ids": ids[at]} for at in fitting],
            [_sampling_params(arguments) for arguments in sampling],
            use_tqdm=False,
        )
        results: list[Completion | CallFailed] = [
            PromptTooLong(self._string.name, f"{len(tokens)} tokens of {context}") for tokens in ids
        ]
        for at, output in zip(fitting, outputs, strict=True):
            results[at] = _completion(requests[at], prompts[at], len(ids[at]), output.outputs[0])
        return results


def _completion(
    request: Request, prompt: RawPrompt, size: int, reply: Any
) -> Completion | CallFailed:
    if not (reply.text.strip() or request.prefix or request.top_logprobs):
        return CallFailed("the reply was empty")
    steps = [
        (step[token].decoded_token, {each.decoded_token: each.logprob for each in step.values()})
        for token, step in zip(reply.token_ids, reply.logprobs or [], strict=False)
    ]
    return Completion(
        prompt.reply(reply.text),
        "length" if reply.finish_reason == "length" else "stop",
        size,
        len(reply.token_ids),
        candidates_after(request.scored_after, steps),
    )
