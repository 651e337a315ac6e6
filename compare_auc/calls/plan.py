"""Sample size, power and detectable differences."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Literal

import pandas as pd
from numpy.typing import ArrayLike

from compare_auc.arrays import Array
from compare_auc.calls.flow import run_study
from compare_auc.calls.options import (
    Alternative,
    ArrayOrName,
    ArraysOrNames,
    Average,
    MarginSizes,
    Metrics,
    MultiClass,
    NanPolicy,
    Numbers,
    Seed,
    Truth,
    split_options,
)
from compare_auc.calls.public import public_call, without_defaults
from compare_auc.calls.tidy import stack
from compare_auc.errors import (
    InputError,
    OptionError,
    check_choice,
    check_count,
    join_options,
    listing,
    option,
)
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inference.margins import Margins
from compare_auc.inference.means_over_copies import averaged
from compare_auc.inputs.request import Default, Request
from compare_auc.limits import MAX_LOOKS
from compare_auc.planning.detectable import detectable_sizes
from compare_auc.planning.grid import read_aim, read_numbers
from compare_auc.planning.planner import assumed_plans, pilot_plans, read_methods, read_simulation
from compare_auc.planning.plans import DESIGNS, USUAL_POWER

type Variance = Literal[
    "binormal", "hanley-mcneil", "obuchowski", "delong", "influence", "bootstrap", "simulation"
]


@public_call
def plan(
    y_true: Truth | None = None,
    scores: ArraysOrNames | None = None,
    *,
    data: Any = None,
    auc: Numbers | None = None,
    delta: Numbers | None = None,
    n: Numbers | None = None,
    power: Numbers | None = None,
    width: Numbers | None = None,
    prevalence: Numbers | None = None,
    correlation: Numbers | None = None,
    spread: Numbers | None = None,
    margin: Numbers | MarginSizes | None = None,
    goal: Literal["superiority", "non-inferiority", "equivalence"] | None = None,
    design: Literal["paired", "unpaired", "one-sample"] | None = None,
    method: Variance | Sequence[Variance] | None = None,
    alternative: Alternative = "two-sided",
    confidence_level: Numbers | None = None,
    alpha: Numbers | None = None,
    n_comparisons: Numbers | None = None,
    cluster_size: Numbers | None = None,
    icc: Numbers | None = None,
    n_copies: Numbers | None = None,
    n_looks: int | None = None,
    interval: Literal["score", "wald"] | None = None,
    reference: Any = None,
    n_simulations: int | None = None,
    metric: Metrics | None = None,
    by: ArraysOrNames | None = None,
    cluster: ArraysOrNames | None = None,
    fold: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    reverse: str | Sequence[Any] | bool | None = None,
    nan_policy: NanPolicy = "raise",
    multi_class: MultiClass | None = None,
    average: Average | Default | None = Default.AVERAGE,
    labels: ArrayLike | None = None,
    n_resamples: int | None = None,
    stratify: bool | None = None,
    rng: Seed | None = None,
    workers: int | None = None,
) -> pd.DataFrame:
    """Solve for whichever of `n`, `power` and `delta` is left out, or for the `n` that gives a `width`.

    The variance comes from a pilot, or else from an assumed `auc`. `method` and the numbers from `auc` to
    `n_copies` may be lists, which give a row for each combination.

    Parameters
    ----------
    y_true, scores : array-like or str, optional
        The pilot's labels and scores, as they would be given to `compare`.
    auc : float or list, optional
        The reference's AUC, or its value of another `metric`. In a one-sample test it is the null value. A
        paired pilot measures it.
    delta : float or list, optional
        The true difference to plan for, model minus reference. Where lower is better, as for the Brier
        score, an improvement is negative. For a metric such as the calibration slope, it is the change in the
        distance from the ideal, so an improvement is negative too.
    n : int or list, optional
        The total number of rows. In an unpaired design, it is the total of the two groups.
    power : float or list, optional
        The chance of reaching the goal; 0.8 unless it is solved for.
    width : float or list, optional
        The full width that the two-sided interval should have on average.
    prevalence : float or list, optional
        The share of rows that are positive. By default it is the pilot's, or else 0.5.
    correlation : float or list, optional
        Without a pilot, the correlation of the two scores within a class; 0.5, 0.7 and 0.9 by default.
    spread : float or list, optional
        Without a pilot, the standard deviation of the positives' scores over the negatives'; 1 by default.
    margin : float, list, str or mapping, optional
        The largest loss that does not matter.
    goal : {"superiority", "non-inferiority", "equivalence"}, optional
        What the study should show. By default it is non-inferiority with a margin, and else superiority.
    design : {"paired", "unpaired", "one-sample"}, optional
        Two models on the same rows, two groups of equal size, or one model against the value `auc`. It is
        paired by default, unless the pilot has one model.
    method : str or list, optional
        Without a pilot, `"binormal"` (the default), `"hanley-mcneil"` or `"obuchowski"`. With one,
        `"delong"`, `"influence"` or `"bootstrap"`. In both cases, `"simulation"` runs the real test.
    confidence_level, alpha : float or list, optional
        The level of the test, given in either way. The defaults are 0.95 and 0.05.
    n_comparisons : int or list, optional
        The number that `alpha` is divided by. For a test of a difference, the default is the pilot's pairs
        times its segments; otherwise it is 1.
    cluster_size, icc : float or list, optional
        Without a pilot, the rows in a cluster and their intraclass correlation.
    n_copies : int or list, optional
        For a pilot with runs, readers or imputations, how many of them each such model will have. By default
        it is as many as in the pilot.
    n_looks : int, optional
        The number of equally spaced looks. `n` is then the rows at the last, and `power` is over all of them.
    interval : {"score", "wald"}, optional
        With a pilot, `"wald"` plans for the textbook test, and not for the default one.
    n_simulations : int, optional
        The number of studies that `method="simulation"` draws; 2,000 by default.

    Returns
    -------
    pandas.DataFrame
        A row for each plan, with `n`, `n_pos`, `n_neg`, `delta`, `power` and the assumptions behind them.
        `n_low` and `n_high` say how far off `n` may be. A pilot adds `detectable`, the difference that it can
        already show, and with clusters `n_clusters`.

    Notes
    -----
    In large samples, a two-sided test has the power that is asked for when::

        |delta| = (z(1 - alpha / 2) + z(power)) SE(n)

    Here z is the normal quantile and SE(n) the standard error with n rows. The plan adds the default
    test's allowances for skewness and for thin samples; docs/planning.md gives them and each variance.

    References
    ----------
    Hanley and McNeil (1982), The meaning and use of the area under a receiver operating characteristic
    (ROC) curve, Radiology 143, 29-36.

    Obuchowski and McClish (1997), Sample size determination for diagnostic accuracy studies involving
    binormal ROC curve indices, Statistics in Medicine 16, 1529-1542.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.plan(auc=0.8, delta=0.02, prevalence=0.1)[["correlation", "n", "n_pos"]]
       correlation      n  n_pos
    0          0.5  10740   1074
    1          0.7   6720    672
    2          0.9   2360    236
    """
    arguments = dict(locals())
    margins = Margins.of(margin) if isinstance(margin, str | Mapping) else None
    given = read_numbers(
        auc=auc,
        delta=delta,
        n=n,
        power=power,
        width=width,
        prevalence=prevalence,
        correlation=correlation,
        spread=spread,
        margin=margin if margins is None else 1.0,  # it stands in until the metric and the estimate are known
        confidence_level=confidence_level,
        alpha=alpha,
        n_comparisons=n_comparisons,
        cluster_size=cluster_size,
        icc=icc,
        n_copies=n_copies,
    )
    check_choice("design", design, (None, *DESIGNS))
    has_pilot = y_true is not None or scores is not None
    aim, given = read_aim(given, design or "paired", goal, alternative, has_pilot)
    check_choice("interval", interval, (None, "score", "wald"))
    aim = replace(
        aim,
        n_looks=1 if n_looks is None else check_count("n_looks", n_looks, 1, MAX_LOOKS),
        is_wald=interval == "wald",
        margins=margins,
    )
    request, settings = split_options(
        arguments, method=None, confidence_level=0.95, alternative="two-sided", n_looks=None, interval=None
    )
    methods = read_methods(method, has_pilot)
    simulation = read_simulation(methods, n_simulations, aim, settings)
    if not has_pilot:
        _refuse_pilot_options(without_defaults(plan, arguments))
        return _frame({}, [assumed_plans(given, aim, name, simulation) for name in methods])
    blocks = []
    for name in methods:
        simulated = name == "simulation"
        study = averaged(run_study(request, replace(settings, method=None if simulated else name)), settings)[
            0
        ]
        aim = replace(aim, design=design or ("paired" if len(study.models) > 1 else "one-sample"))
        blocks += pilot_plans(given, aim, study, reference, simulation if simulated else None)
    return _frame(study.segments.keys, blocks)


def _refuse_pilot_options(options: dict[str, Any]) -> None:
    of_pilot = {field.name for field in fields(Request)} | {
        "reference",
        "n_resamples",
        "stratify",
        "n_copies",
        "interval",
    }
    names = [name for name in options if name in of_pilot or (name == "metric" and options[name] != "auc")]
    if names:
        raise OptionError(
            t"Without a pilot, {join_options(names)} cannot be used."
            t" Give {option('y_true')} and {option('scores')} too."
        )


_ORDER = (
    "model", "reference", "metric", "n_copies", "n", "n_pos", "n_neg", "n_more", "n_pos_more", "n_low",
    "n_high", "n_clusters", "n_clusters_more", "auc", "delta", "width", "power", "power_error", "prevalence",
    "correlation", "spread", "cluster_size", "icc", "positive_share", "n_pilot", "detectable", "design",
    "goal", "solved_for",
)  # fmt: skip


def _frame(keys: Any, blocks: list[tuple[Array, Columns]]) -> pd.DataFrame:
    """The answer comes first, and then the settings in their usual order."""
    frame = stack(keys, blocks)
    leading, rest = list(frame)[: len(keys)], list(frame)[len(keys) :]
    return frame[leading + sorted(rest, key=lambda name: (*_ORDER, name).index(name))]


@public_call
def detectable_difference(comparisons: pd.DataFrame, *, power: float = USUAL_POWER) -> pd.Series:
    """Find the size of difference that each comparison had the power to show.

    Parameters
    ----------
    comparisons : pandas.DataFrame
        A result of `compare` or `compare_groups`.
    power : float, default 0.8
        The chance of showing the difference.

    Returns
    -------
    pandas.Series
        The size for each row of `comparisons`. It is NaN where there is no variance, and for a metric that
        is judged by its distance from an ideal, for which `plan` gives it.

    Notes
    -----
    In large samples it is `(z(1 - alpha / 2) + z(power)) std_error`, where z is the normal quantile. It
    includes the test's allowances, as `plan` does, and does not use the size of the difference seen.

    Examples
    --------
    >>> import compare_auc as ca
    >>> result = ca.compare("late", ["logistic", "boosted"], data=ca.load_demo())
    >>> (ca.detectable_difference(result) / result["std_error"]).round(2).tolist()
    [2.8]
    """
    needed = ("std_error", "confidence_level", "alternative")
    if not isinstance(comparisons, pd.DataFrame) or not set(needed) <= set(comparisons):
        raise InputError(f"Pass the result of compare(), with its columns {listing(needed)}.")
    sizes = detectable_sizes(comparisons, power)
    return pd.Series(sizes, comparisons.index, name="detectable")
