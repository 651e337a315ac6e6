"""The types of the options that calls share, and their division into a request and settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from compare_auc.calls.needs import reading_for
from compare_auc.inputs.copies import Copies
from compare_auc.inputs.long_layout import Long
from compare_auc.inputs.outcomes.outcome import OutcomeSource
from compare_auc.inputs.request import Request
from compare_auc.metrics.base import Metric
from compare_auc.settings import Settings

type ArrayOrName = ArrayLike | Sequence[Any] | str
type Truth = ArrayOrName | OutcomeSource
type ArraysOrNames = ArrayOrName | Mapping[Any, Any] | Copies | Long
type Numbers = float | ArrayLike
type MarginSizes = float | str | Mapping[Any, float | str]
type Seed = int | np.random.Generator
type OneMetric = str | Metric | Callable[..., Any]
type Metrics = OneMetric | Sequence[OneMetric]

type Alternative = Literal["two-sided", "greater", "less"]
type Average = Literal["macro", "weighted", "micro"]
type MultiClass = Literal["ovr", "ovo"]
type NanPolicy = Literal["raise", "omit"]
type Method = Literal[
    "delong", "influence", "bootstrap", "hanley-mcneil", "permutation", "venkatraman", "mcnemar"
]
type Interval = Literal[
    "score", "wald", "logit", "newcombe", "bca", "percentile", "basic", "normal", "permutation", "none",
    "melded", "anytime",
]  # fmt: skip
type Adjustment = Literal[
    "holm", "max-t", "bonferroni", "sidak", "holm-sidak", "simes-hochberg", "hommel",
    "fdr_bh", "fdr_by", "fdr_tsbh", "fdr_tsbky", "fdr_gbs", "none",
]  # fmt: skip

_OF_REQUEST = frozenset(field.name for field in fields(Request))
_OF_SETTINGS = frozenset(field.name for field in fields(Settings))


def split_options(arguments: Mapping[str, Any], **overrides: Any) -> tuple[Request, Settings]:
    """Divide a call's arguments, its `locals()`, between the data and the inference, by their names.

    An argument that is a field of neither class is the call's own, and the call must use it.
    """
    given = {**arguments, **overrides}
    given |= reading_for(given) | {"takes_cluster": "cluster" in given}
    return (
        Request(**{name: given[name] for name in given.keys() & _OF_REQUEST}),
        Settings(**{name: given[name] for name in given.keys() & _OF_SETTINGS}),
    )
