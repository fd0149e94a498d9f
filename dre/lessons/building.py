"""Solve, contrast, propose, and keep an edit only if validation is strictly better with it."""

import hashlib
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any, get_args

from dre.concurrency import gather
from dre.errors import InputError
from dre.evaluation.differences import paired
from dre.lessons import proposing
from dre.lessons.briefing import PackBriefing
from dre.lessons.journal import Journal, Proposal, Result, read_result
from dre.lessons.pack import Pack, read_pack
from dre.lessons.proposing import NoEdit, is_good, read_edit, request_for
from dre.lessons.splits import Splits
from dre.llm import CallFailed, Model
from dre.llm.briefing import MOST_ROUNDS
from dre.llm.calls import PromptTooLong
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import Generate
from dre.records import Record, Response
from dre.tables import TableFormat

_FORMATS: tuple[TableFormat, ...] = get_args(TableFormat)
MEASURES: dict[str, Callable[[Response], bool]] = {
    "score": is_good,
    "accuracy": lambda response: bool(response.correct),
    "dre_rate": lambda response: response.status != "clean",  # no verdict counts against the pack
}


@dataclass
class Build:
    splits: Splits
    generate: Generate  # in the format that the gate and the test use
    annotate: Annotate
    builder: Model
    most_proposals: int
    calls_left: Callable[[], float]

    @property
    def settings(self) -> dict[str, Any]:
        """All that a resumed build must share with the one that it goes on from."""
        parts = (b"".join(record.to_line() for record in part) for part in self.splits)
        return {
            "questions": [hashlib.sha256(part).hexdigest() for part in parts],
            "model settings": self.generate.settings,
            "judge settings": self.annotate.settings,
            "builder settings": [self.builder.identity, proposing.VERSION],
        }

    def can_afford(self, responses: int) -> bool:
        """Each may read lessons in every round, and have a model judge it."""
        rounds = MOST_ROUNDS * self.generate.model.tools.is_on
        return responses * (1 + rounds + (not self.annotate.is_cpu_bound)) <= self.calls_left()

    async def run(self, journal: Journal) -> Result:
        train, validation, test = self.splits
        pack, current = read_pack(journal.pack), None
        start = journal.proposals[-1].position + 1 if journal.proposals else 0
        # First the questions with a contrast; on a second pass, those where every format fails.
        for position in range(start, 2 * len(train)):
            needed = len(_FORMATS) + 1 + len(validation) * (1 if current else 2) + 2 * len(test)
            if len(journal.proposals) >= self.most_proposals:
                break
            if not self.can_afford(needed):
                print(f"The budget does not cover {needed} more responses.", file=sys.stderr)
                break
            question = train[position % len(train)]
            attempts = await gather(self._solve(question, pack, each) for each in _FORMATS)
            attempts = [each for each in attempts if _is_known(each)]
            good = [is_good(each.responses[0]) for each in attempts]
            if all(good) or any(good) != (position < len(train)):
                continue
            proposal = Proposal(position=position, question=question.id, pack=pack.digest)
            await self._propose(proposal, attempts, pack, journal)
            if proposal.edit:
                current = current or await self._solve_all(validation, pack)
                candidate = pack.edited(proposal.edit.name, proposal.edit.lesson)
                results = await self._solve_all(validation, candidate)
                proposal.score_before, proposal.score = _means(current, results, is_good)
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
        request = request_for(attempts, pack, rejected, self.generate.sampling)
        try:
            proposal.edit = read_edit((await self.builder.chat(request)).text, pack)
        except (NoEdit, PromptTooLong) as error:
            proposal.error = str(error)
        except CallFailed as error:
            raise InputError(f"the builder failed ({error}). The same command resumes") from None

    async def _solve(self, question: Record, pack: Pack, table_format: TableFormat) -> Record:
        briefing = PackBriefing(pack, "lessons") if pack.lessons else None
        record = question.model_copy()
        await replace(self.generate, table_format=table_format, briefing=briefing)(record)
        await self.annotate(record)
        return record

    async def _solve_all(self, questions: list[Record], pack: Pack) -> list[Record]:
        records = await gather(self._solve(q, pack, self.generate.table_format) for q in questions)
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
        result.test = {}
        for name, measure in MEASURES.items():
            before, after = (
                {
                    (record.table.digest(), at): [measure(record.responses[0])]
                    for at, record in enumerate(side)
                    if _is_known(without[at])
                }
                for side in (without, with_pack)
            )
            means = dict(zip(("without", "with"), _means(without, with_pack, measure), strict=True))
            result.test[name] = means | {"gain": asdict(paired(before, after))}
        return result


def describe(proposal: Proposal, number: int) -> str:
    if proposal.edit is None:
        return f"{number}. no edit: {proposal.error}"
    outcome = "accepted" if proposal.accepted else "rejected"
    scores = f"{proposal.score_before:.3f} → {proposal.score:.3f}"
    return f"{number}. {proposal.edit.action} {proposal.edit.name}: {scores}, {outcome}"


def _is_known(record: Record) -> bool:
    return record.responses[0].status != "unknown"


def _means(
    first: list[Record], second: list[Record], measure: Callable[[Response], bool]
) -> tuple[float, float]:
    """Over the questions with a verdict in the first. A failure in the second earns nothing."""
    pairs = [pair for pair in zip(first, second, strict=True) if _is_known(pair[0])]
    before, after = (
        fmean(measure(each.responses[0]) for each in side) for side in zip(*pairs, strict=True)
    )
    return before, after
