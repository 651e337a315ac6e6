"""Read a long or wide frame of scores into a table with a row for each run and a column for each model.

A run is the unit that the tests treat as independent. Seeds of one data set share its rows, so a data
set is one run, and its score is the mean over its seeds, folds or repeats (Demšar 2006, section 3).
"""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, listing, option
from compare_auc.inputs import messages
from compare_auc.inputs.columns import Reader, is_array
from compare_auc.inputs.keys import dense, group_codes, read_keys, rows_by_code, segment_codes
from compare_auc.inputs.outcomes.binary import used_labels
from compare_auc.inputs.score_direction import (
    get_named_direction,
    is_generic_name,
    mentions_loss,
    normalize_name,
)
from compare_auc.inputs.scores import to_numbers
from compare_auc.limits import MAX_MODELS

_ROLE = re.compile(
    r"(?P<row>run|id)|(?P<saved_index>unnamed0)|(?:cv|outer|test|val|valid|validation)?(?:(?P<data_set>dataset|task)|(?P<model>model)"
    r"|(?P<metric>metric|measure)|(?P<fold>k?folds?)|(?P<split>split|resample)"
    r"|(?P<repeat>(?:random)?seed|randomstate|rep|repeat|repetition|replicate|trial|iter|iteration)"
    r")(?:name|id|idx|index|no|nr|num|number)?"
)
_REPLICATE_ROLES = ("repeat", "fold", "split")
_KEY_ROLES = ("data_set", "row", *_REPLICATE_ROLES)
_SCORE_NAMES = ("score", "estimate", "auc", "value")
_SUMMARY_LABEL = re.compile(r"(grand)?total|sum|overall|(mean|average|avg)(rank)?|median|sd|std(dev)?")
# Kohavi (1995) studied up to 20 folds. More, with no column of repeats, may be repeats numbered in sequence.
_MAX_UNREPEATED_FOLDS = 20


@dataclass(frozen=True)
class RunScores:
    """Each model's score in each run."""

    models: list[str]
    values: Array  # runs x models
    n_rows: Array  # how many rows of the input each value is the mean of
    metric: str
    deviations: Array  # the standard deviation of those rows; NaN if there is one
    names: list[str]  # of the runs
    are_splits: bool = False  # whether a fold or split column shows that the runs share training rows
    fold_count: int | None = None  # in one repeat of cross-validation

    def higher_is_better(self) -> bool:
        """Return the direction of a known metric, or True for scores whose name identifies no metric."""
        if not is_generic_name(self.metric):
            direction = get_named_direction(self.metric, self.values)
            cause = f"It is not known whether higher or lower values of {self.metric!r} are better"
        else:
            direction = None if any(map(mentions_loss, self.models)) else True
            cause = f"The names {listing(self.models)} may be those of losses, or of models trained on them"
        if direction is None:
            raise OptionError(
                t"{cause}. Pass {option('higher_is_better', True)} or {option('higher_is_better', False)}."
            )
        return direction


def get_column_role(name: Any) -> str | None:
    """Return the role that a column's name implies, ignoring case and punctuation.

    >>> [get_column_role(name) for name in ("Data Set", "cv_fold", "model_name", "model_1")]
    ['data_set', 'fold', 'model', None]
    """
    match = _ROLE.fullmatch(normalize_name(name))
    return match.lastgroup if match else None


def run_segments(results: Any, by: Any) -> tuple[dict[str, Any], list[Any]]:
    """The keys of each segment, and its rows without them. A `metric` column stays, to name the scores."""
    if by is None:
        return {}, [results]
    if isinstance(results, pd.DataFrame):
        results = results.reset_index([name for name in results.index.names if name in _listed(by)])
    codes, keys = segment_codes(read_keys("by", by, Reader(results)))
    keys = {name: values for name, values in keys.items() if get_column_role(name) != "metric"}
    frame = results.to_pandas() if hasattr(results, "to_pandas") else pd.DataFrame(results)
    frame = frame.drop(columns=[name for name in frame if str(name) in keys])
    return keys, [frame.iloc[rows] for rows in rows_by_code(codes)]


def read_runs(results: Any, run: Any, model: Any, score: Any, *, splits: bool) -> RunScores:
    """Read each model's score in each run.

    A frame with a `model` column is taken to be in long form. With `splits`, each run is a split of one
    data set.
    """
    if isinstance(results, pd.DataFrame):  # pivot and groupby leave the keys in the index
        levels = [name for name in results.index.names if name is not None and name not in results]
        results = results.reset_index(
            [name for name in levels if name in (model, *_listed(run)) or get_column_role(name)]
        )
    reader = Reader(results)
    free = [name for name in reader.names if name not in (model, *_listed(score))]
    known = _select_columns(free, *_KEY_ROLES)
    keys = known if run is None else _listed(run)
    unassigned = [name for name in free if name not in keys]
    others = _select_columns(unassigned, None)
    model = _find_column(unassigned, "model") if model is None else model
    if model is None:
        models = _listed(score) or others
        _check_model_count(len(models))
        if score is None:
            _check_model_columns(reader, models, keys)
        scores = pd.DataFrame({str(name): _numbers(reader, name) for name in models})
        scores = scores.melt(var_name="model", ignore_index=False)
        metric = "score"
    else:
        named = _listed(score) or [name for name in others if normalize_name(name) in _SCORE_NAMES] or others
        if len(named) != 1 or not keys:
            raise InputError(
                t"Say which column holds the scores ({option('score')}) and which the runs"
                t" ({option('run')}); there are {listing(reader.names, 20)}."
            )
        scores = pd.DataFrame({"model": _text(reader, model), "value": _numbers(reader, named[0])})
        metric = str(named[0])
        _check_model_count(scores["model"].nunique())
    if scores.empty:
        raise messages.no_rows()
    if (metric_column := _find_column(unassigned, "metric")) is not None:
        metric = _only_metric(reader, metric_column)

    _check_no_summary_rows(reader, keys)
    units = _independent_keys(reader, keys, splits)
    scores["run"] = _codes(reader, units)[scores.index] if units else scores.index
    replicates = [name for name in _select_columns(known, "row", *_REPLICATE_ROLES) if name not in units]
    if splits or _select_columns(units, *_REPLICATE_ROLES):
        _check_distinct(reader, scores, units, [])
    elif replicates:
        _check_distinct(reader, scores, units, replicates)
    first = scores.index.to_numpy()[np.unique(scores["run"], return_index=True)[1]]
    labels = [_text(reader, name)[first] for name in units] or [(first + 1).astype(str)]
    runs = _average(scores, units, metric, list(map(", ".join, zip(*labels, strict=True))))
    data_sets = _select_columns(known, "data_set") + _select_columns(units, None)
    if _count_groups(reader, data_sets) > 1 or runs.n_rows.max() > 1:
        return runs
    are_splits = _count_groups(reader, _select_columns(known, "fold", "split")) > 1
    return replace(runs, are_splits=are_splits, fold_count=_count_folds(reader, known))


def _select_columns(columns: list[Any], *roles: str | None) -> list[Any]:
    return [column for column in columns if get_column_role(column) in roles]


def _find_column(columns: list[Any], role: str) -> Any:
    """Return the only column that has `role`, or None. A column named exactly `role` takes precedence."""
    matches = [role] if role in columns else _select_columns(columns, role)
    if len(matches) > 1:
        raise InputError(f"Each of {listing(matches)} may name the {role}. Rename one of them to {role!r}.")
    return matches[0] if matches else None


def _count_groups(reader: Reader, names: list[Any]) -> int:
    """Return the number of distinct combinations of values in the columns `names`."""
    return len(pd.DataFrame(dict(enumerate(_read_codes(reader, names)))).drop_duplicates()) or 1


def _read_codes(reader: Reader, names: list[Any]) -> list[Array]:
    return [reader.read(str(name), reader.lookup(name)).coded()[0] for name in names]


def _count_folds(reader: Reader, keys: list[Any]) -> int | None:
    """Return the smallest number of folds in a repeat, or None if `keys` do not determine it."""
    fold_keys = _select_columns(keys, "fold")
    if len(fold_keys) != 1:
        return None
    folds = pd.Series(_read_codes(reader, fold_keys)[0])
    repeats = _read_codes(reader, _select_columns(keys, "row", "repeat"))
    counts = [folds.groupby(codes).nunique().min() for codes in repeats if codes.any()]
    if folds.nunique() <= _MAX_UNREPEATED_FOLDS:
        counts.append(folds.nunique())
    return min((int(count) for count in counts if count > 1), default=None)


def _check_no_summary_rows(reader: Reader, keys: list[Any]) -> None:
    for key in keys:
        for label in used_labels(reader.read(str(key), reader.lookup(key)))[2]:
            if isinstance(label, str) and _SUMMARY_LABEL.fullmatch(normalize_name(label)):
                raise InputError(
                    f"{key!r} has the value {label!r}, which looks like a summary of other rows. Remove those"
                    " rows, or rename the run."
                )


def _check_model_count(model_count: int) -> None:
    if model_count > MAX_MODELS:
        raise InputError(f"There are {model_count:,} models, and the limit is {MAX_MODELS:,}. Pass fewer.")


def _check_model_columns(reader: Reader, models: list[Any], keys: list[Any]) -> None:
    """Refuse a wide frame in which a column of `models` is a key, such as the model ids of a long frame."""
    key_count = _count_groups(reader, keys)
    columns = {name: _numbers(reader, name) for name in models}
    level_counts = {name: len(np.unique(values)) for name, values in columns.items()}
    max_level_count = max(level_counts.values(), default=0)
    has_fractions = any((values % 1).any() for values in columns.values())
    for name, values in columns.items():
        # A key holds integers, has fewer levels than the scores, and has each level once in every run.
        is_key = (
            1 < level_counts[name] < max_level_count
            and not (values % 1).any()
            and len(values) == key_count * level_counts[name] == _count_groups(reader, [*keys, name])
        )
        is_counter = (
            has_fractions and len(values) > 2 and values[0] in (0, 1) and (np.diff(values) == 1).all()
        )
        if is_key or is_counter or normalize_name(name) in _SCORE_NAMES:
            raise InputError(
                t"The column {name!r} does not look like one model's scores. Name the column of models in"
                t" {option('model')} and the columns of keys in {option('run')}, or list a column for each"
                t" model in {option('score')}."
            )


def _listed(names: Any) -> list[Any]:
    return [] if names is None else list(names) if is_array(names) else [names]


def _codes(reader: Reader, names: list[Any]) -> Array:
    keys = {str(name): reader.read(str(name), reader.lookup(name)) for name in names}
    return dense(group_codes("run", keys))


def _text(reader: Reader, name: Any) -> Array:
    column = reader.read(str(name), reader.lookup(name))
    codes = group_codes(str(name), {column.name: column})
    return np.array([str(level) for level in column.coded()[1]], object)[codes]


def _numbers(reader: Reader, name: Any) -> Array:
    column = reader.read(str(name), reader.lookup(name))
    levels = pd.Index([]) if column.levels is None else column.levels
    if len(texts := levels[pd.to_numeric(levels, errors="coerce").isna()]):
        raise InputError(
            t"{name!r} must be numeric, but has {listing(texts, 3)}. Correct those values, or name the"
            t" columns of scores in {option('score')}."
        )
    values = to_numbers(column)
    if column.missing is not None or not np.isfinite(values).all():
        raise InputError(f"{name!r} has missing or infinite scores. Every model needs a score in every run.")
    return values


def _only_metric(reader: Reader, column: Any) -> str:
    metrics = pd.unique(_text(reader, column))
    if len(metrics) > 1:
        raise InputError(f"The rows hold the metrics {listing(metrics)}. Pass the rows of one at a time.")
    return metrics[0]


def _independent_keys(reader: Reader, keys: list[Any], splits: bool) -> list[Any]:
    """The keys that tell runs apart: those of the data sets if there are several, and otherwise all."""
    data_sets = _select_columns(keys, "data_set")
    if splits:
        if data_sets and 0 < _codes(reader, data_sets).max() < _codes(reader, keys).max():
            raise OptionError(
                t"{option('n_train')} and {option('n_test')} describe the splits of one data set, but"
                t" {listing(data_sets)} names several. Pass one at a time, or leave the sizes out to compare"
                t" across the data sets."
            )
        return keys
    for outer in (data_sets, _select_columns(keys, None, "model", "metric")):
        if outer and _codes(reader, outer).any():
            return outer
    row_keys = _select_columns(keys, "row")
    split_keys = _select_columns(keys, "fold", "split")
    row_key_count = _count_groups(reader, row_keys)
    if 1 < row_key_count < _count_groups(reader, row_keys + split_keys):
        raise InputError(
            t"{listing(row_keys)} may name data sets, or repeats of {listing(split_keys)} on one data set."
            t" For data sets, pass {option('run', row_keys[0])}. For repeats, pass"
            t" {option('method', 'nadeau-bengio')}."
        )
    return row_keys if row_key_count > 1 else keys


def _check_distinct(reader: Reader, scores: pd.DataFrame, units: list[Any], replicates: list[Any]) -> None:
    """Refuse a seed or split that occurs twice, since some column that tells runs apart is missing."""
    within = {f"key_{i}": codes[scores.index] for i, codes in enumerate(_read_codes(reader, replicates))}
    repeated = scores[["run", "model"]].assign(**within).duplicated()
    if repeated.any():
        raise InputError(
            t"Each model needs one score for each {listing([*units, *replicates])}, and there are"
            t" several for {listing(scores['model'][repeated].unique())}. If another column names the"
            t" data set, pass it as {option('run')}. If it numbers the repeats or folds, name it 'repeat' or"
            t" 'fold', and include it in {option('run')} if you pass that."
        )


def _average(scores: pd.DataFrame, units: list[Any], metric: str, names: list[str]) -> RunScores:
    codes, models = pd.factorize(scores["model"])
    shape = int(scores["run"].max()) + 1, len(models)
    if min(shape) < 2:
        raise InputError(f"compare_runs needs two or more runs and models; got {shape[0]} and {shape[1]}.")
    cells = np.ravel_multi_index((scores["run"], codes), shape)
    n_rows = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    if not n_rows.all():
        raise InputError(
            f"Each model needs one score for each {listing(units)}, and some are missing for"
            f" {listing(models[~n_rows.all(axis=0)])}."
        )
    means = np.bincount(cells, scores["value"]).reshape(shape) / n_rows
    squares = np.bincount(cells, (scores["value"] - means.ravel()[cells]) ** 2).reshape(shape)
    deviations = np.sqrt(squares / np.where(n_rows > 1, n_rows - 1, np.nan))
    return RunScores(list(models), means, n_rows, metric, deviations, names)
