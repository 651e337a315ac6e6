"""The value that each estimate is tested against."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, check_number, listing, option, suggestion
from compare_auc.metrics.base import Metric
from compare_auc.metrics.text import text_form


def null_values(null: Any, models: list[str], metrics: list[Metric]) -> Array:
    """The values that the user gave, as metrics x models, with NaN where none applies.

    `null` is one number, a result of `estimate`, or a mapping. A key names a model, a metric or, as a tuple
    or by nesting, both. A value for both comes before one for a model or a metric alone.
    """
    values, precision = np.full((len(metrics), len(models)), np.nan), np.full((len(metrics), len(models)), -1)
    labels = [str(metric) for metric in metrics]
    if isinstance(null, pd.DataFrame):
        null = _from_estimates(null, models, labels)
    for keys, value in () if null is None else _entries(null, ()):
        cells = _cells(keys, models, labels)
        if (precision[cells] == len(keys)).any():
            raise OptionError(
                t"{option('null')} gives two values for {listing(keys)}. Name the model and metric."
            )
        for metric in metrics[cells[0]]:
            check_number(t"{option('null')}, for {metric},", value, *metric.bounds)
        values[cells] = np.where(precision[cells] < len(keys), value, values[cells])
        precision[cells] = np.maximum(precision[cells], len(keys))
    return values


def _entries(null: Any, keys: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if not isinstance(null, Mapping | pd.Series):
        yield keys, null
        return
    for key, value in null.items():
        yield from _entries(value, (*keys, *(key if isinstance(key, tuple) else [key])))


def _cells(keys: tuple[Any, ...], models: list[str], metrics: list[str]) -> tuple[slice, slice]:
    cells = [slice(None), slice(None)]
    for key in keys:
        names = text_form(key), str(key)
        axes = [axis for axis, known in enumerate((metrics, models)) if names[axis] in known]
        if not axes:
            raise OptionError(
                t"{option('null')} names {key!r}, which is not among the models ({listing(models)}) or the"
                t" metrics ({listing(metrics)}).{suggestion(key, [*models, *metrics])}"
            )
        if len(axes) > 1 or cells[axes[0]] != slice(None):
            raise OptionError(t"In {option('null')}, {listing(keys)} does not name one model and one metric.")
        place = (metrics, models)[axes[0]].index(names[axes[0]])
        cells[axes[0]] = slice(place, place + 1)
    return cells[0], cells[1]


def _from_estimates(frame: pd.DataFrame, models: list[str], metrics: list[str]) -> dict[Any, Any]:
    if not {"model", "metric", "estimate"} <= set(frame) or frame.duplicated(["model", "metric"]).any():
        raise OptionError(
            t"A frame given as {option('null')} needs the columns model, metric and estimate, with one row"
            t" for each model and metric."
        )
    used = frame[frame["model"].astype(str).isin(models) & frame["metric"].isin(metrics)]
    if used.empty:
        raise OptionError(t"The frame given as {option('null')} has none of these models and metrics.")
    return used.set_index(["model", "metric"])["estimate"].to_dict()
