"""Compare models across data sets, seeds or repeated splits, from their scores alone."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from compare_auc.calls.options import (
    Adjustment,
)
from compare_auc.calls.public import public_call
from compare_auc.calls.tidy import stack
from compare_auc.errors import (
    OptionError,
    check_choice,
    check_number,
    listing,
    option,
    register_note_template,
)
from compare_auc.inference.across_runs import run_rows
from compare_auc.inference.contrasts import model_pairs
from compare_auc.inference.multiplicity import check_adjustment
from compare_auc.inputs.run_scores import RunScores, read_runs, run_segments
from compare_auc.inputs.score_direction import get_named_direction
from compare_auc.inputs.search_results import is_search, read_search
from compare_auc.settings import Settings

_UNKNOWN_SIZES = (
    t"Test sets are taken to be as large as training sets. For a sharper test, give {option('n_train')} and"
    t" {option('n_test')}."
)
_DEPENDENT_SPLITS = "The splits share training rows, so Wilcoxon's test finds differences too often."


@public_call
def compare_runs(
    results: Any,
    *,
    run: Any = None,
    model: Any = None,
    score: Any = None,
    by: Any = None,
    reference: Any = None,
    method: Literal["wilcoxon", "nadeau-bengio"] | None = None,
    n_train: float | None = None,
    n_test: float | None = None,
    higher_is_better: bool | None = None,
    p_adjust: Adjustment | None = "holm",
    confidence_level: float = 0.95,
) -> pd.DataFrame:
    """Compare each pair of models across data sets, or across repeated splits of one data set.

    Parameters
    ----------
    results : frame, mapping or fitted search
        A wide frame with a column for each model, or a long one with a row for each model and run. It may
        also be a fitted scikit-learn search or its `cv_results_`, whose candidates are compared in each
        metric. Columns are recognised by name, ignoring case and punctuation.
    run : str or list, optional
        The column, or columns, that name the data set. Its rows, such as seeds or folds, are averaged
        into one run. The default is any column named `dataset` or `task`. With only one data set, the
        columns `run`, `id`, `seed`, `repeat`, `fold` and `split` tell the runs apart.
    model, score : str, optional
        In a long frame, the columns of the models' names and of their scores. In a wide frame, `score`
        may list the models' columns.
    by : str or list, optional
        Columns that divide the rows into segments, such as the kind of task or the metric. Each segment is
        tested, and adjusted, by itself.
    method : {"wilcoxon", "nadeau-bengio"}, optional
        `"wilcoxon"` is the signed-rank test across data sets. It leaves out draws, and its p-value is
        exact, with ties too, for up to 1,023 data sets. `"nadeau-bengio"` is a t test across splits,
        and the default for a search and for one data set with a `fold` or `split` column.
    n_train, n_test : float, optional
        The rows in each split's training and test sets. They imply `method="nadeau-bengio"`. By default,
        their ratio comes from the `fold` column or from the search's splitter. If neither determines it, the
        two are taken as equal, with a note.
    higher_is_better : bool, optional
        By default, this follows from the name of the score's column, or the value in a `metric` column, such
        as `auc` or `val_rmse`. An unknown name raises an error. For a wide frame, or a name such as `score`,
        the default is true.
    p_adjust : str or None, default "holm"
        As in `compare`, except that there is no `"max-t"`.

    Returns
    -------
    pandas.DataFrame
        A row for each pair, with the mean scores, mean ranks, p-value and verdict. Across data sets,
        `p_omnibus` is Friedman's chi-squared test that three or more models are all equal. Wilcoxon's
        interval is for `median_difference`, which is Hodges and Lehmann's estimate.

    Notes
    -----
    Splits share training rows. If the differences over k splits have the mean d and the sample variance
    s², Nadeau and Bengio's statistic, on k - 1 degrees of freedom, is::

        t = d / sqrt((1 / k + n_test / n_train) s²)

    References
    ----------
    Demšar (2006), Statistical comparisons of classifiers over multiple data sets, JMLR 7, 1-30.

    Nadeau and Bengio (2003), Inference for the generalization error, Machine Learning 52, 239-281.

    Examples
    --------
    >>> import compare_auc as ca
    >>> scores = {"a": [0.70, 0.72, 0.69, 0.71], "b": [0.74, 0.75, 0.71, 0.76]}
    >>> ca.compare_runs(scores, n_train=900, n_test=100)[["difference", "p_value", "verdict"]].round(3)
       difference  p_value verdict
    0       0.035     0.02  better
    """
    alpha, adjustment = Settings(confidence_level=confidence_level).alpha, check_adjustment(p_adjust)
    check_choice("method", method, ("wilcoxon", "nadeau-bengio", None))
    check_choice("higher_is_better", higher_is_better, (True, False, None))
    if p_adjust == "max-t":
        raise OptionError(t"compare_runs cannot use {option('p_adjust', 'max-t')}. Choose another.")
    ratio = None
    if n_train is not None or n_test is not None:
        if method == "wilcoxon":
            raise OptionError(
                t"{option('n_train')} and {option('n_test')} go only with"
                t" {option('method', 'nadeau-bengio')}."
            )
        method = "nadeau-bengio"
        ratio = check_number("n_test", n_test, 0, np.inf) / check_number("n_train", n_train, 0, np.inf)
    default_direction = None
    if is_search(results):
        if any(value is not None for value in (run, model, by)):
            raise OptionError(t"A search takes no {option('run')}, {option('model')} or {option('by')}.")
        results, splitter_ratio = read_search(results, score)
        ratio = ratio or splitter_ratio
        score = "score"
        by = "metric"
        default_direction = True  # scikit-learn maximises every scorer
    keys, parts = run_segments(results, by)
    segments = [read_runs(part, run, model, score, splits=method == "nadeau-bengio") for part in parts]
    if higher_is_better is None:
        higher_is_better = default_direction
    else:
        _check_shared_direction(segments, higher_is_better)
    blocks = []
    for segment, runs in enumerate(segments):
        pairs = model_pairs(runs.models, reference)
        test_over_train, notes = _choose_test(runs, method, ratio)
        columns = run_rows(
            runs,
            pairs,
            test_over_train=test_over_train,
            higher_is_better=runs.higher_is_better() if higher_is_better is None else bool(higher_is_better),
            p_adjust=adjustment,
            alpha=alpha,
            remarks=notes,
        )
        blocks.append((np.full(len(pairs[0]), segment), columns | {"confidence_level": confidence_level}))
    return stack(keys, blocks)


def _check_shared_direction(segments: list[RunScores], higher_is_better: bool) -> None:
    """Refuse a `higher_is_better` that is meant for one of several metrics and would reverse another."""
    directions = {runs.metric: get_named_direction(runs.metric, runs.values) for runs in segments}
    contradicted = [metric for metric, direction in directions.items() if direction == (not higher_is_better)]
    if 0 < len(contradicted) < len(directions):
        raise OptionError(
            t"{option('higher_is_better', higher_is_better)} applies to every metric, and contradicts"
            t" {listing(contradicted)}. Pass the metrics of each direction in a separate call."
        )


def _choose_test(runs: RunScores, method: str | None, ratio: float | None) -> tuple[float | None, list[str]]:
    """Return n_test / n_train for Nadeau and Bengio's test, or None for Wilcoxon's, and the notes."""
    if method == "wilcoxon":
        return None, [_DEPENDENT_SPLITS] if runs.are_splits else []
    if ratio is not None:
        return ratio, []
    if runs.fold_count is not None:
        return 1 / (runs.fold_count - 1), [f"The runs are read as {runs.fold_count}-fold cross-validation."]
    if runs.are_splits:
        return 1.0, [register_note_template(_UNKNOWN_SIZES)]
    if method is not None:
        raise OptionError(
            t"{option('method', method)} needs {option('n_train')} and {option('n_test')}, or a fold column."
        )
    return None, []
