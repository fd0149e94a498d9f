"""vLLM's offline engine, in this process."""

import threading
from typing import Any

from vllm import LLM, SamplingParams
from vllm.sampling_params import StructuredOutputsParams

from dre.llm.calls import (
    OPEN_MODEL_DEFAULTS,
    CallFailed,
    Completion,
    ModelUnusable,
    PromptTooLong,
    Request,
)
from dre.llm.chat_templates import render_chat, reopened
from dre.llm.strings import ModelString


def engine_arguments(string: ModelString) -> dict[str, Any]:
    return {
        "model": string.name,
        "tensor_parallel_size": string.options.tensor_parallel_size,
        "max_model_len": string.options.context,
        "enable_prefix_caching": True,
    }


def sampling_params(request: Request, room: int) -> Any:
    parameters = request.parameters(OPEN_MODEL_DEFAULTS)
    parameters["max_tokens"] = min(parameters.get("max_tokens", room), room)  # vLLM's own is 16
    if request.schema:
        parameters["structured_outputs"] = StructuredOutputsParams(json=request.schema)
    return SamplingParams(**parameters)


class VllmEngine:
    def __init__(self, string: ModelString) -> None:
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
        prompts = [render_chat(tokenizer, request, self._string) for request in requests]
        ids = [tokenizer.encode(prompt, add_special_tokens=False) for prompt in prompts]
        # One prompt that is too long would fail the whole batch.
        fitting = [at for at, tokens in enumerate(ids) if len(tokens) < context]
        outputs = self._llm.generate(
            [{"prompt_token_ids": ids[at]} for at in fitting],
            [sampling_params(requests[at], context - len(ids[at])) for at in fitting],
            use_tqdm=False,
        )
        results: list[Completion | CallFailed] = [
            PromptTooLong(self._string.name, f"{len(tokens)} tokens of {context}") for tokens in ids
        ]
        for at, output in zip(fitting, outputs, strict=True):
            reply = output.outputs[0]
            results[at] = CallFailed("the reply was empty")
            if reply.text.strip():
                text, is_cut = reopened(prompts[at], reply.text), reply.finish_reason == "length"
                counts = len(ids[at]), len(reply.token_ids)
                results[at] = Completion(text, "length" if is_cut else "stop", *counts)
        return results
