"""What an agent's responses used: tools, turns and tokens."""

from typing import NamedTuple, Self

from dre.records import Response


class Effort(NamedTuple):
    ran_query: bool
    drew_chart: bool
    had_error: bool
    turns: int
    prompt_tokens: int | None  # None if the server does not count them
    completion_tokens: int | None

    @classmethod
    def of(cls, response: Response) -> Self | None:
        """None unless an agent wrote the response. A step that failed ran and drew nothing."""
        if (steps := response.agent_steps) is None:
            return None
        tokens = response.tokens if response.tokens and response.tokens.prompt else None
        return cls(
            any(step.result and not step.image for step in steps),
            any(step.image for step in steps),
            any(step.error for step in steps),
            len(steps) + 1,
            tokens.prompt if tokens else None,
            tokens.completion if tokens else None,
        )


SHARES, MEANS = Effort._fields[:3], Effort._fields[3:]
