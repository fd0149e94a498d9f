#!/bin/sh
# Install LiteLLM into the environment given, since it pins another release of openai.
# The tests then send the proxy's guardrail the requests that LiteLLM's own code makes.
set -eu
[ -x "$1/bin/python" ] || python3 -m venv "$1"
"$1/bin/python" -m pip install --quiet --no-compile litellm==1.115.1 fastapi
