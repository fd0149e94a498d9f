"""Score files of records: the document that `dre score --json` prints."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from dre.concurrency import gather
from dre.errors import InputError
from dre.evaluation import breakdowns
from dre.evaluation.differences import differences
from dre.evaluation.groups import Entry, Group, form_groups, on_shared_questions
from dre.evaluation.labels import Labels
from dre.evaluation.metrics import FIGURES, summarize
from dre.evaluation.observations import GroupKey, Observation, is_fully_judged, observe
from dre.evaluation.sources import Source
from dre.evaluation.stratified_sample import draw_sample
from dre.judges import Judge
from dre.pipeline.annotate import Annotate
from dre.pipeline.progress import progress_bar
from dre.records import Record, Response
from dre.records.segments import SplitRule

DEFAULT_SAMPLE = 100
_NAMED_FAILURES = 5


class Scoring:
    """The responses of some sources, observed and grouped.

    Args:
        by: What to break the scores down by, as for `dre score --by`.
        labels: A labelled random sample of the responses.
    """

    def __init__(
        self, sources: Sequence[Source], by: Sequence[str] = (), labels: Labels | None = None
    ) -> None:
        self._sources, self._by = sources, list(dict.fromkeys(by))
        self._observations: list[Observation] = []
        self._strong_judge: dict[str, Any] = {}
        self.groups = list(form_groups(self._read(labels)))
        self.fields: list[str] = []  # those of `by` that split a group
        self.facets: list[str] = []  # those that describe findings
        for name in self._by:
            self._classify(name)
        if labels and labels.unmatched:
            problem = (
                f"{labels.path}: {labels.unmatched} of {labels.count} labels match no response"
            )
            if labels.unmatched == labels.count:
                raise InputError(f"{problem}; a label needs its model, table, question and text")
            logging.warning("warning: %s", problem)

    def _read(self, labels: Labels | None) -> dict[GroupKey, dict[str, list[Entry]]]:
        by_file: dict[GroupKey, dict[str, list[Entry]]] = defaultdict(dict)
        for name, records in self._sources:
            record, count = None, len(self._observations)
            for record in records:
                if observed := list(observe(record, self._by, labels)):
                    entry = Entry((str(record.id), observed[0].question), observed)
                    by_file[GroupKey.of(record)].setdefault(name, []).append(entry)
                    self._observations += observed
            if len(self._observations) == count:
                raise InputError(f"{name}: it holds no {'responses' if record else 'records'}")
        return by_file

    def _classify(self, name: str) -> None:
        """A field of the user's takes precedence over our own short names."""
        at, facet = self._by.index(name), name.removeprefix("finding.")
        if name in GroupKey._fields:
            return
        if any(each.fields[at] is not None for each in self._observations):
            self.fields.append(name)
        elif name in ("size", breakdowns.SIZE):
            self.fields.append(breakdowns.SIZE)
        elif facet in breakdowns.FACETS:
            self.facets.append(facet)
        else:
            raise InputError(
                f"no record or response has the field {name!r}. Name one of yours, with dots if it "
                f"is nested, or one of: size, {', '.join(breakdowns.FACETS)}"
            )

    def responses(self) -> Iterator[tuple[Record, list[tuple[Response, Observation]]]]:
        """Read the records again, with the observation of each response."""
        observations = iter(self._observations)
        for _, records in self._sources:
            for record in records:
                yield record, list(zip(record.responses, observations, strict=False))

    async def correct_with(self, judge: Judge, size: int = DEFAULT_SAMPLE) -> None:
        """Have a strong judge label `size` responses of each group, to correct its DRE rate."""
        if size < 2:
            raise InputError("a sample needs at least 2 responses")
        refuse_as_strong_judge(judge.name, [group.key.judge for group in self.groups])
        for group in self.groups:
            draw_sample(group.observations, size)
        annotate = Annotate(judge, SplitRule(), with_gold=True)
        sample = [
            (
                annotate.case(record),
                Response(text=response.text, agent_steps=response.agent_steps),
                observation,
            )
            for record, responses in self.responses()
            for response, observation in responses
            if observation.is_sampled
        ]
        with progress_bar("sample", len(sample)) as advance:

            async def label(at: int) -> str | None:
                case, response, observation = sample[at]
                await annotate.label(case, response)
                advance()
                if is_fully_judged(response):
                    observation.label = response.status == "dre"
                    return None
                return next((each.error for each in response.segments if each.error), "no verdict")

            failures = list(filter(None, await gather(map(label, range(len(sample))))))
        self._strong_judge = {"judge": judge.name, "sample": len(sample), "failed": len(failures)}
        for cause in list(dict.fromkeys(failures))[:_NAMED_FAILURES]:
            logging.warning("%s gave no verdict: %s", judge.name, cause)

    def split(self, groups: Sequence[Group], field: str) -> list[list[Group]]:
        """Split each group by the tables' size, or by one of `fields`."""
        if field == breakdowns.SIZE:
            levels = [breakdowns.size_level(each.size) for each in self._observations]
        else:
            at = self._by.index(field)
            levels = breakdowns.levels([each.fields[at] for each in self._observations])
        level_of = dict(zip(map(id, self._observations), levels, strict=True))
        name = column_name(field)
        return [group.split(name, lambda each: level_of[id(each)]) for group in groups]

    def document(self, *, compare: bool = False, shared_questions: bool = False) -> dict[str, Any]:
        """The scores as plain data, broken down as was asked.

        Args:
            compare: Add the paired differences.
            shared_questions: Keep only the questions that all groups on a dataset have.
        """
        groups = on_shared_questions(self.groups) if shared_questions else self.groups
        for field in self.fields:
            groups = [part for parts in self.split(groups, field) for part in parts]
        by = {"by": [column_name(field) for field in self.fields]} if self.fields else {}
        return self._document(groups, self.facets, compare) | by

    def overview(self) -> dict[str, Any]:
        """The scores of the whole groups, with every facet and difference."""
        return self._document(self.groups, list(breakdowns.FACETS), compare=True)

    def _document(self, groups: list[Group], facets: list[str], compare: bool) -> dict[str, Any]:
        document: dict[str, Any] = {"groups": [summarize(group, facets) for group in groups]}
        optional = {"facets": facets, "strong_judge": self._strong_judge}
        document |= {name: value for name, value in optional.items() if value}
        return document | ({"differences": list(differences(groups))} if compare else {})


def refuse_as_strong_judge(name: str, judges: Sequence[str | None]) -> None:
    """A judge would confirm its own errors, and `cells` misses too many to correct another."""
    if name == "cells" or name in judges:
        raise InputError(f"{name} cannot correct these verdicts; name another, stronger judge")


def column_name(field: str) -> str:
    """The key under which a group holds its level of a field. It never hides a figure."""
    return f"field.{field}" if field in FIGURES else field
