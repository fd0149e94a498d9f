"""What else a model might have written at one place in its reply."""

from collections.abc import Sequence

Step = tuple[str, dict[str, float]]  # a token, and the log-probabilities of its candidates


def candidates_after(marker: str, steps: Sequence[Step]) -> dict[str, float]:
    """The texts that could follow the last `marker`; with no marker, that could open the reply."""
    if not marker:
        return steps[0][1] if steps else {}
    lead, found, _ = "".join(token for token, _ in steps).rpartition(marker)
    lead += found
    candidates: dict[str, float] = {}
    written, path = "", 0.0
    for token, others in steps if found else ():
        # A token may hold both the marker's end and what follows it, as ">clean" does.
        if len(written + token) >= len(lead):
            for other, logprob in others.items():
                text = written + other
                if text.startswith(lead) and text[len(lead) :].strip():
                    candidates.setdefault(text[len(lead) :], path + logprob)
            if (written + token)[len(lead) :].strip():
                break
            path += others.get(token, 0.0)
        written += token
    return candidates
