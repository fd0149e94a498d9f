import asyncio
import subprocess
import sys

import pandas
import pytest

import dre
from tests.support import CREWS


def test_check_takes_a_frame_inside_a_running_event_loop():
    frame = pandas.DataFrame(CREWS["rows"], columns=CREWS["header"])

    async def notebook_cell():
        return dre.check(frame, "Tern has 9 wins. Answer: 9", gold="7")

    response = asyncio.run(notebook_cell())
    assert (response.status, response.answer, response.correct) == ("dre", ["9"], False)


def test_check_takes_rows():
    assert dre.check([["Crew", "Wins"], ["Tern", 7], ["Heron", 9]], "Tern has 9 wins.").findings


def test_bad_arguments_are_input_errors():
    with pytest.raises(dre.InputError, match="no judge 'cell'"):
        dre.check(CREWS, "text", judge="cell")
    with pytest.raises(dre.InputError, match="text"):
        dre.check(CREWS, None)


def test_the_command_line_starts_without_heavy_imports():
    code = "import sys, dre.cli; dre.cli.build_app(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "numpy", "torch", "asyncio", "jinja2"} & set(loaded)
