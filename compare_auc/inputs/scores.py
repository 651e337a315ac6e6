"""Read scores into an array that ranks exactly as the user's values do."""

import bisect
import math
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, listing, option, suggestion
from compare_auc.inputs import messages
from compare_auc.inputs.columns import Column, Reader, columns_of, is_array, is_frame
from compare_auc.limits import MAX_MODELS

RANKABLE = frozenset(map(np.dtype, (np.float64, np.float32, np.int64, np.int32, np.uint64)))


@dataclass(frozen=True)
class Score:
    """One model's scores.

    Ordered categories, and numbers that no `RANKABLE` type holds exactly, are kept as codes into
    their sorted `levels`.
    """

    values: Array
    reverse: bool = False
    levels: Array | None = None
    categorical: bool = False
    float_type: Any = np.float64  # the precision in which a threshold or an edge is read

    def take(self, rows: Array | slice) -> Score:
        return replace(self, values=self.values[rows])

    def original(self, rows: Array | slice = slice(None)) -> Array:
        """The scores in the user's own units."""
        return self.values[rows] if self.levels is None else self.levels[self.values[rows]]

    def comparable(self) -> Array:
        """Values that order the scores, also against those of other rows of the same column."""
        return self.values if self.categorical else self.original()

    def as_floats(self) -> Array:
        """The scores as float64, for sums and means. Categories have neither, so they give NaN."""
        if self.categorical:
            return np.full(len(self.values), np.nan)
        return self.original().astype(np.float64, copy=False)

    @property
    def is_probability(self) -> bool:
        """Whether the scores could be probabilities of the positive class."""
        values = self.as_floats()
        return not self.reverse and bool(values.min() >= 0 and values.max() <= 1)

    def list_examples(self) -> list[Any]:
        """Return some of the scores, with three distinct ones if there are that many."""
        examples = self.take(slice(16)).comparable().tolist()
        if len(set(examples)) > 2 or len(examples) == len(self.values):
            return examples
        extremes = [self.values.argmin(), self.values.argmax()]
        is_interior = (self.values > self.values[extremes[0]]) & (self.values < self.values[extremes[1]])
        return self.take(np.array([*extremes, is_interior.argmax()])).comparable().tolist()

    def called(self, threshold: Any) -> Array:
        """The rows called positive: at or above the threshold, or at or below it with `reverse`."""
        cut = self.cut(threshold)
        return self.values <= cut if self.reverse else self.values >= cut

    def cut(self, threshold: Any) -> Any:
        """The threshold read in the scores' own type, as a number to compare with `values`."""
        if self.categorical:
            if threshold not in self._codes:
                raise OptionError(f"threshold must be one of the score's categories: {listing(self._codes)}.")
            return self._codes[threshold]
        if isinstance(threshold, str):
            raise OptionError(f"threshold must be a number, as the scores are; got {threshold!r}.")
        threshold = threshold.item() if isinstance(threshold, np.generic) else threshold
        if self.levels is not None:
            if isinstance(threshold, float):
                threshold = self._level_type(repr(threshold))
            found = bisect.bisect_right if self.reverse else bisect.bisect_left
            return found(self.levels, threshold) - self.reverse
        if self.values.dtype.kind == "f":
            fits = abs(threshold) <= float(np.finfo(self.float_type).max)
            return np.float64(self.float_type(threshold) if fits else threshold)
        if math.isinf(threshold):
            return threshold
        return math.floor(threshold) if self.reverse else math.ceil(threshold)

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {level: code for code, level in enumerate(np.asarray(self.levels))}

    @cached_property
    def _level_type(self) -> type:
        """Beside decimal scores, a threshold of 0.1 is one tenth, and not the nearest double."""
        kinds = set(map(type, np.asarray(self.levels)))
        return Decimal if kinds & {Decimal, Fraction} else np.longdouble if np.longdouble in kinds else float


def _exactly(values: Array, reverse: bool) -> Score:
    """Keep wide floats and Python numbers as float64 if that loses nothing, and otherwise as codes."""
    try:
        with np.errstate(over="ignore"):
            floats = values.astype(np.float64)
        if (floats.astype(values.dtype) == values).all():
            return Score(floats, reverse)
    except OverflowError:
        pass
    levels, codes = np.unique(values, return_inverse=True)
    return Score(codes, reverse, levels)


def to_score(column: Column, reverse: bool = False) -> Score:
    values = column.values
    if column.levels is not None:
        levels = column.levels.to_numpy(dtype=object)
        if column.ordered:
            return Score(values.astype(np.int32), reverse, levels, categorical=True)
        for level in levels:
            if not isinstance(level, numbers.Real | Decimal | np.bool_):
                raise messages.not_numbers(column.name, f"values such as {level!r}")
        plain = [level.item() if isinstance(level, np.generic) else level for level in levels]
        return _exactly(np.array([*plain, 0], dtype=object), reverse).take(values)  # 0 stands in for missing
    if values.itemsize > 8:
        return _exactly(values, reverse)
    is_float = values.dtype.kind == "f"
    float_type = values.dtype.type if is_float else np.float64
    if values.dtype not in RANKABLE:
        values = values.astype(np.promote_types(values.dtype, np.float32 if is_float else np.int32))
    return Score(np.ascontiguousarray(values), reverse, float_type=float_type)


def to_numbers(column: Column) -> Array:
    """A numeric column as float64."""
    for level in () if column.levels is None else column.levels:
        if not isinstance(level, numbers.Real | Decimal):
            raise messages.not_numbers(column.name, f"values such as {level!r}", scores=False)
    return to_score(replace(column, ordered=False)).as_floats()


def own_name(source: Any, default: str) -> str:
    """The name of a column: the text itself if it is given by name, or else the name that it carries."""
    name = source if isinstance(source, str | int) else getattr(source, "name", None)
    return default if name is None or name == "" else str(name)


def name_models(scores: Any, reader: Reader) -> dict[str, Any]:
    """Each model's name, and its array or column name."""
    if isinstance(scores, Mapping):
        pairs = list(scores.items())
    elif is_frame(scores):
        pairs = list(columns_of(scores).items())
    elif reader.are_names(scores):
        pairs = [(name, name) for name in scores]
    elif isinstance(scores, list | tuple) and 0 < len(scores) != reader.size and all(map(_is_source, scores)):
        names = [own_name(source, "") for source in scores]
        distinct = all(names) and len(set(names)) == len(names)
        pairs = [(names[i] if distinct else f"model_{i + 1}", source) for i, source in enumerate(scores)]
    else:
        pairs = [(own_name(scores, "score"), scores)]
    return distinct_models(pairs)


def _is_source(value: Any) -> bool:
    return isinstance(value, str) or is_array(value)


def is_estimator(value: Any) -> bool:
    return hasattr(type(value), "fit")


def distinct_models(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    for name, source in pairs:
        if is_estimator(source[0] if isinstance(source, list | tuple) and source else source):
            raise InputError(
                f"{name!r} is an estimator, and not its scores. Get them with"
                " compare_auc.predictions(models, X, y), and pass that frame as data."
            )
    models = {str(name): source for name, source in pairs}
    if not 0 < len(pairs) <= MAX_MODELS:
        raise InputError(f"scores must hold from 1 to {MAX_MODELS:,} models; got {len(pairs):,}.")
    if len(models) < len(pairs):
        messages.check_distinct(str(name) for name, _ in pairs)
    return models


def find_model(argument: str, name: Any, models: list[str]) -> int:
    if str(name) not in models:
        raise OptionError(
            t"{option(argument)} names {name!r}, which is not among"
            t" {listing(models)}.{suggestion(name, models)}"
        )
    return models.index(str(name))


def reversed_models(reverse: Any, models: list[str]) -> set[str]:
    """The models that `reverse` names. True means all of them."""
    if reverse is None or isinstance(reverse, bool | np.bool_):
        return set(models if reverse else ())
    names = reverse if is_array(reverse) or isinstance(reverse, set) else [reverse]
    return {models[find_model("reverse", name, models)] for name in names}


def read_models(
    scores: Any, reverse: Any, reader: Reader, pick: Callable[[str, Any], Any] = lambda name, source: source
) -> tuple[dict[str, Score], list[Column]]:
    """One column of scores for each model, and the columns that they came from.

    `pick` may check a model's source, or choose a part of it.
    """
    models = name_models(scores, reader)
    backwards = reversed_models(reverse, list(models))
    columns = [reader.read(name, pick(name, source)) for name, source in models.items()]
    return {
        name: to_score(column, name in backwards) for name, column in zip(models, columns, strict=True)
    }, columns
