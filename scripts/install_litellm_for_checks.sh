#!/bin/sh
# Install LiteLLM, with uv, into the environment given, since it pins another release of openai.
# The tests then send the proxy's guardrail the requests that LiteLLM's own code makes.
set -eu
[ -x "$1/bin/python" ] || uv venv --quiet --no-project --python python3 "$1"
uv pip install --quiet --python "$1" litellm==1.115.1 fastapi
