"""The size of a study that validates a risk model, planned without a pilot."""

from typing import Any

import numpy as np
import pandas as pd

from compare_auc.calls.public import public_call
from compare_auc.calls.tidy import tidy
from compare_auc.errors import OptionError, check_number, option
from compare_auc.planning.validation_size import ExpectedRisks, validation_columns
from compare_auc.settings import Settings


@public_call
def plan_validation(
    *,
    prevalence: float,
    auc: float,
    risks: Any = None,
    log_odds: Any = None,
    threshold: float | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    oe_width: float = 0.2,
    slope_width: float = 0.2,
    auc_width: float = 0.1,
    net_benefit_width: float | None = None,
    confidence_level: float = 0.95,
) -> pd.DataFrame:
    """Find the rows needed to validate a risk model, by Riley's criteria.

    Each criterion asks that one measure's confidence interval be no wider than a given width, if the model is
    well calibrated. With a pilot, use `plan` with `width` instead.

    Parameters
    ----------
    prevalence : float
        The expected share of positives.
    auc : float
        The expected AUC.
    risks, log_odds : scipy.stats distribution or array-like, optional
        The expected spread of the predicted risks, or else of their log odds, such as `stats.beta(1.3, 1.8)`
        or the predictions in the development data. By default the log odds are normal within each class,
        with this AUC and prevalence.
    threshold : float, optional
        A risk at which decisions will be made. It adds the criterion for net benefit.
    sensitivity, specificity : float, optional
        Those expected at the threshold. By default they follow from the spread of the risks.
    oe_width, slope_width, auc_width : float, default 0.2, 0.2 and 0.1
        The full widths wanted of the intervals for the O:E ratio, the calibration slope and the AUC.
    net_benefit_width : float, optional
        The same for the net benefit divided by the prevalence. It is 0.2 by default.

    Returns
    -------
    pandas.DataFrame
        A row for each criterion, with `n` and `n_pos`. The study needs the largest, which `decides` marks.

    Notes
    -----
    With f the prevalence and SE the standard error that gives the width, the O:E ratio needs
    `(1 - f) / (f SE²)` rows. The slope needs `I00 / (SE² (I00 I11 - I01²))`, where the I are the means of
    `p (1 - p)` times 1, the log odds and their square. The AUC uses Newcombe's variance.

    References
    ----------
    Riley and others (2021), Minimum sample size for external validation of a clinical prediction model with
    a binary outcome, Statistics in Medicine 40, 4230-4251.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.plan_validation(prevalence=0.1, auc=0.8)[["metric", "n", "n_pos", "decides"]]
                  metric     n  n_pos  decides
    0           oe_ratio  3469    347    False
    1  calibration_slope  4196    420     True
    2                auc   836     84    False
    """
    settings = Settings(confidence_level=confidence_level)
    check_number("prevalence", prevalence, 0, 1)
    check_number("auc", auc, 0.5, 1)
    if risks is not None and log_odds is not None:
        raise OptionError(t"Give {option('risks')} or {option('log_odds')}, and not both.")
    spread = (
        ExpectedRisks.binormal(prevalence, auc)
        if risks is log_odds is None
        else ExpectedRisks.of(risks, log_odds)
    )
    widths = {"oe_width": oe_width, "slope_width": slope_width, "auc_width": auc_width}
    rates = None
    if threshold is not None:
        widths["net_benefit_width"] = 0.2 if net_benefit_width is None else net_benefit_width
        implied = spread.rates_at(check_number("threshold", threshold, 0, 1))
        rates = (
            implied[0] if sensitivity is None else check_number("sensitivity", sensitivity, 0, 1),
            implied[1] if specificity is None else check_number("specificity", specificity, 0, 1),
        )
    elif not (sensitivity is specificity is net_benefit_width is None):
        raise OptionError(t"The criterion for net benefit needs {option('threshold')}.")
    checked = [check_number(name, width, 1e-6, np.inf) for name, width in widths.items()]
    columns = validation_columns(prevalence, auc, spread, checked, threshold, rates, settings)
    return tidy({}, np.zeros(len(checked), np.int64), columns, ordered=False)
