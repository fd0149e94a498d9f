#!/bin/sh
# Install into .venv and run the tests. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
[ -x .venv/bin/python ] || python3 -m venv .venv
.venv/bin/python -m pip install --quiet --editable '.[dev]'
exec .venv/bin/python -m pytest "$@"
