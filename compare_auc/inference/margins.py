"""The largest loss that does not matter: in a metric's units, or as a share of the reference's estimate."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, check_number, listing, option, suggestion
from compare_auc.metrics.base import Metric
from compare_auc.metrics.text import text_form

_PERCENTAGE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")


class Margin(NamedTuple):
    """One metric's margin."""

    value: float
    is_relative: bool = False

    @classmethod
    def of(cls, given: Any) -> Margin:
        name = t"{option('margin')}, the largest loss that does not matter,"
        if not isinstance(given, str):
            return cls(check_number(name, given, 0, np.inf))
        if not (match := _PERCENTAGE.fullmatch(given)) or not 0 < float(match[1]) < 100:
            raise OptionError(
                t'{name} must be a number, or a percentage above 0 and below 100 such as "1%"; got {given!r}.'
            )
        return cls(float(f"{match[1]}e-2"), is_relative=True)

    def size(self, reference: Array) -> Any:
        """The margin in the metric's units, given the reference's estimates. It is then taken as fixed."""
        return self.value * np.abs(reference) if self.is_relative else self.value

    def columns(self, reference: Array) -> dict[str, Any]:
        return {"margin": self.size(reference)} | (
            {"relative_margin": self.value} if self.is_relative else {}
        )


@dataclass(frozen=True)
class Margins:
    """What was given as `margin`: one for all the metrics, one for each that is named, or none."""

    shared: Margin | None
    by_metric: dict[str, Margin]

    @classmethod
    def of(cls, given: Any) -> Margins:
        if not isinstance(given, Mapping):
            return cls(None if given is None else Margin.of(given), {})
        by_metric = {text_form(metric): Margin.of(value) for metric, value in given.items()}
        if not by_metric or len(by_metric) < len(given):
            raise OptionError(t"{option('margin')} must name one or more metrics, and each only once.")
        return cls(None, by_metric)

    def check_names(self, metrics: list[Metric]) -> None:
        names = list(map(str, metrics))
        for name in self.by_metric.keys() - set(names):
            raise OptionError(
                t"{option('margin')} names {name!r}, which is not among the metrics ({listing(names)})."
                t"{suggestion(name, names)}"
            )

    def for_metric(self, metric: Metric) -> Margin | None:
        margin = self.by_metric.get(str(metric), self.shared)
        if margin is not None and not margin.is_relative:
            check_number(t"{option('margin')}, for {metric},", margin.value, 0, metric.span)
        return margin
