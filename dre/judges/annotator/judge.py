from dre.judges.annotator import prompt
from dre.judges.annotator.reply import read_reply
from dre.judges.asking import ask
from dre.judges.protocol import Case, Verdict
from dre.llm import Completion, Model


class Annotator:
    version = prompt.VERSION

    def __init__(self, name: str, model: Model) -> None:
        self.name, self._model = name, model

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        def read(completion: Completion) -> Verdict:
            findings, analysis = read_reply(completion.text, case.table, before, segment)
            return Verdict("dre" if findings else "clean", findings, reason=analysis)

        return await ask(self._model, prompt.build_request(case, before, segment, last), read)
