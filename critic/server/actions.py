"""What the server does about a verdict: annotate, warn or block."""

from collections.abc import Sequence

from critic.server.apis import Choice
from critic.server.settings import Action, ServerSettings
from critic.voting.stored import has_unknown
from dre.records import Finding, Response

_MAX_NOTES = 3
_MAX_NOTE_LENGTH = 200


def action_for(choice: Choice, settings: ServerSettings) -> Action:
    if choice.calls_tool:
        return "annotate"
    actions = [settings.on_dre] if _findings_to_act_on(choice.response, settings) else []
    response = choice.response
    if response.status == "unknown" or has_unknown(response):
        actions.append(settings.on_unknown)
    return "block" if "block" in actions else "warn" if "warn" in actions else "annotate"


def explanation(response: Response, settings: ServerSettings) -> str:
    """One sentence for the reader of the answer."""
    if not (findings := _findings_to_act_on(response, settings)):
        return "this answer could not be checked against the table."
    notes = dict.fromkeys(" ".join(each.note.split())[:_MAX_NOTE_LENGTH] for each in findings)
    listed = "; ".join(note.rstrip(".") for note in list(filter(None, notes))[:_MAX_NOTES])
    return f"this answer may misread the table{': ' * bool(listed)}{listed}."


def warning(response: Response, settings: ServerSettings) -> str:
    return f"\n\nWarning: {explanation(response, settings)}"


def status_headers(responses: Sequence[Response]) -> dict[str, str]:
    """The worst status, and how many of the values were compared with their rows."""
    statuses = {response.status for response in responses}
    worst = "dre" if "dre" in statuses else "clean" if statuses == {"clean"} else "unknown"
    counts = [response.coverage for response in responses if response.coverage]
    checked, values = sum(each.checked for each in counts), sum(each.values for each in counts)
    return {"x-dre-status": worst} | ({"x-dre-checked": f"{checked}/{values}"} if counts else {})


def _findings_to_act_on(response: Response, settings: ServerSettings) -> list[Finding]:
    """A judge that gives no score is taken to be sure."""
    return [
        finding
        for segment in response.segments
        for finding in segment.findings
        if next((s for s in (finding.score, segment.score) if s is not None), 1)
        >= settings.min_score
    ]
