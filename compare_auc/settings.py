"""What the user asked of the inference, checked once."""

import numbers
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from compare_auc.errors import OptionError, check_choice, check_count, check_number, listing, option
from compare_auc.levels import significance_level
from compare_auc.limits import MAX_LOOKS, MAX_RESAMPLES
from compare_auc.metrics.base import Metric
from compare_auc.metrics.functions import Custom

_DEFAULT_RESAMPLE_COUNT = 2000

PERMUTED = ("permutation", "venkatraman")
PAIRED_ONLY = (*PERMUTED, "mcnemar")  # tests of two models on the same rows, with no other use
BY_QUANTILE = ("bca", "percentile", "basic")
TEXTBOOK = ("wald", "normal", "logit", "newcombe", "permutation", "melded")  # never widened for the design
_ANALYTIC = ("delong", "hanley-mcneil", "influence")
_INTERVALS = {
    **dict.fromkeys(_ANALYTIC, ("score", "wald")),
    "bootstrap": ("bca", "percentile", "basic", "normal", "score"),
    "permutation": ("permutation",),
    "venkatraman": ("none",),
    "mcnemar": ("melded",),
}


@dataclass(frozen=True)
class Settings:
    """The arguments of a public call that say how uncertainty is found and how tests are made."""

    metric: Any = None  # the outcome's default
    method: str | None = None
    interval: str | None = None
    confidence_level: float = 0.95
    alternative: str = "two-sided"
    n_resamples: int | None = None
    stratify: bool | None = None
    rng: Any = None
    workers: int | None = None
    look: int | None = None
    n_looks: int | None = None
    planned_n: int | None = None

    def __post_init__(self) -> None:
        check_number("confidence_level", self.confidence_level, 0, 1)
        check_choice("alternative", self.alternative, ("two-sided", "greater", "less"))
        if self.alpha > 0.5 or self.alpha / self.sides == 0.5:
            raise OptionError(
                t"{option('confidence_level')} must be at least 0.5, and above it for a one-sided test; got"
                t" {self.confidence_level:g}. It is one minus the significance level, as in"
                t" {option('confidence_level', 0.95)}."
            )
        if self.n_resamples is not None:
            check_count("n_resamples", self.n_resamples, 2, MAX_RESAMPLES)
        check_choice("stratify", self.stratify, (None, True, False))
        if self.method is not None:
            check_choice("method", self.method, _INTERVALS)
        if self.stratify is not None and self.method in (*PAIRED_ONLY, "hanley-mcneil"):
            raise OptionError(
                t"{option('stratify')} does not apply to {option('method', self.method)},"
                t" which keeps the class sizes."
            )
        if self.workers is not None and self.workers != -1:
            name = t"{option('workers')} (or -1, for all cores)"
            object.__setattr__(self, "workers", check_count(name, self.workers, 1, 1024))
        if self.rng is not None and not (isinstance(self.rng, numbers.Integral) and int(self.rng) >= 0):
            _ = self.generator
        if self.interval == "anytime" or not (self.look is self.n_looks is self.planned_n is None):
            self._check_looks()

    def _check_looks(self) -> None:
        if self.method in PAIRED_ONLY:
            raise OptionError(t"{option('method', self.method)} does not allow for repeated looks.")
        if (self.interval == "anytime") != (self.planned_n is not None):
            raise OptionError(
                t"{option('interval', 'anytime')} and {option('planned_n')} go together. The second is the"
                t" number of rows near which the interval should be tightest, chosen before the first look."
            )
        if self.planned_n is not None:
            object.__setattr__(self, "planned_n", check_count("planned_n", self.planned_n, 1, 2**53))
        if self.look is self.n_looks is None:
            return
        if self.look is None or self.n_looks is None or self.planned_n is not None:
            raise OptionError(
                t"Planned looks need both {option('look')} and {option('n_looks')}, and do not go with"
                t" {option('interval', 'anytime')}."
            )
        object.__setattr__(self, "n_looks", check_count("n_looks", self.n_looks, 1, MAX_LOOKS))
        object.__setattr__(self, "look", check_count("look", self.look, 1, self.n_looks))

    @cached_property
    def generator(self) -> np.random.Generator:
        try:
            return np.random.default_rng(self.rng)
        except (TypeError, ValueError) as error:
            raise OptionError(
                t"{option('rng')} must be a seed (0 or more) or a numpy Generator; got {self.rng!r}."
            ) from error

    @property
    def resample_count(self) -> int:
        return int(self.n_resamples or _DEFAULT_RESAMPLE_COUNT)

    @property
    def alpha(self) -> float:
        return significance_level(self.confidence_level)

    @property
    def sides(self) -> int:
        return 2 if self.alternative == "two-sided" else 1

    def safe_for(self, metrics: list[Metric]) -> Settings:
        """A user's function need not be safe in threads, so it gets one unless `workers` says otherwise."""
        if self.workers is None and any(isinstance(metric, Custom) for metric in metrics):
            return replace(self, workers=1)
        return self

    def method_for(self, metric: Metric) -> str:
        if self.method is not None and self.method not in metric.methods:
            raise OptionError(
                t"{option('method', self.method)} does not apply to {metric}. Use {listing(metric.methods)}."
            )
        return self.method or metric.methods[0]

    def allows_unseen_rows(self, metric: Metric) -> bool:
        """Whether the interval may be widened for kinds of row that a small sample may lack.

        The default intervals may be. A textbook interval that is asked for by name is given as it is.
        """
        return self.interval in ("score", "anytime") or (
            self.interval is None and self.method_for(metric) not in PAIRED_ONLY
        )

    def interval_for(self, metric: Metric) -> str:
        method = self.method_for(metric)
        if self.interval == "anytime" or (self.interval is None and self.look is not None):
            return "score"  # a bootstrap has too few resamples for the small error rates of early looks
        if self.interval is None:
            return metric.bootstrap_interval if method == "bootstrap" else _INTERVALS[method][0]
        extra = metric.further_intervals if method in _ANALYTIC else ()
        name = t"{option('interval')}, with {option('method', method)},"
        check_choice(name, self.interval, _INTERVALS[method] + extra)
        return self.interval
