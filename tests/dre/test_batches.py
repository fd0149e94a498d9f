"""`annotate_batch` in the real `datasets` and on a real Dask cluster."""

import json
import os
import signal
from importlib.util import find_spec

import pytest

import dre
from tests.support import CREWS, missing, record, write_jsonl

# The first batches hold no finding, so their schema cannot show what a finding looks like.
LINES = [record(f"Tern has {7 if n < 8 else 9} wins.", id=f"q{n}", gold=["7"]) for n in range(12)]
LINES.append({"id": "two", "tables": [CREWS, CREWS], "responses": [{"text": "Hello."}]})


@pytest.fixture(scope="module")
def expected():
    return [json.loads(each.to_line()) for each in dre.annotate(LINES)]


@pytest.mark.parametrize("builder", ["text", "json"])
def test_datasets_map(tmp_path, expected, builder):
    if not find_spec("datasets"):
        missing("datasets")
    from datasets import Dataset

    source = str(write_jsonl(tmp_path / "in.jsonl", LINES))
    rows = getattr(Dataset, f"from_{builder}")(source, cache_dir=str(tmp_path))
    mapped = rows.map(dre.annotate_batch, batched=True, batch_size=4)
    assert list(map(json.loads, mapped["record"])) == expected
    assert list(mapped["status"]) == ["clean"] * 8 + ["dre"] * 4 + ["clean"]


def test_a_bag_of_lines_gives_lines(expected):
    assert list(map(json.loads, dre.annotate_batch(map(json.dumps, LINES)))) == expected
    assert dre.annotate_batch({"text": []}) == {"record": [], "status": []}


def test_dask_finishes_although_a_worker_is_killed(tmp_path, expected):
    if not find_spec("distributed"):
        missing("dask[distributed]")
    import dask.bag
    from distributed import Client, LocalCluster

    killed = tmp_path / "killed"

    def die_once(frame):
        if '"q9"' in "".join(frame["text"]) and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return frame

    lines = dask.bag.read_text(write_jsonl(tmp_path / "in.jsonl", LINES), blocksize=2000)
    frame = lines.to_dataframe(meta={"text": "string"})
    frame = frame.map_partitions(die_once, meta={"text": "string"})
    meta = {"record": "string", "status": "string"}
    with (
        LocalCluster(
            host="127.0.0.1",
            n_workers=1,
            threads_per_worker=2,
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            local_directory=str(tmp_path),
        ) as cluster,
        Client(cluster),
    ):
        result = frame.map_partitions(dre.annotate_batch, meta=meta).compute()
    assert (killed.exists(), frame.npartitions > 1) == (True, True)
    assert list(map(json.loads, result["record"])) == expected
