"""Records that already carry verdicts, so that tests of scoring need no judge."""

FAULTY = {"kind": "incorrect_citation", "start": 0, "end": 4, "cells": [[0, 1]]}


def response(status="clean", answer="7", *, findings=None, gap=False, **fields):
    """With `gap`, its second segment is `unknown`."""
    text = f"Tern is first. Final Answer: {answer}"
    findings = [FAULTY] * (status == "dre") if findings is None else findings
    segments = [
        {"start": 0, "end": 15, "status": status, "findings": findings},
        {"start": 15, "end": len(text), "status": "unknown" if gap else "clean"},
    ]
    status = "unknown" if gap and status == "clean" else status
    return {"text": text, "status": status, "segments": segments} | fields


def judged(number, *responses, **fields):
    """A question on a table of its own."""
    table = {"header": ["Crew", "Wins"], "rows": [["Tern", "7"], ["Heron", str(100 + number)]]}
    record = {"id": f"q{number}", "question": "Wins of Tern?", "table": table, "gold": ["7"]}
    # One fixed measurement of a judge's errors, so that training it again moves no figure here.
    record |= {"judge": "cells", "prompt_version": "cells-3"}
    return record | {"model": "m", "responses": list(responses)} | fields


def run(flagged, size, **fields):
    """`size` questions, of which the first `flagged` are flagged."""
    return [judged(n, response("dre" if n < flagged else "clean"), **fields) for n in range(size)]
