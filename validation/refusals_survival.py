"""False refusal rates of the survival checks, on correct simulated input."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import compare_auc as ca

# In every setting, censoring is independent of the event time and of the scores.
CENSORING_SETTINGS: dict[str, dict[str, Any]] = {
    "60 rows": {"row_count": 60},
    "500 rows": {},
    "5,000 rows": {"row_count": 5000},
    "heavy censoring": {"censoring_rate": 2.0},
    "rare censoring": {"censoring_rate": 0.02},
    "rare events": {"row_count": 2000, "event_rate": 0.03},
    "tied times": {"time_step": 0.1},
    "competing events": {"competing_rate": 0.5},
    "skewed sampling weights": {"design": "sample_weight"},
    "censoring shared within clusters": {"design": "cluster"},
    "5 segments": {"row_count": 1000, "design": "by"},
}
METRICS = ["auc(time=0.5)", "brier(time=0.5)", "oe_ratio(time=0.5)", "c_index(weighting='uno', time=0.5)"]


def compare_censored(
    rng: np.random.Generator,
    row_count: int = 500,
    event_rate: float = 1.0,
    censoring_rate: float = 0.7,
    competing_rate: float = 1e-9,
    time_step: float = 1e-6,
    design: str | None = None,
) -> None:
    """Compare two models under independent censoring, with `censoring` left out."""
    unit = np.arange(row_count) // (10 if design == "cluster" else 1)
    predictor = (rng.normal(size=row_count)[unit] + rng.normal(size=row_count)) / np.sqrt(2)
    censoring_time = rng.exponential(size=row_count)[unit] / censoring_rate
    event_time = rng.exponential(size=row_count) / (event_rate * np.exp(predictor))
    competing_time = rng.exponential(size=row_count) / competing_rate
    times = np.ceil(np.array([event_time, competing_time, censoring_time]) / time_step) * time_step
    outcome = ca.Survival(times.min(axis=0), (times.argmin(axis=0) + 1) % 3, cause=1, censored=0)
    predictors = {"noisy": predictor + rng.normal(size=row_count), "true": predictor}
    risks = {name: 1 - np.exp(-0.5 * event_rate * np.exp(values)) for name, values in predictors.items()}
    designs: dict[str, Any] = {
        "sample_weight": rng.lognormal(size=row_count),
        "cluster": unit,
        "by": np.arange(row_count) % 5,
    }
    ca.compare(outcome, risks, metric=METRICS, **({design: designs[design]} if design else {}))


def estimate_competing(rng: np.random.Generator, row_count: int, censored_proportion: float) -> None:
    """Estimate C for competing events with the default coding, in which a sample may lack any 0."""
    status = rng.integers(1, 3, row_count) * (rng.random(row_count) >= censored_proportion)
    ca.estimate(ca.Survival(rng.exponential(size=row_count), status, cause=1), rng.normal(size=row_count))


def count_refusals(call: Callable[[], None], option_name: str, repetitions: int) -> int:
    """Count the calls whose error names `option_name`. Any other error propagates."""
    refusals = 0
    for _ in range(repetitions):
        try:
            call()
        except ca.InputError as error:
            if option_name not in error.options:
                raise
            refusals += 1
    return refusals


def measure_refusals(rng: np.random.Generator, repetitions: int) -> Iterator[dict[str, Any]]:
    cases = [
        ("dependent censoring", "censoring", setting, partial(compare_censored, rng, **options))
        for setting, options in CENSORING_SETTINGS.items()
    ]
    for row_count, proportion in ((30, 0.3), (100, 0.1), (1000, 0.01)):
        setting = f"{row_count:,} rows, {proportion:.0%} censored"
        cases.append(
            (
                "no censoring label",
                "censored",
                setting,
                partial(estimate_competing, rng, row_count, proportion),
            )
        )
    for check, option_name, setting, call in cases:
        refusals = count_refusals(call, option_name, repetitions)
        yield {"check": check, "setting": setting, "repetitions": repetitions, "refusals": refusals}
