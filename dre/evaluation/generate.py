"""Sample responses to each question."""

from dataclasses import dataclass, field

from dre.errors import InputError
from dre.evaluation import prompts
from dre.llm import CallFailed, Completion, Model, Request, Sampling
from dre.records import Record, Response
from dre.stages.tasks import gather
from dre.tables import TableFormat


@dataclass(frozen=True)
class Generate:
    """The stage behind `dre generate`. The new responses take the place of any in the record."""

    model: Model
    samples: int = 1
    table_format: TableFormat = "json"
    prompt: prompts.PromptStyle = "plain"
    sampling: Sampling = field(default_factory=Sampling)
    label: str | None = None  # the model's name in the records

    is_cpu_bound = False

    @property
    def settings(self) -> dict[str, object]:
        return {
            "model": [self.model.identity, self.label, self.sampling.given()],
            "samples": self.samples,
            "prompt": [self.table_format, self.prompt, prompts.VERSION],
        }

    def request(self, record: Record, sample: int) -> Request:
        if not record.question:
            raise InputError("field 'question': it is missing, so there is nothing to ask")
        messages = prompts.build_prompt(record, self.table_format, self.prompt)
        return Request(messages, self.sampling, sample=sample)

    def stamp(self, record: Record) -> None:
        """Say in the record how its responses were made, and drop what was said of the old ones."""
        record.model = self.label or self.model.string.name
        record.table_format, record.prompt_style = self.table_format, self.prompt
        for stale in ("judge", "prompt_version", "vote", "method"):
            setattr(record, stale, None)
            record.model_fields_set.discard(stale)

    async def sample(self, record: Record, sample: int) -> Response:
        try:
            return to_response(await self.model.chat(self.request(record, sample)))
        except CallFailed as failure:
            return Response(text="", failure=str(failure))

    async def __call__(self, record: Record) -> None:
        record.responses = await gather(self.sample(record, n) for n in range(self.samples))
        self.stamp(record)


def to_response(completion: Completion) -> Response:
    tokens = {"prompt": completion.prompt_tokens, "completion": completion.completion_tokens}
    response = Response.model_validate({"text": completion.text, "tokens": tokens})
    if completion.finish == "length":
        response.cut_off = True
    return response
