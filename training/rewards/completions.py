"""A completion as TRL passes it to a reward."""

from typing import Any

from dre.text.reasoning import reply_text

Completion = str | list[dict[str, Any]]  # plain text for a text prompt, and messages for a chat


def completion_text(completion: Completion) -> str:
    """The whole reply. TRL may have parsed the reasoning out of it, where most DREs are."""
    return completion if isinstance(completion, str) else reply_text(completion[-1])
