"""Sample responses to each question."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Protocol

from dre.concurrency import gather
from dre.errors import InputError
from dre.llm import CallFailed, Completion, Model, Request, Sampling
from dre.llm.briefing import Briefing, briefed, briefed_chat
from dre.pipeline import prompts
from dre.records import Evidence, Record, Response, Tokens
from dre.tables import TableFormat


class Agent(Protocol):
    """A plug-in that answers over several turns, with tools of its own; `dre.agents` has one."""

    @property
    def name(self) -> str: ...

    @property
    def settings(self) -> list[object]: ...

    async def check(self, model: Model) -> None:
        """Raise `ModelUnusable` if the model lacks what the agent needs."""

    async def respond(
        self, model: Model, record: Record, ask: Callable[[Record], Request]
    ) -> Response:
        """`ask` gives the request that a model with no tools would get."""


def load_agent(evidence: Evidence | None) -> Agent | None:
    return entry_points(group="dre.briefings")["evidence"].load()(evidence) if evidence else None


@dataclass(frozen=True)
class Generate:
    """The stage behind `dre generate`. The new responses take the place of any in the record."""

    model: Model
    samples: int = 1
    table_format: TableFormat = "json"
    prompt: prompts.PromptStyle = "plain"
    sampling: Sampling = field(default_factory=Sampling)
    label: str | None = None  # the model's name in the records
    briefing: Briefing | None = None
    agent: Agent | None = None

    is_cpu_bound = False

    @property
    def settings(self) -> dict[str, object]:
        return {
            "model": [self.model.identity, self.label, self.sampling.given()],
            "samples": self.samples,
            "prompt": [self.table_format, self.prompt, prompts.VERSION],
            **(
                {"briefing": [self.briefing.version, self.model.string.options.tools]}
                if self.briefing
                else {}
            ),
            **({"agent": self.agent.settings} if self.agent else {}),
        }

    @property
    def prompt_style(self) -> str:
        return "+".join([self.prompt, *(each.name for each in (self.briefing, self.agent) if each)])

    def request(self, record: Record, sample: int) -> Request:
        """One that needs no second turn."""
        request, briefing = self._plain_request(record, sample), self.briefing
        return (
            briefed(request, briefing, record.question or "", has_tools=False)
            if briefing
            else request
        )

    def _plain_request(self, record: Record, sample: int) -> Request:
        if not record.question:
            raise InputError("field 'question': it is missing, so there is nothing to ask")
        messages = prompts.build_prompt(record, self.table_format, self.prompt)
        return Request(messages, self.sampling, sample=sample)

    def stamp(self, record: Record) -> None:
        """Say in the record how its responses were made, and drop what was said of the old ones."""
        record.model = self.label or self.model.string.name
        record.table_format, record.prompt_style = self.table_format, self.prompt_style
        record.unset("judge", "prompt_version", "judge_saw_gold", "vote", "method")

    async def sample(self, record: Record, sample: int) -> Response:
        if self.agent:
            return await self.agent.respond(self.model, record, lambda x: self.request(x, sample))
        try:
            request, question = self._plain_request(record, sample), record.question or ""
            if self.briefing:
                return to_response(await briefed_chat(self.model, request, self.briefing, question))
            return to_response(await self.model.chat(request))
        except CallFailed as failure:
            return Response(text="", failure=str(failure))

    async def __call__(self, record: Record) -> None:
        if record.responses:  # the name was of the run that wrote them
            record.unset("run")
        record.responses = await gather(self.sample(record, n) for n in range(self.samples))
        self.stamp(record)


def to_response(completion: Completion) -> Response:
    tokens = Tokens(prompt=completion.prompt_tokens, completion=completion.completion_tokens)
    response = Response(text=completion.text, tokens=tokens)
    if completion.finish == "length":
        response.cut_off = True
    return response
