"""Measure how often the check of predicted labels' coding refuses correctly coded input."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

import compare_auc as ca

CLASS_COUNTS = (3, 5, 20)
ROW_COUNTS = (10, 30, 200)
SKILLS = (0.0, 0.3, 0.8)  # the probability that a prediction copies the true label
# The ratio of successive classes' prevalences, and the distribution of the predictions that are not copied.
POPULATIONS = ((1.0, "uniform"), (0.5, "prevalence"), (0.5, "uniform"), (0.5, "adjacent"))


def simulate_labels(
    rng: np.random.Generator, class_count: int, row_count: int, skill: float, ratio: float, errors: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return true and predicted labels, both from 1 to `class_count`."""
    prevalence = ratio ** np.arange(class_count)
    prevalence /= prevalence.sum()
    actual = rng.choice(class_count, row_count, p=prevalence)
    if errors == "adjacent":
        guesses = np.clip(actual + rng.choice([-1, 1], row_count), 0, class_count - 1)
    else:
        guesses = rng.choice(class_count, row_count, p=prevalence if errors == "prevalence" else None)
    return actual + 1, np.where(rng.random(row_count) < skill, actual, guesses) + 1


def is_refused(actual: np.ndarray, predicted: np.ndarray) -> bool:
    """Count only this check: with two true classes, a third predicted label is refused by another rule."""
    try:
        ca.confusion_matrix(actual, predicted)
    except ca.InputError as error:
        return "number the classes differently" in str(error)
    return False


def measure_refusals(rng: np.random.Generator, repetitions: int) -> Iterator[dict[str, Any]]:
    for class_count, row_count, skill, (ratio, errors) in itertools.product(
        CLASS_COUNTS, ROW_COUNTS, SKILLS, POPULATIONS
    ):
        samples = (
            simulate_labels(rng, class_count, row_count, skill, ratio, errors) for _ in range(repetitions)
        )
        yield {
            "check": "coding of predicted labels",
            "setting": f"{class_count} classes, prevalence ratio {ratio}, {row_count} rows,"
            f" skill {skill}, {errors} errors",
            "repetitions": repetitions,
            "refusals": sum(itertools.starmap(is_refused, samples)),
        }
