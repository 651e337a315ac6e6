"""The size of a study that validates a risk model, by the criteria of Riley and others (2021).

Each criterion is the number of rows at which one measure's confidence interval has a given width, if the
model is well calibrated. The study needs the largest of them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.inference.estimate_columns import Columns
from compare_auc.limits import MAX_PLANNED_ROWS
from compare_auc.metrics.decisions import NetBenefit
from compare_auc.planning.plans import round_up
from compare_auc.settings import Settings

_NODES = 20_000  # equally likely values of the log odds, over which means are taken


@dataclass(frozen=True)
class ExpectedRisks:
    """The predicted risks that a validation sample is expected to have, as log odds with their shares."""

    log_odds: Array
    shares: Array

    @classmethod
    def binormal(cls, prevalence: float, auc: float) -> ExpectedRisks:
        """Log odds that are normal in each class with one variance, and calibrated, as in Riley's paper."""
        spread = np.sqrt(2) * special.ndtri(auc)
        means = special.logit(prevalence) + np.array([[-0.5], [0.5]]) * spread**2
        shares = np.repeat([1 - prevalence, prevalence], _NODES) / _NODES
        return cls((means + spread * special.ndtri(_levels())).ravel(), shares)

    @classmethod
    def of(cls, risks: Any, log_odds: Any) -> ExpectedRisks:
        """From a distribution of the risks or of their log odds, or a sample of either."""
        name, given = ("risks", risks) if log_odds is None else ("log_odds", log_odds)
        try:
            values = np.asarray(given.ppf(_levels()) if hasattr(given, "ppf") else given, np.float64).ravel()
        except (TypeError, ValueError) as error:
            raise OptionError(t"{option(name)} must be numbers, or a scipy.stats distribution.") from error
        values = special.logit(values) if log_odds is None else values
        finite = values[np.isfinite(values)]
        if np.isnan(values).any() or len(np.unique(finite)) < 2:
            kind = "probabilities" if log_odds is None else "numbers"
            raise OptionError(t"{option(name)} must be {kind} that are not all the same, with none missing.")
        return cls(values, np.full(len(values), 1 / len(values)))

    def slope_variance(self) -> float:
        """The variance of the calibration slope, times the number of rows."""
        information = self.shares * special.expit(self.log_odds) * special.expit(-self.log_odds)
        x = np.where(information > 0, self.log_odds, 0)
        return float(1 / (information * (x - np.average(x, weights=information)) ** 2).sum())

    def rates_at(self, threshold: float) -> tuple[float, float]:
        """The sensitivity and the specificity at a threshold of risk."""
        risks = special.expit(self.log_odds)
        treated = risks >= threshold
        return (
            float(np.average(treated, weights=self.shares * risks)),
            float(np.average(~treated, weights=self.shares * (1 - risks))),
        )


def _levels() -> Array:
    return (np.arange(_NODES) + 0.5) / _NODES


def rows_for_oe_ratio(prevalence: float, width: float, z: float) -> float:
    """The interval is symmetric on the log scale, so around 1 its width is 2 sinh(z SE)."""
    return float((1 - prevalence) / prevalence / (np.arcsinh(width / 2) / z) ** 2)


def rows_for_slope(risks: ExpectedRisks, width: float, z: float) -> float:
    return risks.slope_variance() / (width / 2 / z) ** 2


def rows_for_auc(prevalence: float, auc: float, width: float, z: float) -> float:
    """Newcombe's (2006) variance is A (1 - A) (1 + (n / 2 - 1) k) / (n^2 f (1 - f)), a quadratic in n."""
    k = (1 - auc) / (2 - auc) + auc / (1 + auc)
    a = (width / 2 / z) ** 2 * prevalence * (1 - prevalence) / (auc * (1 - auc))
    return float((k / 2 + np.sqrt(k * k / 4 + 4 * a * (1 - k))) / (2 * a))


def rows_for_net_benefit(
    prevalence: float, threshold: float, rates: tuple[float, float], width: float, z: float
) -> float:
    """For the net benefit over the prevalence, with the variance of Marsh, Janes and Pepe (2020)."""
    (sensitivity, specificity), others = rates, 1 - prevalence
    cost = others / prevalence * threshold / (1 - threshold)
    variance = (
        sensitivity * (1 - sensitivity) / prevalence
        + cost**2 * specificity * (1 - specificity) / others
        + cost**2 * (1 - specificity) ** 2 / (prevalence * others)
    )
    return variance / (width / 2 / z) ** 2


def validation_columns(
    prevalence: float,
    auc: float,
    risks: ExpectedRisks,
    widths: list[float],
    threshold: float | None,
    rates: tuple[float, float] | None,
    settings: Settings,
) -> Columns:
    """A row for each criterion. `widths` has those of O:E, the slope, the AUC and any net benefit."""
    z = -special.ndtri(settings.alpha / 2)
    rows = {
        "oe_ratio": rows_for_oe_ratio(prevalence, widths[0], z),
        "calibration_slope": rows_for_slope(risks, widths[1], z),
        "auc": rows_for_auc(prevalence, auc, widths[2], z),
    }
    if threshold is not None and rates is not None:
        rows[str(NetBenefit(threshold))] = rows_for_net_benefit(prevalence, threshold, rates, widths[3], z)
    n = round_up(np.array(list(rows.values())))
    if not n.max() <= MAX_PLANNED_ROWS:
        raise OptionError(f"This plan needs more than {MAX_PLANNED_ROWS:,} rows. Plan for wider intervals.")
    implied = risks.shares @ special.expit(risks.log_odds)
    mismatch = f"The risks average {implied:.3g}, which is not the prevalence. Check the slope's assumptions."
    is_far = abs(np.log(implied / prevalence)) > np.arcsinh(widths[0] / 2)  # beyond the O:E ratio's interval
    return {
        "metric": np.array(list(rows), object),
        "width": np.array(widths),
        "n": n.astype(np.int64),
        "n_pos": round_up(n * prevalence).astype(np.int64),
        "decides": n == n.max(),
        "prevalence": float(prevalence),
        "confidence_level": float(settings.confidence_level),
        "note": np.where([is_far and name == "calibration_slope" for name in rows], mismatch, "").astype(
            object
        ),
    }
