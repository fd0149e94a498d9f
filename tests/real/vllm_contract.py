"""Runs in vLLM's environment: reads cases as JSON, and prints what vLLM makes of each."""

import inspect
import json
import sys

from vllm import LLM, SamplingParams, __version__
from vllm.engine.arg_utils import EngineArgs
from vllm.entrypoints.common.cli_args import make_arg_parser, validate_parsed_serve_args
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.entrypoints.openai.completion.protocol import CompletionRequest
from vllm.sampling_params import StructuredOutputsParams
from vllm.utils.argparse_utils import FlexibleArgumentParser
from vllm.v1.engine import FINISH_REASON_STRINGS


def flags(arguments):
    parsed = make_arg_parser(FlexibleArgumentParser()).parse_args(arguments)
    validate_parsed_serve_args(parsed)
    names = (
        "enable_prefix_caching",
        "tensor_parallel_size",
        "data_parallel_size",
        "max_model_len",
        "served_model_name",
    )
    return {name: getattr(parsed, name) for name in names}


def body(fields):
    request = (CompletionRequest if "prompt" in fields else ChatCompletionRequest)(**fields)
    parameters = request.to_sampling_params(fields.get("max_tokens") or 100, {})
    return {"ignored": sorted(request.model_extra), **_summary(parameters)}


def sampling(fields):
    if schema := fields.pop("structured_outputs", None):
        fields["structured_outputs"] = StructuredOutputsParams(**schema)
    return _summary(SamplingParams(**fields))


def engine(fields):
    known = {*inspect.signature(LLM).parameters, *inspect.signature(EngineArgs).parameters}
    return {"ignored": sorted(fields.keys() - known)}


def package(_):
    return {"version": __version__, "finish_reasons": FINISH_REASON_STRINGS}


def _summary(parameters):
    return {
        "logprobs": parameters.logprobs,
        "keeps_special_tokens": not parameters.skip_special_tokens,
        "has_schema": parameters.structured_outputs is not None,
    }


if __name__ == "__main__":
    checks = {check.__name__: check for check in (flags, body, sampling, engine, package)}
    print(
        json.dumps(
            {name: checks[kind](given) for name, (kind, given) in json.load(sys.stdin).items()}
        )
    )
