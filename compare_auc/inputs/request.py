"""What the user said about the data, before any of it is read."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from compare_auc.errors import check_choice


class Default(StrEnum):
    """Defaults that equal a value of their option, and are told from an explicit value by `is`."""

    AVERAGE = "macro"  # but with two classes, the F-score is that of the positive class


@dataclass(frozen=True)
class Request:
    """The data arguments of a public call. calls/parameters.py describes each."""

    y_true: Any
    scores: Any
    data: Any = None
    pos_label: Any = None
    reverse: Any = None
    nan_policy: str = "raise"
    sample_weight: Any = None
    counts: Any = None
    cluster: Any = None
    fold: Any = None
    by: Any = None
    between: Any = None  # compare_groups' key, which becomes the last segment key
    grade: Any = None  # backtest's, which does the same
    multi_class: str | None = None
    average: str | None = Default.AVERAGE
    labels: Any = None
    calls: str | None = None  # whether the metrics judge the models' own calls: "only", or "also" scores
    takes_cluster: bool = False  # whether the call has that option, and so relies on independent rows
    needs_average: bool = False  # whether `average` is explicit, and a metric at a threshold differs by class

    def __post_init__(self) -> None:
        check_choice("nan_policy", self.nan_policy, ("raise", "omit"))
