"""The proxy's vote."""

import re
from functools import partial

from critic.server.apis import Choice
from critic.server.judging import judge_choice
from critic.server.samples import Samples
from critic.server.structured import vote_keys
from critic.server.wire import ErrorReply
from critic.voting.stage import VoteStage
from dre.answers import has_final_answer
from dre.judges import Case
from dre.judges.cells import CellsJudge
from dre.pipeline.annotate import Annotate
from dre.records import Record, Response


async def vote(
    samples: Samples, record: Record, annotate: Annotate, max_samples: int, field: str | None
) -> int:
    """Return the number of the winning sample. `record` gets a response for each."""
    number, first = await _first_sample(samples, max_samples)
    case = annotate.case(record)
    is_final = first.calls_tool or first.is_refusal or max_samples == 1 or samples.is_greedy
    if is_final or (first.is_text and not field and not await _cites_table(first, case)):
        record.responses = [first.response]
        return number

    texts: dict[int, Choice] = {}
    has_to_stop = False

    async def sample(number: int) -> Response:
        nonlocal has_to_stop
        try:
            if has_to_stop and number not in samples.replies:
                return Response(text="", failure="it was not asked for")
            choice = samples.choices(await samples.get(number))[0]
        except ErrorReply as error:
            has_to_stop |= error.status < 500  # a rate limit or a refusal would only be repeated
            return Response(text="", failure=str(error))
        if not choice.is_text:
            return Response(text="", failure="it holds no final text")
        texts[number] = choice
        return choice.response

    keys = partial(vote_keys, field=field)
    winner = await VoteStage(annotate).sample_and_vote(record, sample, max_samples, keys)
    if winner is not None:
        return winner
    return await _least_faulty(texts, annotate, case) if texts else number


async def _first_sample(samples: Samples, max_samples: int) -> tuple[int, Choice]:
    """It goes alone, so that an error, a tool call or a turn with no table costs one call."""
    try:
        return 0, samples.choices(await samples.get(0))[0]
    except ErrorReply as error:
        if error.status < 500 or max_samples == 1 or samples.is_greedy:
            raise
    return 1, samples.choices(await samples.get(1))[0]


async def _cites_table(choice: Choice, case: Case) -> bool:
    """Whether the turn is about the tables: it gives a figure or an answer, or names their text."""
    if re.search(r"\d", choice.content) or has_final_answer(choice.content):
        return True
    words = set(re.findall(r"\w{3,}", case.question.casefold()))
    if any(name.casefold() in words for table in case.tables for name in table.header):
        return True
    said = f"{case.question}\n\n{choice.content}"
    return (await CellsJudge().judge(case, "", said, True)).cites_table is not False


async def _least_faulty(texts: dict[int, Choice], annotate: Annotate, case: Case) -> int:
    """For samples with no answer to vote on. A finished one beats any that was cut off."""
    finished = [number for number in sorted(texts) if not texts[number].response.cut_off]
    faults = {}
    for number in finished or sorted(texts):
        response = texts[number].response
        await judge_choice(texts[number], annotate, case)
        if response.status == "clean":
            return number
        faults[number] = sum(segment.status == "dre" for segment in response.segments)
    return min(faults, key=faults.__getitem__)
