"""Measure the default intervals of custom functions, KS, F1 and mAP.

    PYTHONPATH=.:benchmarks python validation/defaults_resampled.py [PART ...] [--version LABEL]

The parts are `custom`, `ks_f1` and `map`. Each run replaces the rows of its parts and its `--version` in
results/defaults_resampled.csv. To measure an earlier version, put its checkout first on PYTHONPATH. The
seeds are fixed, so all versions get the same studies.

`too_high` and `too_low` are the one-sided errors, with 2.5% nominal. `power` is the rejection rate at 2.8
true standard deviations from the truth, and `width_ratio` is the median width over that of Wald's interval.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import detection_study
import numpy as np
import pandas as pd
from coverage_study import Z, drawn, power, true_values
from populations import populations
from scipy.stats import rankdata

import compare_auc as ca
from compare_auc.arrays import Array
from compare_auc.inference.contrasts import paired
from compare_auc.inference.estimate_columns import estimate_rows
from compare_auc.inference.estimation import study_of
from compare_auc.inputs.request import Request
from compare_auc.inputs.validate import read_sample
from compare_auc.settings import Settings

type Row = dict[str, Any]

OUTPUT_PATH = Path(__file__).with_name("results") / "defaults_resampled.csv"
RESAMPLE_COUNT = 128
QUANTITIES = ("one model", "one model", "difference")


def summarize_intervals(value: Array, std_error: Array, low: Array, high: Array, truth: float) -> Row:
    defined = np.isfinite(low)
    value, std_error, low, high = (column[defined] for column in (value, std_error, low, high))
    return {
        "draws": len(value),
        "truth": truth,
        "too_high": (low > truth + 1e-12).mean(),
        "too_low": (high < truth - 1e-12).mean(),
        "power": power(low, high, truth, 2.8 * value.std()),
        "width_ratio": np.median((high - low) / (2 * Z * std_error)),
    }


def evaluate_studies(outcome: Any, data: pd.DataFrame, metrics: list[Any], truths: Array) -> Iterator[Row]:
    """Yield a row for each metric and each of `QUANTITIES`. `truths` is metrics x 2 models."""
    settings = Settings(metrics, n_resamples=RESAMPLE_COUNT, rng=0, workers=1)
    analysis = study_of(read_sample(Request(outcome, ["a", "b"], data=data, by="study")), settings)
    for evidence, (first, second) in zip(analysis.evidence, truths, strict=True):
        columns = estimate_rows(analysis, evidence, settings)[1]
        table = np.array([columns[name] for name in ("estimate", "std_error", "conf_low", "conf_high")])
        contrasts = paired(analysis, evidence, np.array([0]), np.array([1]), settings)
        limits = contrasts.interval(settings).limits(0.025)
        difference = contrasts.estimates.value, np.sqrt(contrasts.estimates.variance), *limits
        tables = table[:, 0::2], table[:, 1::2], difference
        for quantity, values, truth in zip(QUANTITIES, tables, (first, second, second - first), strict=True):
            yield {"metric": str(evidence.metric), "quantity": quantity} | summarize_intervals(*values, truth)


def measure_ks_f1() -> Iterator[Row]:
    rng = np.random.default_rng(2)
    for population in populations():
        ks_truth = true_values(drawn(population, 1, 1, 1, rng, fixed=False)[2], metric="ks")
        for n_pos, n_neg in ((20, 200), (50, 50), (50, 500)):
            setting, studies, whole = drawn(population, n_pos, n_neg, 500, rng, fixed=False)
            f_scores = [f"f_score(threshold={x:.3f})" for x in sorted({n_pos / (n_pos + n_neg), 0.5})]
            truths = np.append(ks_truth, true_values(whole, metric=f_scores)).reshape(-1, 2)
            yield from (
                setting | row for row in evaluate_studies("y", studies["data"], ["ks", *f_scores], truths)
            )


def compute_spearman(y_true: Array, y_score: Array) -> float:
    return np.corrcoef(rankdata(y_true), rankdata(y_score))[0, 1]


def compute_brier(y_true: Array, y_score: Array) -> float:
    return np.square(y_true - y_score).mean()


def compute_recall(y_true: Array, y_score: Array) -> float:
    return (y_score[y_true == 1] >= 0.05).mean()


def compute_accuracy(y_true: Array, y_score: Array) -> float:
    return ((y_score >= 0.5) == y_true).mean()


def measure_custom() -> Iterator[Row]:
    """Measure Spearman's r on 1,000 ordinal rows, then three functions on 20 positives in 400 rows."""
    rng = np.random.default_rng(3)
    latent, first_noise, second_noise = rng.standard_normal((3, 200_000))
    scores = {"a": latent + first_noise, "b": latent + 0.9 * (0.97 * first_noise + 0.24 * second_noise)}
    outcomes = [
        ("continuous", "chosen on", latent),
        ("seven grades", "held out", np.digitize(latent, [-1.5, -1, -0.3, 0.3, 1, 2])),
        ("96% zeros", "chosen on", np.maximum(latent - 1.75, 0)),
    ]
    for name, half, values in outcomes:
        truths = np.array([[compute_spearman(values, column) for column in scores.values()]])
        data = pd.DataFrame({"y": values, **scores}).sample(20_000, replace=True, random_state=rng)
        data = data.assign(study=np.arange(len(data)) // 1000)
        rows = evaluate_studies(ca.Ordinal("y"), data, [ca.metrics.custom(compute_spearman)], truths)
        yield from ({"population": name, "half": half} | row for row in rows)
    metrics = [ca.metrics.custom(function) for function in (compute_brier, compute_recall, compute_accuracy)]
    built_in = ["brier", "sensitivity(threshold=0.05)", "accuracy(threshold=0.5)"]
    for population in populations():
        if any(word in population.name for word in ("demo", "lost", "broken")):
            setting, studies, whole = drawn(population, 20, 380, 200, rng, fixed=False)
            truths = true_values(whole, metric=built_in).reshape(-1, 2)
            yield from (setting | row for row in evaluate_studies("y", studies["data"], metrics, truths))


def measure_map() -> Iterator[Row]:
    settings = Settings(workers=1)
    for half, class_count, image_count in (("chosen on", 80, 100), ("held out", 40, 50)):
        table = detection_study._coverage_in(class_count, image_count, 1, 1.5, 2.5, 500, settings)
        for row in table.itertuples():
            yield {
                "population": f"{class_count} classes in {image_count} images, {row.quantity}",
                "half": half,
                "metric": "map",
                "quantity": "difference" if " - " in row.quantity else "one model",
                **{name: getattr(row, name) for name in ("draws", "truth", "too_high", "too_low")},
                "width_ratio": row.width / (2 * Z * row.mean_se),
            }


PARTS = {"custom": measure_custom, "ks_f1": measure_ks_f1, "map": measure_map}


@np.errstate(divide="ignore", invalid="ignore")
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--version", default="current")
    arguments = parser.parse_args()
    for part in arguments.parts:
        table = pd.DataFrame({"version": arguments.version, "part": part} | row for row in PARTS[part]())
        if OUTPUT_PATH.exists():
            stored = pd.read_csv(OUTPUT_PATH)
            table = pd.concat(
                [stored[(stored["version"] != arguments.version) | (stored["part"] != part)], table]
            )
        table.round(4).to_csv(OUTPUT_PATH, index=False)


if __name__ == "__main__":
    main()
