"""Which of an engine's columns plays which part. Only their names are read here."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from compare_auc.engines.detection import engine_of, refusal
from compare_auc.errors import InputError, OptionError, option
from compare_auc.inputs import messages
from compare_auc.inputs.request import Request
from compare_auc.inputs.scores import distinct_models, own_name, reversed_models
from compare_auc.limits import MAX_ENGINE_MODELS


class Field(NamedTuple):
    """A column of the user's."""

    name: str
    position: int

    @property
    def alias(self) -> str:
        """What the blocks call it."""
        return f"c{self.position}"


@dataclass(frozen=True)
class Roles:
    label: Field | None  # None for scores alone
    scores: dict[str, Field]  # by model
    reverse: set[str]
    weights: dict[str, Field]  # by option: counts, sample_weight
    cluster: dict[str, Field]
    fold: dict[str, Field]
    segment: dict[str, Field]  # `by`, then `between`

    @property
    def needed(self) -> list[Field]:
        """The columns in which a missing value costs the row."""
        return [*filter(None, [self.label]), *self.scores.values()]

    @property
    def design(self) -> list[tuple[str, Field]]:
        """The columns in which no value may be missing, with their options."""
        keys = {"cluster": self.cluster, "fold": self.fold}
        return [
            *self.weights.items(),
            *((name, field) for name, own in keys.items() for field in own.values()),
        ]

    @property
    def positions(self) -> list[int]:
        fields = [*self.needed, *(field for _, field in self.design), *self.segment.values()]
        return [field.position for field in fields]


def _find(data: Any, argument: str, name: Any) -> Field:
    if not isinstance(name, str | int):
        raise OptionError(
            t"With a {engine_of(data)} frame as {option('data')}=, {option(argument)} must be the name of a"
            t" column, since its rows have no order to match an array by; got {type(name).__name__}."
        )
    columns = list(data.columns)
    if name not in columns:
        raise messages.no_such_column(name, columns)
    if columns.count(name) > 1:
        raise messages.repeated_names([name])
    return Field(str(name), columns.index(name))


def _named(source: Any) -> list[tuple[Any, Any]]:
    """Each name in the result, and the column that it stands for."""
    if isinstance(source, Mapping):
        return list(source.items())
    if isinstance(source, list | tuple | pd.Index) and all(isinstance(name, str) for name in source):
        return [(name, name) for name in source]
    return [(own_name(source, "score"), source)]


def _find_keys(data: Any, argument: str, source: Any) -> dict[str, Field]:
    if source is None:
        return {}
    pairs = _named(source)
    keys = {str(key): _find(data, argument, name) for key, name in pairs}
    if not pairs or len(keys) < len(pairs):
        raise OptionError(t"{option(argument)} must name one or more different columns.")
    return keys


def find_roles(request: Request, *, labelled: bool = True) -> Roles:
    data, engine = request.data, str(engine_of(request.data))
    unavailable = {name: getattr(request, name) for name in ("multi_class", "labels", "grade")}
    for argument, value in (unavailable | {"average": None if request.average == "macro" else True}).items():
        if value is not None:
            raise refusal(engine, t"The option {option(argument)}")
    if request.calls:
        raise refusal(engine, "Judging predicted labels, with no threshold,")
    label = _find(data, "y_true", request.y_true) if labelled else None
    models = distinct_models(_named(request.scores))
    if len(models) > MAX_ENGINE_MODELS:
        raise InputError(f"On {engine} the limit is {MAX_ENGINE_MODELS} models; got {len(models):,}.")
    scores = {model: _find(data, "scores", source) for model, source in models.items()}
    given = {"counts": request.counts, "sample_weight": request.sample_weight}
    weights = {key: _find(data, key, name) for key, name in given.items() if name is not None}
    cluster, fold, by, between = (
        _find_keys(data, name, getattr(request, name)) for name in ("cluster", "fold", "by", "between")
    )
    if len(between) > 1 or between.keys() & by.keys():
        raise OptionError(t"{option('between')} must be one column, and not one of those in {option('by')}.")
    if len(fold) > 1 and not cluster:
        raise messages.stacked_rows()
    return Roles(
        label, scores, reversed_models(request.reverse, list(models)), weights, cluster, fold, by | between
    )
