"""How far a mean over classes may lie above the population's, when many classes have little truth.

With 80 classes in 100 images, the bias of an mAP is two or three standard errors. The usual corrections
find under half of it, because the classes with the most bias lie in one image, and so cannot show it.
"""

import numpy as np
from scipy import special

from compare_auc.arrays import Array


def bias_allowance(values: Array, holders: Array, rises: Array, rate: float) -> float:
    """The allowance for the bias within the classes, and for classes that the sample lacks.

    Each array has an entry for each class: its value, the number k of units that hold its truth, and the
    sum of the changes in its value when each unit is left out in turn.

    A class is taken to have the bias c k^(-rate). The sum of its changes is then
    c k ((k - 1)^(-rate) - k^(-rate)), so each class with k > 1 gives an estimate of c. For one class and a
    rate of 1, this is the usual jackknife estimate of bias. The mean of the estimates is itself uncertain,
    so it is raised by its standard error. That widens a 95% limit at least as much as adding the two
    variances would, unless this error is over 1.38 times the metric's own.
    """
    k, scales = holders[holders > 1], holders**-rate
    if len(k) == 0:
        return 0.0
    factors = rises[holders > 1] / (k * ((k - 1) ** -rate - k**-rate))
    error = factors.std(ddof=1) / np.sqrt(len(k)) if len(k) > 1 else 0
    within = max(factors.mean() + error, 0) * scales.mean()
    return within + _for_unseen_classes(values - factors.mean() * scales, holders)


def _for_unseen_classes(values: Array, holders: Array) -> float:
    """Bound the decrease in the mean from the unseen classes, which are represented by the singletons.

    Their number is Chao's estimate from the numbers seen once and twice, in its bias-corrected form. The
    gap between the mean of `values` and the singletons' mean is taken at the upper limit of its 95% interval.
    The singletons that raise the estimate by chance also lower that gap, so the two errors have the same
    direction, and their margins add linearly and not in quadrature.
    """
    once, twice = np.count_nonzero(holders == 1), np.count_nonzero(holders == 2)
    if once < 2:
        return 0.0
    unseen = once * (once - 1) / (2 * (twice + 1))
    singletons = values[holders == 1]
    groups = (singletons, values[holders > 1])
    variance = sum(group.var(ddof=1) / len(group) for group in groups if len(group) > 1)
    std_error = (1 - once / len(values)) * np.sqrt(variance)
    gap = values.mean() - singletons.mean() + special.ndtri(0.975) * std_error
    return unseen / (len(values) + unseen) * max(gap, 0)
