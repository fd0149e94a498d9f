"""Measure a judge's errors by generator, and check the corrected DRE rates against labels.

Usage: python -m scripts.quality.rates FILE… [--write] [--studies N]

The files hold labelled responses, each group a random sample, with the verdicts of a judge that
was not fitted to them. `--write` stores the measurements in `dre/evaluation/judge_errors.json`.
The checks are printed as Markdown. `--studies` also tries `--correct-with`, with the labels as
the strong judge.
"""

import argparse
import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.special import betaln

import dre.evaluation
from dre.evaluation.correction import stratified
from dre.evaluation.groups import Group
from dre.evaluation.intervals import Estimate, independent_difference
from dre.evaluation.judge_errors import MEASUREMENTS, JudgeErrors, Spread, evidence_in
from dre.evaluation.observations import GroupKey, Observation, observe
from dre.evaluation.outcomes import Counted, flagged, proportion
from dre.evaluation.stratified_sample import draw_sample
from dre.records.files import read_records
from dre.report.score_tables import markdown_table
from dre.report.wording import percent

MIN_RESPONSES = 20  # of one generator on one dataset
UNCHECKED = 4  # responses count as evidence, for each with something checked
SAMPLES = (50, 100, 200)
_MIN_POPULATION = 300  # responses, for a study of sampling

_MEANS, _CONCENTRATIONS = np.meshgrid(np.linspace(0.0025, 0.9975, 200), np.geomspace(2, 500, 40))

Counts = dict[str, tuple[int, int]]  # for each rate, the hits and their denominator


def read_groups(paths: Iterable[Path]) -> list[Group]:
    found: dict[GroupKey, list[Observation]] = {}
    for record in (record for path in paths for record in read_records(path)):
        for response, each in zip(record.responses, observe(record, (), None), strict=True):
            each.label = ((response.model_extra or {}).get("label") or {}).get("dre")
            if each.label is not None and each.state == "judged":
                key = GroupKey.of(record)._replace(table_format=None, prompt_style=None)
                found.setdefault(key, []).append(each)
    groups = [Group(key, each) for key, each in found.items() if len(each) >= MIN_RESPONSES]
    if len({(group.key.judge, group.key.prompt_version) for group in groups}) != 1:
        raise SystemExit("the files must hold labels, and the verdicts of one version of one judge")
    return sorted(groups, key=lambda group: -len(group.observations))


def count(group: Group) -> Counts:
    checked = evidence_in(group.observations, UNCHECKED)
    faulty = [each.is_flagged for each in checked if each.label]
    clean = [each.is_flagged for each in checked if not each.label]
    return {
        "recall": (sum(faulty), len(faulty)),
        "false_positive_rate": (sum(clean), len(clean)),
        "dre_rate": (len(faulty), len(checked)),
    }


def fit(groups: Sequence[Group]) -> JudgeErrors:
    counts = [count(group) for group in groups]
    spreads = {name: spread([each[name] for each in counts]) for name in counts[0]}
    return JudgeErrors(**spreads, unchecked=UNCHECKED)


def spread(counts: Sequence[tuple[int, int]]) -> Spread:
    """The predictive mean and deviation of a new generator's rate, in a beta-binomial model.

    The posterior of the beta's mean and concentration is computed on a grid. Its prior is flat in
    the mean and in the concentration's logarithm.
    """
    a, b = _MEANS * _CONCENTRATIONS, (1 - _MEANS) * _CONCENTRATIONS
    log_posterior = sum(betaln(a + hits, b + total - hits) for hits, total in counts)
    log_posterior -= len(counts) * betaln(a, b)
    weights = np.exp(log_posterior - log_posterior.max())
    mean = np.average(_MEANS, weights=weights)
    variances = _MEANS * (1 - _MEANS) / (_CONCENTRATIONS + 1) + (_MEANS - mean) ** 2
    deviation = np.sqrt(np.average(variances, weights=weights))
    return Spread(round(float(mean), 4), round(float(deviation), 4))


def write(groups: Sequence[Group], path: Path) -> None:
    measured = json.loads(path.read_bytes()) if path.exists() else {}
    key, errors = groups[0].key, fit(groups)
    measured.setdefault(key.judge, {})[key.prompt_version] = {
        "expected": {name: getattr(errors, name)._asdict() for name in count(groups[0])},
        "unchecked": UNCHECKED,
        "generators": {
            _name(group): {name: f"{hits}/{total}" for name, (hits, total) in count(group).items()}
            for group in groups
        },
    }
    path.write_text(json.dumps(measured, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def leave_one_out(groups: Sequence[Group]) -> list[Estimate]:
    """Each group's corrected rate, from the measurements on all other models."""
    models = {group.key.model for group in groups}
    errors = {model: fit([g for g in groups if g.key.model != model]) for model in models}
    return [errors[group.key.model].correct(group.observations) for group in groups]


def labelled_rate(observations: Sequence[Observation]) -> float:
    return fmean(bool(each.label) for each in observations)


def holds(estimate: Estimate, value: float) -> bool:
    return (estimate.low or 0) <= value <= (estimate.high or 0)


def width(estimate: Estimate) -> float:
    return (estimate.high or 0) - (estimate.low or 0)


def report_unlabelled(groups: Sequence[Group]) -> None:
    truths = [labelled_rate(group.observations) for group in groups]
    shares = [proportion(group.observations, flagged).estimate() for group in groups]
    corrected = leave_one_out(groups)
    rows = [
        [_name(g), str(len(g.observations)), f"{100 * truth:.1f}", *map(_percent, estimates)]
        for g, truth, *estimates in zip(groups, truths, shares, corrected, strict=True)
    ]
    print(markdown_table([["Generator", "n", "Labelled", "Flagged", "DRE rate"], *rows]))
    print(f"{sum(len(group.observations) for group in groups):,} responses: {fit(groups)}\n")
    for name, estimates in (("Flagged", shares), ("DRE rate", corrected)):
        pairs = list(zip(estimates, truths, strict=True))
        changes = [
            (independent_difference(a, b), y - x) for (a, x), (b, y) in combinations(pairs, 2)
        ]
        print(
            f"- {name}: holds the labelled rate for {sum(holds(*pair) for pair in pairs)} of "
            f"{len(pairs)}, mean width {100 * fmean(map(width, estimates)):.1f}, mean error "
            f"{100 * fmean(abs((each.value or 0) - truth) for each, truth in pairs):.1f}. Of "
            f"{len(changes)} differences it holds {sum(holds(*each) for each in changes)}; "
            f"{sum(bool(each.sign) for each, _ in changes)} leave out zero, "
            f"{sum(each.sign * truth < 0 for each, truth in changes)} on the wrong side."
        )


def study(
    population: Sequence[Observation], size: int, rng: random.Random, *, use_judge: bool
) -> Estimate:
    """One run of `--correct-with` on a bootstrap of the tables, or a plain sample's rate."""
    tables: dict[str, list[Observation]] = {}
    for each in population:
        tables.setdefault(each.table, []).append(each)
    drawn = rng.choices(list(tables.values()), k=len(tables))
    run = [replace(x, question=(str(at), 0)) for at, table in enumerate(drawn) for x in table]
    if not use_judge:
        sample = rng.sample(run, min(size, len(run)))
        return proportion(sample, lambda each: Counted(bool(each.label))).estimate()
    draw_sample(run, size)
    for each in run:
        each.label = each.label if each.is_sampled else None
    return stratified(run)


def report_sampling(groups: Sequence[Group], studies: int) -> None:
    populations = [g.observations for g in groups if len(g.observations) >= _MIN_POPULATION]
    rng, rows = random.Random(0), []
    for size in SAMPLES:
        runs = [
            (study(each, size, rng, use_judge=True), study(each, size, rng, use_judge=False), each)
            for each in populations
            for _ in range(studies)
        ]
        held = fmean(holds(estimate, labelled_rate(each)) for estimate, _, each in runs)
        ours, plain = (fmean(width(run[0]) for run in runs), fmean(width(run[1]) for run in runs))
        # A width falls with the square root of the sample.
        figures = f"{100 * held:.1f}", f"{100 * ours:.1f}", f"{100 * plain:.1f}"
        rows.append([str(size), *figures, f"{size * (plain / ours) ** 2:.0f}"])
    header = ["Sample", "Held, %", "Width", "Width without cells", "Sample for the same width"]
    print(f"\n{studies} studies on each of {len(populations)} generators:\n")
    print(markdown_table([header, *rows]))


def _name(group: Group) -> str:
    return f"{group.key.model} on {group.key.dataset}"


def _percent(estimate: Estimate) -> str:
    return percent(asdict(estimate))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--studies", type=int, default=0)
    arguments = parser.parse_args()
    groups = read_groups(arguments.files)
    if arguments.write:
        write(groups, Path(dre.evaluation.__file__).with_name(MEASUREMENTS))
    report_unlabelled(groups)
    if arguments.studies:
        report_sampling(groups, arguments.studies)


if __name__ == "__main__":
    main()
