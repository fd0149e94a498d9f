"""Train the `cells` judge, and write its weights into the package.

Usage: python -m scripts.judge.train CORPUS... [--work FOLDER] [--share 0.5]

Each CORPUS is a folder of gzipped records, labelled or not. `data/` is always used. The linkers
are kept in the work folder, and used again while they are there. `--share` trains the verifier
on a part of the tables and writes no weights, for a learning curve.
"""

import argparse
import gc
import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dre.grounding import links
from dre.grounding.grounder import Grounder
from dre.grounding.links import Linker
from dre.judges.cells import scoring
from dre.judges.cells.coverage import is_value
from dre.judges.cells.judge import CHECKS
from dre.judges.cells.reading import Prompt, Reading, read
from dre.records.segments import split
from scripts.judge import calibration, linker, verifier
from scripts.judge.corpus import Item, read_corpus
from scripts.judge.planting import plant
from scripts.judge.templates import plain_items
from scripts.judge.verifier import Example

# Texts are taken from a source of 1,000, and more, but not in step, from a larger one. The second
# number is for tuning, where real texts are mixed in so that they are not forgotten.
_PER_THOUSAND, _REPLAYED = 1100, 600
_EPOCHS, _TUNING_EPOCHS = 4, 2
_WRITTEN = ("business", "voices", "plain")
_REPEATS = 2  # of each written answer in an epoch of tuning

Weights = dict[str, np.ndarray]


def train_linkers(items: Sequence[Item], work: Path) -> list[Weights]:
    """Two that each saw half of the written answers, and one that saw all.

    The verifier must learn from links as good as they are on new text, so each written answer is
    grounded by the linker that never saw it.
    """
    paths = [work / f"linker-{name}.npz" for name in ("0", "1", "all")]
    if not all(path.exists() for path in paths):
        written = [item for item in items if item.set in _WRITTEN and not item.is_faulty]
        start = pretrain(_sample(items), written, work)
        vocabulary, rng = start["vocabulary"].tolist(), random.Random(0)
        real = linker.examples_of(linker.read(_sample(items, _REPLAYED)), vocabulary)
        halves = [_written_examples(written, half, vocabulary) for half in (1, 0)]
        for path, own in zip(paths, [*halves, halves[0] + halves[1]], strict=True):
            if not path.exists():
                mixed = own + rng.sample(real, min(len(real), int(0.7 * len(own))))
                np.savez_compressed(path, **linker.train(mixed, vocabulary, _TUNING_EPOCHS, start))
    return [dict(np.load(path)) for path in paths]


def pretrain(unlabelled: Sequence[Item], written: Sequence[Item], work: Path) -> Weights:
    """On real text alone. The written answers only add their words to the vocabulary."""
    if not (path := work / "linker-base.npz").exists():
        texts = list(linker.read(unlabelled))
        vocabulary = linker.choose_vocabulary([*texts, *linker.read(written)])
        examples = linker.examples_of(texts, vocabulary)
        del texts
        np.savez_compressed(path, **linker.train(examples, vocabulary, _EPOCHS))
    return dict(np.load(path))


def _written_examples(
    items: Sequence[Item], half: int, vocabulary: list[str]
) -> list[linker.Example]:
    own = [item for item in items if item.half == half]
    plain = linker.examples_of(linker.read(i for i in own if i.set == "plain"), vocabulary)
    answers = linker.examples_of(linker.read(i for i in own if i.set != "plain"), vocabulary)
    return answers * _REPEATS + plain


def _sample(items: Sequence[Item], per_thousand: int = _PER_THOUSAND) -> list[Item]:
    sources, rng = defaultdict(list), random.Random(0)
    for item in items:
        if item.set == "unlabelled":
            sources[item.source].append(item)
    chosen = [item for item in items if item.set == "summaries"]
    for texts in sources.values():
        count = min(len(texts), int(per_thousand * (len(texts) / 1000) ** 0.6))
        chosen += [texts[at] for at in sorted(rng.sample(range(len(texts)), count))]
    return chosen


def plain_statements(items: Sequence[Item]) -> list[Item]:
    tables = {i.table: i for i in items if i.set in ("business", "voices") and i.language == "en"}
    rng = random.Random(0)
    return [plain for item in tables.values() for plain in plain_items(item, rng)]


def ground(
    items: Sequence[Item], linkers: Sequence[Linker]
) -> Iterator[tuple[Item, list[Reading]]]:
    """Each labelled text, and after a clean real one, its twins with planted errors."""
    rng, grounder = random.Random(0), None
    for item in items:
        if grounder is None or grounder.index.tables[-1] is not item.case.table:
            grounder = Grounder(item.case.tables, item.case.context, linkers[item.half])
        readings = _read(item, grounder)
        yield item, readings
        for twin in (
            plant(item, readings[0], rng)
            if readings and not item.is_faulty and item.set == "real"
            else ()
        ):
            yield twin, _read(twin, grounder)


def _read(item: Item, grounder: Grounder) -> list[Reading]:
    pieces, prompt = split(item.text), Prompt(item.case)
    return [
        read(grounder, prompt, "".join(pieces[:at]), piece, at + 1 == len(pieces))
        for at, piece in enumerate(pieces)
    ]


def train_verifier(items: Sequence[Item], linkers: Sequence[Linker], work: Path) -> Weights:
    examples, values = [], {}
    for item, readings in ground(items, linkers):
        values[id(item)] = max((sum(map(is_value, each.links)) for each in readings), default=0)
        for reading in readings:
            passage = reading.passage
            segment = len(passage.text) + passage.shift
            examples += [
                Example(item, segment, name, each.features, each.finding(passage), each.score)
                for name, check in CHECKS.items()
                for each in check(reading)
            ]
    weights: Weights = {}
    for name in scoring.LEARNED:
        model = verifier.fit_out_of_fold([e for e in examples if e.check == name and e.features])
        weights |= {f"{name}.{part}": array for part, array in verifier.export(model).items()}
    weights["calibration"] = calibration.calibrate(examples)
    weights["segments"] = calibration.fit_segments(items, examples, values)
    weights["threshold"] = np.array(calibration.choose_threshold(items, examples))
    _report(items, examples, float(weights["threshold"]), work)
    return weights


def _report(
    items: Sequence[Item], examples: Sequence[Example], threshold: float, work: Path
) -> None:
    """Print the out-of-fold figures, with and without each check, and keep the real scores."""
    print(f"threshold {threshold}")
    for left_out in (None, *CHECKS):
        kept = [e for e in examples if e.check != left_out]
        hits = [e for e in kept if e.item.set == "real" or e.item.spans_at(e.finding)]
        figures = []
        for name in calibration.FALSE_POSITIVES:
            faulty, clean = (
                [i for i in items if i.set == name and i.is_faulty is side]
                for side in (True, False)
            )
            recall = (calibration.strongest(faulty, hits) >= threshold).mean()
            false_positives = (calibration.strongest(clean, kept) >= threshold).mean()
            figures.append(f"{name} {recall:.3f} at {false_positives:.3f}")
        print(f"without {left_out}:" if left_out else "all checks:", "; ".join(figures))
    real = [item for item in items if item.set == "real"]
    scores = dict(
        zip(
            (item.key for item in real), calibration.strongest(real, examples).tolist(), strict=True
        )
    )
    (work / "out-of-fold.json").write_text(json.dumps(scores))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, default=Path("results/judge"))
    parser.add_argument("--share", type=float, default=1)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    gc.set_threshold(1_000_000, 50, 100)  # millions of small objects are made, few in cycles
    items = [item for item in read_corpus(arguments.corpus) if not item.is_test]
    items += plain_statements(items)
    *halves, whole = train_linkers(items, arguments.work)
    labelled = [
        i for i in items if i.is_faulty is not None and i.table // 50 % 100 < 100 * arguments.share
    ]
    weights = train_verifier(labelled, [Linker(half) for half in halves], arguments.work)
    if arguments.share == 1:
        np.savez_compressed(links.WEIGHTS, **whole)
        np.savez_compressed(scoring.WEIGHTS, **weights)


if __name__ == "__main__":
    main()
