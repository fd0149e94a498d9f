"""`critic:MODEL`: a model with the critic's prompt, as a judge."""

import re
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

from critic.model import prompt
from critic.model.checkpoint import OPTIONS, CriticSettings, settings_for
from dre.judges import Case, Verdict
from dre.judges.asking import ask
from dre.llm import CallFailed, Completion, Model, Request, Sampling, Session
from dre.llm.strings import parse_model_string
from dre.records import Finding
from dre.text.reasoning import open_tag

_CANDIDATES = 20  # the most that vLLM and OpenAI return by default
_CANDIDATES_IN_A_REASON = 5  # fewer, since a server sends them for every token
_TOKENS_IN_A_WORD = 6


class _WordUnfinished(Exception):
    """The one token may begin "Incorrect", or a sentence such as "In the table"."""


class Critic:
    reads_gold = False

    def __init__(self, name: str, model: Model, settings: CriticSettings) -> None:
        self.name, self.version = name, settings.prompt_version
        self._model, self._settings = model, settings

    @property
    def origin(self) -> list[str]:
        return self._model.origin

    def request(self, case: Case, before: str, segment: str, last: bool) -> Request:
        settings = self._settings
        messages = prompt.build_messages(case, before, segment, last, settings.mode, self.version)
        if settings.mode == "reason":
            return Request(
                messages,
                Sampling(temperature=settings.temperature, max_tokens=settings.max_tokens),
                top_logprobs=_CANDIDATES_IN_A_REASON,
                scored_after=prompt.OPENING_TAG,
            )
        one_token = Sampling(temperature=0, max_tokens=1)
        return Request(messages, top_logprobs=_CANDIDATES, defaults=one_token)

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        def read(completion: Completion) -> Verdict:
            judgment, reason, score = self._read(completion)
            if judgment == "clean":
                return Verdict("clean", [], score, reason)
            # The critic names the kind but not the words, so the finding is the whole segment.
            start, note = len(before), " ".join(reason.split())
            finding = Finding(
                kind=judgment, start=start, end=start + len(segment), cells=[], note=note
            )
            return Verdict("dre", [finding], score, reason)

        def read_token(completion: Completion) -> Verdict:
            if self._settings.mode == "verdict" and prompt.may_open_prose(completion.text):
                raise _WordUnfinished
            return read(completion)

        request = self.request(case, before, segment, last)
        try:
            return await ask(self._model, request, read_token)
        except _WordUnfinished:
            longer = Sampling(temperature=0, max_tokens=_TOKENS_IN_A_WORD)
            return await ask(self._model, replace(request, defaults=longer), read)

    def _read(self, completion: Completion) -> prompt.Reading:
        """The written judgment with its score.

        The score decides only in verdict mode: where no judgment was written, or where a
        threshold was chosen for it.
        """
        mode, threshold, text = self._settings.mode, self._settings.threshold, completion.text
        if mode == "verdict" and (word := re.match(r"\s*[A-Za-z_]+(?=[\s.,:]|$)", text)):
            text = word[0]
        written = prompt.read_reply(text, mode)
        scored = prompt.read_first_token(completion.first_token, threshold, mode)
        has_threshold = threshold != prompt.DEFAULT_THRESHOLD
        if mode == "verdict" and scored and (has_threshold or not written):
            return scored
        if written is None:
            hint = "; set thinking=false" * bool(open_tag(completion.text))
            raise CallFailed(f"the critic's judgment could not be understood{hint}")
        return written._replace(score=scored.score if scored else None)


def load_critic(string: str, session: Session) -> Critic:
    model, _, query = string.partition("?")
    options = dict(parse_qsl(query, keep_blank_values=True))
    chosen: dict[str, object] = {key: options.pop(key) for key in OPTIONS if key in options}
    model = f"{model}?{urlencode(options)}" if options else model
    parsed = parse_model_string(model)
    # A served name is only a label, so its settings come from the string.
    settings = settings_for(parsed.name if parsed.provider in ("hf", "vllm") else None, chosen)
    name = f"critic:{model}{'&' if options else '?'}{settings.query()}"
    return Critic(name, session.model(model), settings)
