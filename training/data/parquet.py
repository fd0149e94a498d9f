"""The sets as Parquet: TRL's prompt and completion for SFT, and verl's columns for the rest."""

import json
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from critic.model.prompt import Mode
from dre.errors import InputError
from dre.judges import Case
from dre.records import Turn
from dre.tables import Table
from training.data.examples import Example

Row = dict[str, Any]
DATA_SOURCE = "dre_critic"

_TEXT = pyarrow.string()
_MESSAGES = pyarrow.list_(pyarrow.struct([("role", _TEXT), ("content", _TEXT)]))
_INFO = pyarrow.struct(
    [("index", pyarrow.int64())]
    + [(name, _TEXT) for name in ("mode", "origin", "table", "source", "judge_input")]
)
_SFT = pyarrow.schema([("prompt", _MESSAGES), ("completion", _MESSAGES), ("extra_info", _INFO)])
_VERL = pyarrow.schema(
    [
        ("data_source", _TEXT),
        ("prompt", _MESSAGES),
        ("ability", _TEXT),
        ("reward_model", pyarrow.struct([("style", _TEXT), ("ground_truth", _TEXT)])),
        ("extra_info", _INFO),
    ]
)


def to_parquet(name: str, examples: list[Example], mode: Mode) -> bytes:
    rows = [
        {
            "data_source": DATA_SOURCE,
            "prompt": example.messages(mode),
            "completion": [{"role": "assistant", "content": example.reply(mode)}],
            "ability": "table_critic",
            "reward_model": {"style": "rule", "ground_truth": example.judgment},
            "extra_info": {
                "index": index,
                "mode": mode,
                "origin": example.origin,
                "table": example.table,
                "source": example.source,
                "judge_input": _judge_input(example) if name not in ("sft", "grpo") else "",
            },
        }
        for index, example in enumerate(examples)
    ]
    table = pyarrow.Table.from_pylist(rows, _SFT if name == "sft" else _VERL)
    buffer = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(table, buffer, compression="zstd")
    return bytes(buffer.getvalue())


def read_rows(folder: Path, name: str) -> list[Row]:
    path = folder / f"{name}.parquet"
    try:
        return list(pyarrow.parquet.read_table(path).to_pylist())
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"{path}: cannot be read ({error}). Run `dre train data` again") from None


def read_held_out(folder: Path, name: str) -> list[Example]:
    """A set that is not trained on, as a judge takes it."""
    examples = []
    for row in read_rows(folder, name):
        info = row["extra_info"]
        table, question, context, before, segment, last, *more = json.loads(info["judge_input"])
        earlier_tables, history = more or ([], [])
        tables = [Table.model_validate(each) for each in (*earlier_tables, table)]
        turns = [Turn(role=role, text=text) for role, text in history]
        case = Case.from_tables(tables, question, context, history=turns)
        judgment = row["reward_model"]["ground_truth"]
        origin = info["origin"], info["table"], info["source"]
        examples.append(Example(case, before, segment, last, judgment, "", *origin))
    return examples


def _judge_input(example: Example) -> str:
    case = example.case
    *earlier, table = (each.model_dump(include={"title", "header", "rows"}) for each in case.tables)
    place = example.before, example.segment, example.last
    history = [[turn.role, turn.text] for turn in case.history]
    return json.dumps([table, case.question, case.context, *place, earlier, history])
