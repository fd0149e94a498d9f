"""What a check reports: a possible finding, with the signs for and against it."""

from dataclasses import dataclass

from dre.records import Finding


@dataclass(slots=True)
class Suspicion:
    finding: Finding
    signs: set[str]
    check: str = ""


def signs(**shown: object) -> set[str]:
    """The names of those that hold. `weights.json` says what each is worth."""
    return {name for name, holds in shown.items() if holds}
