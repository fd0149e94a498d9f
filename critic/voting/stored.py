"""Vote on the verdicts that records already have."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from dre.concurrency import gather
from dre.errors import InputError
from dre.judges import Judge
from dre.judges.loading import load_judge
from dre.llm import Session
from dre.pipeline.annotate import Annotate, set_segments, to_segments
from dre.records import Record, Response

# A file may be a stranger's, so it must not choose a key, another machine or weights to load.
_SAFE_TO_CALL = re.compile(
    r"(?:cascade:|critic:)*(?:openai|anthropic):[^@?]+"
    r"(?:@https?://(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:/[\w./-]*)?)?"
    r"(?:\?(?!.*(?:key_env|tokenizer)).*)?"
)


def has_verdicts(record: Record) -> bool:
    return all(response.status for response in record.responses)


def has_unknown(response: Response) -> bool:
    return any(segment.status == "unknown" for segment in response.segments)


def refuse_gold(record: Record) -> None:
    if record.judge_saw_gold:
        raise InputError(
            "its verdicts come from a judge that was shown gold, so gold would choose the winner. "
            f"Judge again without gold, with --judge {record.judge}; or give --oracle"
        )


def judges_to_retry(names: Iterable[str], session: Session) -> dict[str, Judge]:
    """Load those of the judges that are safe to call on a file's word."""
    safe = (name for name in names if _SAFE_TO_CALL.fullmatch(unquote(name)))
    return {name: load_judge(name, session) for name in safe}


async def retry_unknown(record: Record, annotate: Annotate) -> None:
    """Ask the judge again about the segments where it failed, and keep its other verdicts."""
    if not any(map(has_unknown, record.responses)):
        return
    if record.prompt_version not in (None, annotate.judge.version):
        await annotate(record)  # verdicts under two prompts could not be ranked together
        return
    shared = annotate.case(record)

    async def retry(response: Response) -> None:
        case = shared.with_results(response)
        segments, text = list(response.segments), response.text
        for at, old in enumerate(segments):
            if old.status == "unknown":
                before, piece = text[: old.start], text[old.start : old.end]
                verdict = await annotate.judge.judge(case, before, piece, old.end == len(text))
                for new in to_segments([piece], [verdict]):
                    segments[at] = new.model_copy(update={"start": old.start, "end": old.end})
        set_segments(response, segments)

    await gather(map(retry, filter(has_unknown, record.responses)))
