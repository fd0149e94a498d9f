"""Find the JSON in a model's reply."""

import json
import re
from typing import Any


def first_object(reply: str) -> dict[str, Any]:
    """Without any words or fence around it. Raises `ValueError` with a cause for the model."""
    if not (opening := re.search(r'\{\s*"', reply)):
        raise ValueError("it holds no JSON object")
    try:
        return dict(json.JSONDecoder(strict=False).raw_decode(reply[opening.start() :])[0])
    except (ValueError, RecursionError) as error:
        raise ValueError(f"its JSON is invalid: {error}") from None
