"""The annotator's two protocols."""

from collections.abc import Sequence

from dre.judges.annotator import prompt, whole_prompt
from dre.judges.annotator.checks import read_checks
from dre.judges.annotator.reply import read_reply
from dre.judges.asking import ask
from dre.judges.protocol import Case, Verdict
from dre.llm import CallFailed, Completion, Model

# The reply grows with the segments, and must fit a model's limit on output.
MAX_SEGMENTS_PER_CALL = 24


class _ModelJudge:
    def __init__(self, name: str, model: Model) -> None:
        self.name, self._model = name, model

    @property
    def origin(self) -> object:
        return self._model.origin


class Annotator(_ModelJudge):
    """The paper's protocol: one call for each segment, which never sees later text."""

    version = prompt.VERSION

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        def read(completion: Completion) -> Verdict:
            findings, analysis = read_reply(completion.text, case.tables, before, segment)
            return Verdict("dre" if findings else "clean", findings, reason=analysis)

        return await ask(self._model, prompt.build_request(case, before, segment, last), read)


class WholeAnnotator(_ModelJudge):
    """One call for a finished response, and a further one for each segment that it got wrong."""

    version = whole_prompt.VERSION

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        return (await self._judge_together(case, before, [segment], last))[0]

    async def judge_response(self, case: Case, segments: Sequence[str]) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for start in range(0, len(segments), MAX_SEGMENTS_PER_CALL):
            end = start + MAX_SEGMENTS_PER_CALL
            before, last = "".join(segments[:start]), end >= len(segments)
            verdicts += await self._judge_together(case, before, segments[start:end], last)
        return verdicts

    async def _judge_together(
        self, case: Case, before: str, segments: Sequence[str], last: bool
    ) -> list[Verdict]:
        def read(completion: Completion) -> list[Verdict | None]:
            verdicts = read_checks(completion.text, case.tables, before, segments)
            if not any(verdicts):
                raise CallFailed("the annotator gave no usable verdict on any segment")
            return verdicts

        request = whole_prompt.build_request(case, before, segments, last)
        given = await ask(self._model, request, read)
        if isinstance(given, Verdict):
            return [given] * len(segments)
        verdicts = []
        for number, (segment, verdict) in enumerate(zip(segments, given, strict=True), 1):
            is_last = last and number == len(segments)
            verdicts.append(verdict or await self.judge(case, before, segment, is_last))
            before += segment
        return verdicts
