"""Run in LiteLLM's environment: pass chats through its generic guardrail, as its proxy does."""

import asyncio
import json
import sys
import time
import uuid

from litellm import ModelResponse
from litellm.exceptions import GuardrailRaisedException
from litellm.litellm_core_utils.litellm_logging import Logging
from litellm.llms.openai.chat.guardrail_translation.handler import OpenAIChatCompletionsHandler
from litellm.proxy.guardrails.guardrail_hooks.generic_guardrail_api import GenericGuardrailAPI


async def guarded(url, key, messages, answer):
    """The text that LiteLLM's client would get."""
    guardrail = GenericGuardrailAPI(
        guardrail_name="dre", api_base=url, api_key=key, event_hook=["pre_call", "post_call"]
    )
    call = Logging("m", messages, False, "acompletion", time.time(), str(uuid.uuid4()), "1")
    handler, request = OpenAIChatCompletionsHandler(), {"model": "m", "messages": messages}
    reply = ModelResponse(choices=[{"message": {"role": "assistant", "content": answer}}])
    await handler.process_input_messages(request, guardrail, call)
    try:
        await handler.process_output_response(reply, guardrail, call, request_data=request)
    except GuardrailRaisedException as refusal:
        return str(refusal)
    return reply.choices[0].message.content


async def main():
    print(json.dumps([await guarded(*case) for case in json.load(sys.stdin)]))


if __name__ == "__main__":
    asyncio.run(main())
