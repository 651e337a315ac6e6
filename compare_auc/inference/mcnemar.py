"""McNemar's exact test of two paired shares, and the melded interval that agrees with it.

Of n rows, the model alone is right on `gains` and the reference alone on `losses`. The difference between
the shares is T (2 B - 1), where T is the chance that a row is one of these, and B is the chance that such a
row is a gain. Fay and Lumbard (2021) put in place of T and B the beta variables whose quantiles are their
Clopper-Pearson limits. At a difference of 0, T drops out, and the sign test of B = 1/2 is left.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, option
from compare_auc.inference.intervals import SMALLEST_P, Test
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.scored import Scored

_DEVIATES = np.linspace(-8, 8, 257)  # means are taken by the trapezoid rule on the normal scale
_WEIGHTS = special.softmax(-(_DEVIATES**2) / 2)
_HALVINGS = 52  # the bits of a double


class _Beta(NamedTuple):
    """Beta variables, as a column. One with a = 0 is always 0, and one with b = 0 is always 1."""

    a: Array
    b: Array

    @property
    def mean(self) -> Array:
        return self.a / (self.a + self.b)

    @property
    def deviation(self) -> Array:
        return np.sqrt(self.mean * (1 - self.mean) / (self.a + self.b + 1))

    def _proper(self, function: Any, x: Array, otherwise: Array) -> Array:
        values = function(np.maximum(self.a, 1), np.maximum(self.b, 1), x)
        return np.where(self.a * self.b > 0, values, otherwise)

    def cdf(self, x: Array) -> Array:
        return self._proper(special.betainc, np.clip(x, 0, 1), x >= self.mean)

    def nodes(self) -> Array:
        return self._proper(special.betaincinv, special.ndtr(_DEVIATES), self.mean)


class _LowerSide:
    """The test against a greater difference, for values of the difference that all have one sign."""

    def __init__(self, gains: Array, losses: Array, rows: Array, positive: Array) -> None:
        gains, losses, rows, self.positive = (x[:, None] for x in (gains, losses, rows, positive))
        discordant = gains + losses
        self.gain = _Beta(gains, losses + 1)
        self.discord = _Beta(discordant + ~self.positive, rows - discordant + self.positive)
        self.leads, self.shares = 2 * self.gain.nodes() - 1, self.discord.nodes()

    @np.errstate(divide="ignore", invalid="ignore")
    def p_value(self, null: Array) -> Array:
        """The chance that T (2 B - 1) <= null. The mean is taken over the variable that moves it less."""
        null = null[:, None]
        over_discord = self.gain.cdf((1 + np.where(null == 0, 0, null / self.shares)) / 2)
        below = self.discord.cdf(null / self.leads)
        over_gain = np.where(
            self.positive, np.where(self.leads > 0, below, 1), np.where(self.leads < 0, 1 - below, 0)
        )
        moved = np.abs(null) * self.discord.deviation
        steadier = moved <= 2 * self.gain.deviation * self.discord.mean**2
        return np.minimum(np.where(steadier, over_discord, over_gain) @ _WEIGHTS, 1)


def _sign_test(gains: Array, losses: Array) -> Array:
    """The chance of this many gains or more, if gains and losses are equally likely."""
    return _Beta(gains, losses + 1).cdf(np.full(len(gains), 0.5))


def _p_greater(gains: Array, losses: Array, rows: Array, null: Array) -> Array:
    if not null.any():
        return _sign_test(gains, losses)
    return _LowerSide(gains, losses, rows, null > 0).p_value(null)


def _lower_limit(gains: Array, losses: Array, rows: Array, tail: Any) -> Array:
    """By bisection, on the side of 0 that the sign test chooses."""
    positive = _sign_test(gains, losses) < tail
    side, low = _LowerSide(gains, losses, rows, positive), np.where(positive, 0.0, -1.0)
    for width in 0.5 ** np.arange(1, _HALVINGS + 1):
        low = np.where(side.p_value(low + width) < tail, low + width, low)
    return low


@dataclass(frozen=True)
class McNemarInterval:
    gains: Array
    losses: Array
    rows: Array  # 0 where the share is not defined

    def _both_sides(self, function: Any, lower: Any, upper: Any) -> Array:
        """The upper side of a difference is the lower side of its negative."""
        rows = np.maximum(self.rows, 1)
        sides = function(self.gains, self.losses, rows, lower), function(self.losses, self.gains, rows, upper)
        return np.where(self.rows > 0, sides, np.nan)

    def limits(self, tail: Any) -> Array:
        return self._both_sides(_lower_limit, tail, tail) * np.array([[1], [-1]])

    def test(self, null: Any) -> Test:
        null = np.broadcast_to(null, self.rows.shape)
        return Test(*np.maximum(self._both_sides(_p_greater, null, -null), SMALLEST_P))


def _check_design(sample: Sample, metric: Any) -> None:
    refused = {
        option("cluster"): sample.cluster is not None,
        option("fold"): sample.fold is not None,
        option("sample_weight"): sample.weighted,
        "an average over classes": sample.outcome.n_classes and not metric.reads_whole_outcome,
    }
    if found := [name for name, given in refused.items() if given]:
        raise OptionError(
            t"{option('method', 'mcnemar')} counts independent rows of equal weight, so it does not take"
            t" {found[0]}. Leave out {option('method')}: the default test allows for that."
        )


def mcnemar_interval(sample: Sample, metric: Any, first: Array, second: Array) -> McNemarInterval:
    """The test of `second - first` for each segment and pair. The metric's `parts` mark the right calls."""
    _check_design(sample, metric)
    parts = [metric.parts(Scored(sample, model)) for model in sample.models]
    right = np.array([top for top, _ in parts], np.float64)
    if (shared := (right % 1 > 0).any(axis=1)).any():
        raise InputError(
            t"{option('method', 'mcnemar')} needs each row to be right or wrong, but in some rows of"
            t" {sample.models[shared.argmax()]!r} the true class ties for the top score. Pass its predicted"
            t" labels, or leave out {option('method')}."
        )
    gains, losses = (
        np.array([sample.totals(right[one] > right[other]) for one, other in pairs]).T.ravel()
        for pairs in (zip(second, first, strict=True), zip(first, second, strict=True))
    )
    return McNemarInterval(gains, losses, np.repeat(sample.totals(parts[0][1]), len(first)))
