"""Turn a judge's string into a judge."""

from importlib.metadata import entry_points
from typing import cast

from dre.errors import InputError
from dre.judges.annotator import Annotator, WholeAnnotator
from dre.judges.cells import CellsJudge
from dre.judges.protocol import Judge
from dre.llm import Session
from dre.llm.strings import FORMS, PROVIDERS


def load_judge(string: str, session: Session) -> Judge:
    if string == "cells":
        return CellsJudge()
    prefix, _, rest = string.partition(":")
    if prefix in PROVIDERS:
        return Annotator(string, session.model(string))
    if prefix == "whole":
        return WholeAnnotator(string, session.model(rest))
    plugins = entry_points(group="dre.judges")
    if prefix in plugins.names:
        return cast(Judge, plugins[prefix].load()(rest, session))
    known = "".join(f"{name}:…, " for name in sorted({"whole", *plugins.names}))
    raise InputError(f"there is no judge {prefix!r}; write cells, {known}or a model: {FORMS}")
