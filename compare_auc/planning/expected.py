"""What a planned study of one model, or of two separate groups, is expected to give."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from compare_auc.arrays import Array
from compare_auc.inference.contrasts import welch_difference
from compare_auc.inference.evidence import Estimates
from compare_auc.metrics.base import Metric
from compare_auc.planning.equation import ScoreForecast
from compare_auc.planning.plans import Aim, Plans

# Takes a model's true value, and returns the estimate that one group is expected to give of it.
type Expectation = Callable[[Array], Estimates]

NUDGE = 1e-3  # in standard errors, for numerical derivatives


def drift(variance: Array, nudged: Array) -> Array:
    """The change in a variance for each standard error of its estimate, as a share of it.

    For a mean this is the skewness. Near an AUC of 1 it is large: a study that overrates a model also
    finds less variance.
    """
    return np.nan_to_num(np.log(nudged / variance) / NUDGE, posinf=0, neginf=0)


def _with_drift(expect: Expectation, value: Array) -> Estimates:
    expected = expect(value)
    nudged = expect(value + NUDGE * np.sqrt(expected.variance))
    return replace(expected, skewness=drift(expected.variance, nudged.variance))


def unpaired_forecast(expect: Expectation, metric: Metric, plans: Plans, aim: Aim) -> ScoreForecast:
    model = _with_drift(expect, plans.auc + plans.delta)
    if aim.design == "one-sample":
        return ScoreForecast(model, metric, plans.delta, single=True)
    reference, rows = _with_drift(expect, plans.auc), np.array([plans.n, plans.n]) / 2
    difference = welch_difference(
        reference, model, rows, reference.variance + model.variance, dependent=False
    )
    return ScoreForecast(difference, metric, plans.delta, single=False)
