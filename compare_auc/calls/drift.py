"""The population stability index between two samples of scores."""

from contextlib import ExitStack
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from compare_auc.calls.options import (
    ArraysOrNames,
    NanPolicy,
)
from compare_auc.calls.public import public_call
from compare_auc.calls.tidy import tidy
from compare_auc.diagnostics.engine_scores import scores_on_engine
from compare_auc.diagnostics.stability import ScoresInMemory, psi_rows
from compare_auc.engines.detection import engine_of
from compare_auc.errors import OptionError, check_choice, check_count, option
from compare_auc.inputs.unlabelled import paired_models, read_edges, read_unlabelled
from compare_auc.kernels.threads import count_workers
from compare_auc.limits import MAX_BANDS


@public_call
def psi(
    expected: ArraysOrNames,
    actual: ArraysOrNames,
    *,
    n_bins: int | None = None,
    edges: ArrayLike | None = None,
    per_bin: bool = False,
    nan_policy: NanPolicy = "raise",
) -> pd.DataFrame:
    """Measure how far the distribution of scores has moved, by the population stability index.

    Parameters
    ----------
    expected, actual : array-like, mapping or frame
        The earlier and the later scores. Each is one array, or a mapping or frame with the same models.
        In a DuckDB relation or a Spark frame, every column is a model.
        Categories, ordered or not, and text are bins as they are, matched by name.
    n_bins : int, optional
        How many equal shares of `expected` to cut numbers into; 10 by default. A value that fills a share
        has a bin to itself, and so has every value if there are no more values than bins.
    edges : array-like, optional
        Fixed edges between the bins, in increasing order, in place of `n_bins`. A bin includes its upper
        edge, and the scores beyond the first and the last edge form bins too.
    per_bin : bool, default False
        Whether to give each bin's part of the index.
    nan_policy : {"raise", "omit"}, default "raise"
        With `"omit"`, the rows that have a missing score are left out, and are counted.

    Returns
    -------
    pandas.DataFrame
        A row for each model, or for each bin that either sample uses, with the index in `psi`.

    Notes
    -----
    With e and a the shares of the expected and the actual scores in a bin, the index is the sum over the
    bins of `(a - e) ln(a / e)`. Where a bin is empty in only one sample, that sample counts as having
    half a row in it.

    References
    ----------
    Siddiqi (2006), Credit Risk Scorecards, Wiley.

    Examples
    --------
    >>> import compare_auc as ca
    >>> round(float(ca.psi([1, 2, 3, 4], [1, 3, 3, 4], n_bins=2).loc[0, "psi"]), 4)
    0.2747
    """
    if n_bins is not None and edges is not None:
        raise OptionError(t"Pass {option('n_bins')} or {option('edges')}, not both.")
    n_bins = check_count("n_bins", 10 if n_bins is None else n_bins, 2, MAX_BANDS)
    check_choice("nan_policy", nan_policy, ("raise", "omit"))
    fixed = None if edges is None else read_edges(edges)
    with ExitStack() as held:
        (before, after), dropped, sizes = zip(
            *(_read(sample, nan_policy, held) for sample in (expected, actual)), strict=True
        )
        columns = psi_rows(
            paired_models(before, after), n_bins, fixed, count_workers(None, min(sizes)), per_bin=per_bin
        )
    return tidy(
        {}, columns["psi"], columns if per_bin else columns | {"n_dropped": sum(dropped)}, ordered=False
    )


def _read(sample: Any, nan_policy: str, held: ExitStack) -> tuple[dict[str, Any], int, int]:
    """Each model's distribution, the rows that were dropped, and the rows that are in memory."""
    if engine_of(sample):
        return *held.enter_context(scores_on_engine(sample, nan_policy)), 0
    scores, dropped = read_unlabelled(sample, nan_policy)
    return (
        {model: ScoresInMemory(own) for model, own in scores.items()},
        dropped,
        len(next(iter(scores.values())).values),
    )
