"""TableBench (Wu et al., 2024)."""

from collections.abc import Iterator
from pathlib import Path

from dre.benchmarks.benchmark import Benchmark, Fields
from dre.records.files import read_lines

_WITH_EXACT_ANSWERS = ("FactChecking", "NumericalReasoning")


def _read(file: Path, split: str | None) -> Iterator[Fields]:
    for line in read_lines(file):
        example = line.parse()
        if example["qtype"] == "Visualization":  # its metric runs the model's code
            continue
        if split == "exact" and example["qtype"] not in _WITH_EXACT_ANSWERS:
            continue
        kept = {key: example[key] for key in ("id", "question", "table", "qtype", "qsubtype")}
        # The official files of predictions hold a model's response too.
        if "prediction" in example:
            kept |= {"model": example["model_name"], "responses": [example["prediction"]]}
        yield kept | {"gold": [example["answer"]]}


BENCHMARK = Benchmark(
    splits={"test": "TableBench.jsonl", "exact": "TableBench.jsonl"},
    url="https://huggingface.co/datasets/Multilingual-Multimodal-NLP/TableBench/resolve/main/{file}",
    read=_read,
)
