"""The one decision behind the recommendation, `passing` and the command's exit status."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from compare_auc.errors import InputError, OptionError, check_choice, listing, option
from compare_auc.inference.plausibility import IMPLAUSIBLE
from compare_auc.metrics.text import text_form
from compare_auc.presentation.result_frames import is_significant, looks_for_a_loss, result_frame, rows_of

MEETS: dict[str, tuple[str, ...]] = {
    "better": ("better",),
    "non-inferior": ("better", "equivalent", "non-inferior"),
    "equivalent": ("equivalent",),  # and a gain that lies within the margins, which `within_margin` shows
}

type Requirement = str | Mapping[Any, str]


def required_of(
    require: Requirement, metrics: Sequence[str], with_margins: Collection[str]
) -> dict[str, str]:
    """The verdict that each metric needs, once it is known that it could have it."""
    required = (
        {text_form(metric): verdict for metric, verdict in require.items()}
        if isinstance(require, Mapping)
        else dict.fromkeys(metrics, require)
    )
    if isinstance(require, Mapping) and len(required) < len(require):
        raise OptionError(t"{option('require')} must name each metric only once.")
    if not required or required.keys() - set(metrics):
        raise OptionError(
            t"{option('require')} names {listing(required) or 'no metric'}, and the metrics are"
            t" {listing(metrics)}."
        )
    for metric, verdict in required.items():
        check_choice("require", verdict, MEETS)
        if verdict != "better" and metric not in with_margins:
            raise OptionError(
                t"{option('require', verdict)} needs {option('margin')}, the largest loss in {metric} that"
                t" does not matter."
            )
    return required


@dataclass(frozen=True)
class Decision:
    """Which comparisons, and so which models, meet a requirement.

    Each of `frames` holds comparisons with a boolean column `meets`. The first is the main result, and any
    others are its segments and groups.
    """

    required: dict[str, str]  # the verdict that each metric needs
    frames: list[pd.DataFrame]
    is_explicit: bool  # whether the user stated the requirement
    any_model: bool

    @cached_property
    def passing(self) -> list[Any]:
        """The models that meet the requirement in all their comparisons, in the main result's order."""
        failing = {model for frame in self.frames for model in frame["model"][~frame["meets"]]}
        return [model for model in self.frames[0]["model"].unique() if model not in failing]

    @property
    def is_met(self) -> bool:
        """Whether the gate passes."""
        return bool(self.passing) if self.any_model else all(frame["meets"].all() for frame in self.frames)


def decide(
    comparisons: pd.DataFrame,
    require: Requirement | None = None,
    *,
    any_model: bool = False,
    segments: pd.DataFrame | None = None,
    groups: pd.DataFrame | None = None,
    group_heterogeneity: pd.DataFrame | None = None,
) -> Decision:
    """Judge `comparisons`, and the same comparisons within any `segments` and `groups`, against `require`.

    By default a metric with a margin requires "non-inferior", and any other "better". Every segment must meet
    the requirement. A group must do so only where `group_heterogeneity` shows that the difference varies, and
    otherwise fails only if the model is shown to be worse in it.
    """
    comparisons = result_frame(comparisons, ["model", "reference", "metric", "verdict"], "compare()")
    metrics = comparisons["metric"].unique().tolist()
    has_margin = comparisons.reindex(columns=["margin", "relative_margin"]).notna().any(axis=1)
    with_margins = set(comparisons["metric"][has_margin])
    if require is None:
        required = {metric: "non-inferior" if metric in with_margins else "better" for metric in metrics}
    else:
        required = required_of(require, metrics, with_margins)
        _check_attainable(comparisons, required)
    if any_model and comparisons["reference"].nunique() > 1:
        raise OptionError(t"{option('any_model')} needs a {option('reference')}.")
    frames = [_mark_rows(frame, required) for frame in (comparisons, segments) if frame is not None]
    if groups is not None:
        frames.append(
            _mark_rows(groups, required, is_exempt=~_find_varying_rows(groups, group_heterogeneity))
        )
    return Decision(required, frames, require is not None, any_model)


def _check_attainable(comparisons: pd.DataFrame, required: dict[str, str]) -> None:
    """Raise if no data could meet a requirement, since that would look like a failed gate."""
    for row in rows_of(comparisons[comparisons["metric"].isin(required)].drop_duplicates("metric")):
        verdict = required[row["metric"]]
        alternative = row.get("alternative", "two-sided")
        if row.get("method") == "venkatraman":
            raise OptionError(
                t"{option('method', 'venkatraman')} never says which model is better, so it cannot meet"
                t" {option('require', verdict)}."
            )
        if looks_for_a_loss(row) or (verdict == "equivalent" and alternative != "two-sided"):
            raise OptionError(
                t"With {option('alternative', alternative)}, no data can meet {option('require', verdict)} on"
                t" {row['metric']}. Leave {option('alternative')} out for a two-sided test."
            )


def _find_varying_rows(groups: pd.DataFrame, heterogeneity: pd.DataFrame | None) -> pd.Series:
    """Flag the rows of `groups` whose difference is shown to vary between the groups."""
    identity = ["model", "reference", "metric"]
    varying = [
        tuple(row[name] for name in identity)
        for row in ([] if heterogeneity is None else rows_of(heterogeneity))
        if "p_heterogeneity" in row and is_significant(row, "p_heterogeneity")
    ]
    return groups[identity].apply(tuple, axis=1).isin(varying)


def _mark_rows(frame: pd.DataFrame, required: dict[str, str], is_exempt: Any = False) -> pd.DataFrame:
    """Return the rows that have a requirement, with `meets`. An exempt row fails only if it is worse."""
    needed = frame["metric"].map(required)
    meets = is_exempt & frame["verdict"].ne("worse")
    for verdict, accepted in MEETS.items():
        meets |= needed.eq(verdict) & frame["verdict"].isin(accepted)
    if "within_margin" in frame:
        meets |= needed.eq("equivalent") & frame["within_margin"].eq(True)
    warnings = frame.reindex(columns=["model_warning", "reference_warning"])
    return frame.assign(meets=meets & ~warnings.isin(IMPLAUSIBLE).any(axis=1))[needed.notna()]


def passing(frame: pd.DataFrame, require: Requirement = "better") -> list[Any]:
    """List the models that meet a requirement against the reference, on every metric and in every segment.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `compare` with a ``reference``, or with two models.
    require : str or mapping, default "better"
        ``"better"``, ``"non-inferior"`` (or better) or ``"equivalent"``; or a mapping from the metrics that
        count to one of these. The last two need a ``margin``.

    Returns
    -------
    list of str
        The models that pass, in the frame's order. The verdicts are adjusted over all the models, so it is
        safe to pick any one that is listed. No model passes against a reference that is clearly below chance.

    Examples
    --------
    >>> import compare_auc as ca
    >>> models = ["schedule", "logistic", "boosted"]
    >>> result = ca.compare("late", models, data=ca.load_demo(), reference="logistic", margin="2%")
    >>> ca.passing(result, "non-inferior"), ca.passing(result)
    (['boosted'], [])
    """
    decision = decide(frame, require)
    rows = decision.frames[0]
    if rows["reference"].nunique() > 1:
        raise InputError(
            t"The models have different references. Compare them with one {option('reference')}."
        )
    sizes = rows.groupby("model")["metric"].size()
    if sizes.nunique() > 1 or (rows.groupby("model")["metric"].nunique() < rows["metric"].nunique()).any():
        raise InputError("Some models lack a comparison that others have. Pass all the rows of one result.")
    return decision.passing
