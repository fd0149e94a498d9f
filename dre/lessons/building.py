"""Solve, contrast, propose, and keep an edit only if validation is strictly better with it."""

import hashlib
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple, get_args

from dre.agents.table_agent import MAX_TURNS, TableAgent
from dre.concurrency import gather
from dre.errors import InputError
from dre.evaluation.differences import paired
from dre.lessons import proposing
from dre.lessons.briefing import PackBriefing
from dre.lessons.journal import Journal, Proposal, Result, read_result
from dre.lessons.pack import Pack, read_pack
from dre.lessons.proposing import NoEdit, is_good, read_edit, read_reply, request_for
from dre.lessons.rollouts import CONDITIONS, conditioned, read_marks
from dre.lessons.splits import Splits
from dre.llm import CallFailed, Model
from dre.llm.briefing import MAX_ROUNDS
from dre.llm.calls import PromptTooLong
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import Generate
from dre.records import Record, Response
from dre.tables import TableFormat

_FORMATS: tuple[TableFormat, ...] = get_args(TableFormat)
_Measure = Callable[[Response], bool | None]
_MEASURES: dict[str, _Measure] = {
    "score": is_good,
    "accuracy": lambda response: bool(response.correct),
    # No verdict counts against the pack. An empty reply is wrong, but has no place in a DRE rate.
    "dre_rate": lambda response: None if _is_empty(response) else response.status != "clean",
}


@dataclass
class Build:
    """One run of `dre lessons build`."""

    splits: Splits
    generate: Generate  # in the format that validation and the test use
    annotate: Annotate
    builder: Model
    max_proposals: int
    calls_left: Callable[[], float]

    @property
    def settings(self) -> dict[str, Any]:
        """All that a resumed build must share with the one that it goes on from."""
        # Hashed as version 1 of the format, so that a build begun on it still resumes.
        parts = (
            b"".join(each.model_copy(update={"version": 1}).to_line() for each in part)
            for part in self.splits
        )
        return {
            "questions": [hashlib.sha256(part).hexdigest() for part in parts],
            "model settings": self.generate.settings,
            "judge settings": self.annotate.settings,
            "builder settings": [self.builder.identity, proposing.VERSION],
        }

    def can_afford(self, responses: int) -> bool:
        """Whether the budget covers these, if each reads lessons in every round and is judged."""
        rounds = MAX_ROUNDS * self.generate.model.tools.is_on
        calls = MAX_TURNS if self.generate.agent else 1 + rounds
        return responses * (calls + (not self.annotate.is_cpu_bound)) <= self.calls_left()

    @property
    def _free_agent(self) -> TableAgent | None:
        """The agent, if it may choose between text and charts."""
        agent = self.generate.agent
        return agent if isinstance(agent, TableAgent) and agent.evidence == "free" else None

    async def run(self, journal: Journal) -> Result:
        train, validation, test = self.splits
        if self.generate.agent:
            await self.generate.agent.check(self.generate.model)
        rollouts = len(CONDITIONS if self._free_agent else _FORMATS)
        pack, current = read_pack(journal.pack), None
        start = journal.proposals[-1].position + 1 if journal.proposals else 0
        # First the questions with a contrast; on a second pass, those where every format fails.
        for position in range(start, 2 * len(train)):
            needed = rollouts + 1 + len(validation) * (1 if current else 2) + 2 * len(test)
            if len(journal.proposals) >= self.max_proposals:
                break
            if not self.can_afford(needed):
                print(f"The budget does not cover {needed} more responses.", file=sys.stderr)
                break
            question = train[position % len(train)]
            attempts = [each for each in await self._attempts(question, pack) if _is_known(each)]
            good = [is_good(each.responses[0]) for each in attempts]
            if all(good) or any(good) != (position < len(train)):
                continue
            proposal = Proposal(position=position, question=question.id, pack=pack.digest)
            await self._propose(proposal, attempts, pack, journal)
            if proposal.edit:
                current = current or await self._solve_all(validation, pack)
                candidate = pack.edited(proposal.edit.name, proposal.edit.lesson)
                results = await self._solve_all(validation, candidate)
                proposal.score_before, proposal.score = _means(_pairs(current, results, is_good))
                if proposal.score > proposal.score_before:
                    proposal.accepted, pack, current = True, candidate, results
            journal.add(proposal)
            print(describe(proposal, len(journal.proposals)), file=sys.stderr)
        result = await self._final_test(pack, journal)
        journal.conclude(result)
        return result

    async def _propose(
        self, proposal: Proposal, attempts: list[Record], pack: Pack, journal: Journal
    ) -> None:
        lessons = (p.edit.lesson for p in journal.proposals if p.edit and not p.accepted)
        rejected = [f"{each.name}: {each.description}" for each in lessons if each][-10:]
        fixed = journal.user_lessons()
        request = request_for(attempts, pack, rejected, fixed, self.generate.sampling)
        try:
            reply = read_reply((await self.builder.chat(request)).text)
            proposal.marks = read_marks(reply.get("marks"), attempts)
            proposal.edit = read_edit(reply, pack, fixed)
        except (NoEdit, PromptTooLong) as error:
            proposal.error = str(error)
        except CallFailed as error:
            raise InputError(f"the builder failed ({error}). The same command resumes") from None

    async def _attempts(self, question: Record, pack: Pack) -> list[Record]:
        """The responses to contrast."""
        if not (agent := self._free_agent):
            return await gather(self._solve(question, pack, table_format=x) for x in _FORMATS)
        rollouts = await conditioned(
            lambda hint: self._solve(question, pack, agent=replace(agent, hint=hint))
        )
        for rollout, condition in zip(rollouts, CONDITIONS, strict=True):
            rollout.method = condition
        return rollouts

    async def _solve(self, question: Record, pack: Pack, **changes: Any) -> Record:
        briefing = PackBriefing(pack, "lessons") if pack.lessons else None
        record = question.model_copy()
        await replace(self.generate, briefing=briefing, **changes)(record)
        await self.annotate(record)
        return record

    async def _solve_all(self, questions: list[Record], pack: Pack) -> list[Record]:
        records = await gather(self._solve(q, pack) for q in questions)
        failed = [each.responses[0] for each in records if not _is_known(each)]
        # A pack that makes the prompts too long is to be rejected, not retried.
        if pack.lessons:
            failed = [each for each in failed if PromptTooLong.OPENING not in str(each.failure)]
        if 2 * len(failed) >= len(records):
            cause = failed[0].failure or next(
                filter(None, (s.error for s in failed[0].segments)), ""
            )
            raise InputError(
                f"{len(failed)} of {len(records)} responses got no verdict ({cause}). "
                "The same command resumes"
            )
        return records

    async def _final_test(self, pack: Pack, journal: Journal) -> Result:
        counts = {name: len(part) for name, part in self.splits._asdict().items()}
        accepted = sum(each.accepted for each in journal.proposals)
        result = Result(
            pack=pack.digest, questions=counts, proposals=len(journal.proposals), accepted=accepted
        )
        earlier = read_result(journal.pack)
        if not pack.lessons or not self.can_afford(2 * len(self.splits.test)):
            result.test = earlier.test if earlier else None
            return result
        without, with_pack = [
            await self._solve_all(self.splits.test, each) for each in (Pack(), pack)
        ]
        result.test = {
            name: _gain(pairs)
            for name, measure in _MEASURES.items()
            if (pairs := _pairs(without, with_pack, measure))
        }
        return result


def describe(proposal: Proposal, number: int) -> str:
    if proposal.edit is None:
        return f"{number}. no edit: {proposal.error}"
    outcome = "accepted" if proposal.accepted else "rejected"
    scores = f"{proposal.score_before:.3f} → {proposal.score:.3f}"
    lines = [f"{number}. {proposal.edit.action} {proposal.edit.name}: {scores}, {outcome}"]
    for aspect in ("analysis", "representation") if proposal.marks else ():
        counts = Counter(getattr(mark, aspect) for mark in proposal.marks).most_common()
        lines.append(f"   steps by {aspect}: {', '.join(f'{n} {word}' for word, n in counts)}")
    return "\n".join(lines)


def _is_empty(response: Response) -> bool:
    return response.is_empty and not response.failure


def _is_known(record: Record) -> bool:
    """False if a call to the model or the judge failed."""
    (response,) = record.responses
    return response.status != "unknown" or _is_empty(response)


class _Pair(NamedTuple):
    table: str
    before: bool
    after: bool


def _pairs(first: list[Record], second: list[Record], measure: _Measure) -> list[_Pair]:
    """The questions with a verdict in the first run. A failure in the second earns nothing."""
    pairs = []
    for one, other in zip(first, second, strict=True):
        before, after = measure(one.responses[0]), measure(other.responses[0])
        if _is_known(one) and before is not None and after is not None:
            pairs.append(_Pair(one.table.digest(), before, after))
    return pairs


def _means(pairs: list[_Pair]) -> tuple[float, float]:
    return fmean(pair.before for pair in pairs), fmean(pair.after for pair in pairs)


def _gain(pairs: list[_Pair]) -> dict[str, Any]:
    before = {(pair.table, at): [pair.before] for at, pair in enumerate(pairs)}
    after = {(pair.table, at): [pair.after] for at, pair in enumerate(pairs)}
    without, with_pack = _means(pairs)
    return {"without": without, "with": with_pack, "gain": asdict(paired(before, after))}
