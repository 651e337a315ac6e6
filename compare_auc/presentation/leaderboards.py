"""Summaries of many comparisons: a leaderboard, and a matrix of all pairs of models."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from compare_auc.errors import InputError, check_choice, option
from compare_auc.presentation.footnote import DROPPED_COUNTS, SIZES
from compare_auc.presentation.result_frames import (
    Row,
    blocks,
    is_significant,
    result_frame,
    rows_of,
    segment_keys,
    shared_value,
)
from compare_auc.presentation.winners import selection_columns
from compare_auc.presentation.words import segment_name

_CARRIED = (
    *(
        *SIZES,
        *DROPPED_COUNTS,
        "average",
        "weighted",
        "are_risks",
        "outcome",
        "censoring",
        "look",
        "n_looks",
        "planned_n",
        "ideal",
        "higher_is_better",
        "method",
        "n_resamples",
    ),
    *("confidence_level", "p_adjust", "n_comparisons"),
)


@dataclass(frozen=True)
class _ComparisonSet:
    """The comparisons of one metric in one segment."""

    name: dict[str, Any]
    rows: list[Row]
    models: list[Any]
    pairs: dict[frozenset[Any], Row]

    def between(self, model: Any, other: Any) -> Row:
        """The row that compares two models, with its difference as `model` minus `other`."""
        row = self.pairs.get(frozenset((model, other)))
        if row is None:
            raise InputError(
                t"The frame has no comparison of {model!r} with {other!r} ({_place(self.name)}). "
                t"Compare the models without {option('reference')}, and keep all the rows."
            )
        return row if row["model"] == model else {**row, "difference": 0 - row.get("difference", math.nan)}


def _place(name: dict[str, Any]) -> str:
    return segment_name({key: value for key, value in name.items() if value is not None}, name)


def _comparison_sets(frame: pd.DataFrame, needed: Sequence[str]) -> Iterator[_ComparisonSet]:
    frame = result_frame(frame, ["model", "reference", "metric", *needed], "compare()")
    keys = [*segment_keys(frame), "metric"]
    if "group" in frame and "group" not in keys:
        raise InputError("This frame compares groups, not models. Pass the result of compare().")
    if frame[["model", "reference"]].isna().to_numpy().any():
        raise InputError("Some rows name no model or no reference. Pass only rows from compare().")
    if "alternative" in frame and frame["alternative"].isin(["greater", "less"]).any():
        raise InputError(
            t"A one-sided test looks in one direction only, so it cannot rank models. "
            t"Compare the models with {option('alternative', 'two-sided')}."
        )
    for first, block in blocks(frame, keys):
        name, rows = {key: first.get(key) for key in keys}, rows_of(block)
        pairs = {frozenset((row["model"], row["reference"])): row for row in rows}
        if len(pairs) < len(rows):
            raise InputError(
                f"The frame compares the same two models more than once ({_place(name)}). "
                "Pass one result of compare(), or add a first column that tells the results apart."
            )
        models = dict.fromkeys(row[side] for row in rows for side in ("reference", "model"))
        yield _ComparisonSet(name, rows, list(models), pairs)


def significance_matrix(
    frame: pd.DataFrame, values: Literal["p_adjusted", "p_value", "difference"] = "p_adjusted"
) -> pd.DataFrame:
    """Arrange the comparisons of all pairs of models as a square table.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of a two-sided `compare` without ``reference``, so that it holds every pair.
    values : {"p_adjusted", "p_value", "difference"}, default "p_adjusted"
        What the cells hold. A difference is the row's model minus the column's.

    Returns
    -------
    pandas.DataFrame
        A row and a column for each model, with NaN on the diagonal. Segments, and metrics if there are
        several, are outer levels of the index.

    Examples
    --------
    >>> import compare_auc as ca
    >>> result = ca.compare("late", ["schedule", "logistic", "boosted"], data=ca.load_demo())
    >>> ca.significance_matrix(result, "difference").round(3)
    difference  schedule  logistic  boosted
    model
    schedule         NaN    -0.094   -0.090
    logistic       0.094       NaN    0.004
    boosted        0.090    -0.004      NaN
    """
    check_choice("values", values, ("p_adjusted", "p_value", "difference"))
    sets = list(_comparison_sets(frame, [values]))
    labels, cells = [], []
    for compared in sets:
        for model in compared.models:
            labels.append({**compared.name, "model": model})
            others = (other for other in compared.models if other != model)
            cells.append({other: compared.between(model, other).get(values) for other in others})
    index = pd.DataFrame(labels)
    if index["metric"].nunique() == 1:
        index = index.drop(columns="metric")
    models = dict.fromkeys(itertools.chain.from_iterable(compared.models for compared in sets))
    matrix = pd.DataFrame(cells, index=index.set_index(list(index)).index, columns=list(models), dtype=float)
    return matrix.rename_axis(columns=values)


def leaderboard(frame: pd.DataFrame) -> pd.DataFrame:
    """Rank the models from best to worst, within each segment and metric.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of a two-sided `compare`. It must compare the best model with every other, as it does
        when `compare` is called without ``reference``.

    Returns
    -------
    pandas.DataFrame
        A row for each model, with its ``rank`` and ``estimate``. ``difference`` and ``p_adjusted`` compare
        it with the model that is ranked first. ``could_be_best`` is true for that model and for those that
        the adjusted test cannot tell from it, which does not show that they are equally good. At the 95%
        level, the true best is among them at least 95% of the time.

        ``conf_low`` and ``conf_high`` bound all the models at once, so they hold for whichever was picked.
        ``corrected_estimate`` is the winner's estimate, less what being picked may have added to it.

    Examples
    --------
    >>> import compare_auc as ca
    >>> result = ca.compare("late", ["schedule", "logistic", "boosted"], data=ca.load_demo())
    >>> ca.leaderboard(result)[["model", "rank", "estimate", "could_be_best"]].round(3)
          model  rank  estimate  could_be_best
    0  logistic     1     0.748           True
    1   boosted     2     0.744           True
    2  schedule     3     0.654          False
    """
    needed = ["estimate_model", "estimate_reference", "difference", "p_adjusted"]
    sets = _comparison_sets(frame, [*needed, "higher_is_better", "confidence_level"])
    board = pd.DataFrame([entry for compared in sets for entry in _standings(compared)])
    later = [name for name in ("conf_low", "conf_high", "corrected_estimate") if name in board]
    rest = [name for name in board if name not in later]
    board = board[[*rest[: rest.index("estimate") + 1], *later, *rest[rest.index("estimate") + 1 :]]]
    unused = [name for name in _CARRIED if board[name].isna().all()]
    return board.drop(columns=unused).astype({"rank": "Int64", "could_be_best": "boolean"})


def _standings(compared: _ComparisonSet) -> Iterator[dict[str, Any]]:
    if any(row.get("method") == "venkatraman" for row in compared.rows):
        raise InputError(
            t"Venkatraman's test says that curves differ, not which is better, so it cannot rank models. "
            t"Compare the models with another {option('method')}."
        )
    values = dict.fromkeys(compared.models, math.nan)
    for side, column in {"model": "estimate_model", "reference": "estimate_reference"}.items():
        values |= {row[side]: row[column] for row in compared.rows if column in row}
    estimates = pd.Series(list(values.values()), pd.Index(compared.models, dtype=object), float)
    ideal = compared.rows[0].get("ideal")
    if ideal is None:
        ranks = estimates.rank(method="min", ascending=not compared.rows[0].get("higher_is_better"))
    else:
        ranks = (estimates - ideal).abs().rank(method="min")
    order = ranks.sort_values(kind="stable").index
    best, ranked = order[0], estimates.notna().any()
    *segment, metric = compared.name.items()
    selected = selection_columns(compared.pairs, estimates, best)
    shared = {name: shared_value(compared.rows, name) for name in _CARRIED}
    shared_note = shared_value(compared.rows, "note") or ""
    for model in order:
        if not ranked:
            against: Row = next(row for row in compared.rows if model in (row["model"], row["reference"]))
        else:
            against = {"difference": 0.0} if model == best else compared.between(model, best)
        yield {
            **dict([*segment, ("model", model), metric]),
            "rank": ranks.loc[model],
            "estimate": estimates.loc[model],
            **selected.get(model, {}),
            "difference": against.get("difference", math.nan),
            "p_adjusted": against.get("p_adjusted", math.nan),
            "could_be_best": True if ranks.loc[model] == 1 else is_undecided(against, len(order)),
            **shared,
            "note": against.get("note", shared_note),
        }


def is_undecided(row: Row, n_models: int) -> bool | None:
    """Whether the adjusted test fails to tell the two models apart, or None if there was no test."""
    if "p_adjusted" not in row:
        return None
    p = row["p_adjusted"]
    if str(row.get("p_adjust")).startswith(("none", "fdr")) and "p_value" in row:
        p = max(
            p, row["p_value"] * (n_models - 1) / 2
        )  # any of the others could beat the true best by chance
    return not is_significant({**row, "p_adjusted": p}, "p_adjusted")
