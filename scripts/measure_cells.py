"""Measure the cells judge on labelled records, with intervals clustered by table.

Usage: python scripts/measure_cells.py LABELLED

A third of the tables are held out: read no response on them while you change the judge.
"""

import hashlib
import json
import sys
from collections import defaultdict
from dataclasses import asdict

import dre
from dre.evaluation.intervals import Proportion
from dre.report.score_tables import percent


def is_held_out(table: dre.Table) -> bool:
    digest = hashlib.sha256(json.dumps([table.header, table.rows]).encode()).hexdigest()
    return int(digest, 16) % 3 == 0


def main(path: str) -> None:
    flagged: dict[tuple[str, bool], Proportion] = defaultdict(Proportion)
    for record in dre.read_records(path):
        part = "held out" if is_held_out(record.table) else "tuned on"
        for response in record.responses:
            is_faulty = response.to_dict()["label"]["dre"]
            checked = dre.check(
                record.table, response.text, record.question or "", context=record.context or ""
            )
            for name in (part, "all"):
                flagged[name, is_faulty].add(record.table.digest(), checked.status == "dre")
    for name in ("all", "tuned on", "held out"):
        caught, alarms = (percent(asdict(flagged[name, each].estimate())) for each in (True, False))
        print(f"{name:<9} faulty caught {caught}   clean flagged {alarms}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
