"""The significance level that goes with a confidence level."""


def significance_level(confidence_level: float) -> float:
    """One minus the confidence level, rounded to twelve significant digits.

    In floating point, 1 - 0.95 is a little over 0.05. Without the rounding, a p-value of exactly 0.05, which
    a permutation test can give, would count as being below the level.

    >>> 1 - 0.95, significance_level(0.95)
    (0.050000000000000044, 0.05)
    """
    return float(f"{1 - confidence_level:.12g}")
