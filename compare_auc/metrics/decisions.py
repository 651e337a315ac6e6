"""Net benefit, which weighs the positives that a threshold finds against its false alarms."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, check_number
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.base import HasHorizon, Metric, prevalence, typical_weights
from compare_auc.metrics.losses import check_probabilities
from compare_auc.metrics.ratio import Ratio
from compare_auc.metrics.scored import Scored


def odds(threshold: Any) -> Any:
    return threshold / (1 - threshold)


def unseen_benefit(sample: Sample, threshold: Any) -> Any:
    """From the loss of treating one more negative to the gain of treating one more positive."""
    negative, positive = typical_weights(sample)
    return (positive + negative * odds(threshold)) / sample.class_weights.sum()


def benefit_position(value: Any, threshold: Any) -> Any:
    """Where a net benefit lies, from 0 for treating only negatives to 1 for treating only positives."""
    return (value + odds(threshold)) / (1 + odds(threshold))


@dataclass(frozen=True)
class NetBenefit(HasHorizon, Ratio):
    r"""The benefit of treating the rows whose probability reaches a threshold, in true positives a row.

    Parameters
    ----------
    threshold : float
        The risk at which treatment becomes worthwhile. It sets both the cut-off and the cost of a false
        positive, so the scores must be probabilities.
    time : float, optional
        For a survival outcome, the horizon. The treated rows' risk by then is their own Kaplan-Meier
        estimate.

    Notes
    -----
    It is :math:`TP / n - (FP / n) \, t / (1 - t)`. The baseline is the better of treating all and treating
    none. ``decision_curve`` gives the paired difference from either.

    References
    ----------
    Vickers and Elkin (2006), Medical Decision Making 26, 565-574.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.net_benefit(threshold=0.2))
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.417
    """

    name = "net_benefit"
    uses_prevalence = uses_observed_risk = True
    threshold: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold is None:
            raise OptionError("net_benefit needs a threshold, as in net_benefit(threshold=0.2).")
        if check_number("net_benefit's threshold", self.threshold, 0, 1, closed=True) == 1:
            raise OptionError("net_benefit's threshold must be below 1, where its odds are infinite; got 1.")

    @property
    def bounds(self) -> tuple[float, float]:
        return -np.inf, 1.0

    @property
    def natural_range(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def check(self, sample: Sample) -> Metric:
        check_probabilities(sample, self.name)
        return self

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        gains = np.where(scored.sample.positive, 1, -odds(self.threshold))
        return gains * scored.score.called(self.threshold), np.ones(len(gains))

    def baseline(self, scored: Scored) -> float:
        share = prevalence(scored.sample)
        return max(share - (1 - share) * odds(self.threshold), 0)

    def unseen_step(self, scored: Scored, value: float) -> float:
        return unseen_benefit(scored.sample, self.threshold)

    def position(self, scored: Scored, value: float) -> float:
        return benefit_position(value, self.threshold)
