"""What an outcome must supply. Every later step of the flow asks it, and does not look inside."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from compare_auc.arrays import Array
from compare_auc.inputs.columns import Column, Reader
from compare_auc.inputs.request import Request
from compare_auc.inputs.scores import Score
lazy from compare_auc.inputs.sample import Sample


class Part(NamedTuple):
    """One of the simpler problems that a metric is averaged over: a fold, or a class against others."""

    sample: Sample
    rows: Array  # where its rows stand in the whole sample
    sources: list[int]  # the folds or classes whose rows can move it most
    mass: Array | None = None  # in a weighted average, the rows whose total weight is the part's share
    empty_share: float = np.nan  # the share if that weight is 0: NaN makes the average undefined


class Screening(NamedTuple):
    """How to recognise a model that is more likely misdescribed than weak.

    Such a model is significantly below the chance level of `metric`, or has an estimate below `minimum`.
    """

    metric: str = "auc"
    warning: str = "reversed scores"  # the value of the `model_warning` column
    minimum: float = -np.inf


@dataclass(frozen=True)
class Outcome(ABC):
    """The validated truth. Each array field has the rows on its last axis."""

    kind: ClassVar[str]  # a metric lists the kinds that it applies to
    default_metric: ClassVar[str] = "auc"
    screening: ClassVar[Screening] = Screening()

    name: str  # what messages call it
    positive: Array  # the rows that limit the precision: the positives, or the rarest class

    def take(self, rows: Array | slice) -> Self:
        arrays = {own.name: x for own in fields(self) if isinstance(x := getattr(self, own.name), np.ndarray)}
        taken: dict[str, Any] = {name: np.ascontiguousarray(x[..., rows]) for name, x in arrays.items()}
        return replace(self, **taken)

    # Validation

    @abstractmethod
    def check(self, sample: Sample) -> None:
        """Refuse a sample on which the default metric cannot be found."""

    def arranged(self, sample: Sample) -> Sample:
        """The sample to analyse, once its rows have been sorted into segments."""
        return sample

    @property
    def needs_positives(self) -> bool:
        """Whether the default metric has a variance only if both `positive` and other rows vary."""
        return True

    # Strata

    @property
    def strata(self) -> tuple[Array, int] | None:
        """Each row's stratum and how many there are; None if the rows do not fall into strata."""
        return self.positive.astype(np.int64), 2

    @property
    def depends_on_strata(self) -> bool:
        """Whether every metric changes with the sizes of the strata, so that they must vary in resamples."""
        return False

    # Metrics and results

    def parts(self, sample: Sample) -> Iterator[Part] | None:
        """The two-class problems that a two-class metric is averaged over, if there are any."""
        return None

    @property
    def separate_labels(self) -> list[Any]:
        """The classes that are estimated one at a time, each on all the rows. See `select_class`."""
        return []

    def select_class(self, index: int) -> Self:
        """Return the outcome for `separate_labels[index]`."""
        return self

    def isolate_class(self, sample: Sample, index: int) -> Sample:
        """Return the two-class sample of one of the `n_classes` against the rest."""
        return sample

    @property
    def reported(self) -> Array:
        """The rows that results count as `n_pos`."""
        return self.positive

    @property
    def n_classes(self) -> int | None:
        """How many classes a metric is averaged over."""
        return None

    def truth(self, rows: Array) -> Any:
        """These rows of the outcome, as a user's function receives them."""
        return self.positive[rows].astype(np.int64)

    def risk_order(self) -> Array:
        """A number for each row that rises with the outcome, as perfect scores would."""
        return self.positive

    @property
    def truth_codes(self) -> Array:
        """A number for each row, which differs between rows whose scores should differ in distribution."""
        return self.risk_order()

    def all_scores(self, sample: Sample) -> list[dict[str, Score]]:
        """Every column of scores, by model."""
        return [sample.scores]

    @property
    def values(self) -> Array:
        """The truth as one array, for a checksum."""
        return self.positive

    def columns(self, sample: Sample) -> dict[str, Any]:
        """Result columns that describe the outcome: each is one value, or has one for each segment."""
        return {}


class Targets(NamedTuple):
    """An outcome and the models' scores as they were read, with the columns that may have missing values."""

    outcome: Outcome
    scores: dict[str, Score]
    columns: list[Column]


class OutcomeSource(ABC):
    """What a user passes as `y_true` for an outcome that is more than a column of labels."""

    @abstractmethod
    def read(self, request: Request, reader: Reader) -> Targets: ...
