"""`critic:MODEL`: a model with the critic's prompt, as a judge."""

from urllib.parse import parse_qsl, urlencode

from critic.model import prompt
from critic.model.checkpoint import CriticSettings, settings_for
from dre.judges import Case, Verdict
from dre.judges.asking import ask
from dre.llm import CallFailed, Completion, Model, Request, Sampling, Session
from dre.llm.strings import parse_model_string
from dre.records import Finding

_OWN_OPTIONS = ("mode", "threshold", "prompt_version", "temperature", "max_tokens")
_CANDIDATES = 20  # the most that vLLM and OpenAI return by default
_CANDIDATES_IN_A_REASON = 5  # fewer, since a server sends them for every token


class Critic:
    def __init__(self, name: str, model: Model, settings: CriticSettings) -> None:
        self.name, self.version = name, prompt.VERSION
        self._model, self._settings = model, settings

    def request(self, case: Case, before: str, segment: str, last: bool) -> Request:
        settings = self._settings
        messages = prompt.build_messages(case, before, segment, last, settings.mode)
        if settings.mode == "reason":
            return Request(
                messages,
                Sampling(temperature=settings.temperature, max_tokens=settings.max_tokens),
                top_logprobs=_CANDIDATES_IN_A_REASON,
                scored_after=prompt.OPENING_TAG,
            )
        return Request(messages, Sampling(temperature=0, max_tokens=1), top_logprobs=_CANDIDATES)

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

        return await ask(self._model, self.request(case, before, segment, last), read)

    def _read(self, completion: Completion) -> prompt.Reading:
        mode, threshold = self._settings.mode, self._settings.threshold
        written = prompt.read_reply(completion.text, mode)
        scored = prompt.read_first_token(completion.first_token, threshold)
        if mode == "verdict":  # a server may ignore the request for log-probabilities
            reading = scored if completion.first_token else written
        else:
            reading = scored._replace(reason=written.reason) if written and scored else written
        if reading is None:
            hint = "; set thinking=false" * completion.text.strip().endswith("<think>")
            raise CallFailed(f"the critic's judgment could not be understood{hint}")
        return reading


def load_critic(string: str, session: Session) -> Critic:
    model, _, query = string.partition("?")
    options = dict(parse_qsl(query, keep_blank_values=True))
    chosen: dict[str, object] = {key: options.pop(key) for key in _OWN_OPTIONS if key in options}
    model = f"{model}?{urlencode(options)}" if options else model
    parsed = parse_model_string(model)
    # A served name is only a label, so its settings come from the string.
    settings = settings_for(parsed.name if parsed.provider in ("hf", "vllm") else None, chosen)
    name = f"critic:{model}{'&' if options else '?'}{settings.query()}"
    return Critic(name, session.model(model), settings)
