"""The public call that makes a review."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from compare_auc.calls.options import (
    Adjustment,
    Alternative,
    ArrayOrName,
    ArraysOrNames,
    Average,
    Interval,
    MarginSizes,
    Method,
    Metrics,
    MultiClass,
    NanPolicy,
    Numbers,
    Seed,
    Truth,
    split_options,
)
from compare_auc.calls.public import public_call, without_defaults
from compare_auc.engines.detection import engine_of
from compare_auc.engines.screening import held_columns
from compare_auc.engines.study import check_supported
from compare_auc.errors import OptionError, option
from compare_auc.inputs.request import Default
from compare_auc.metrics.text import implied_options
from compare_auc.presentation.decision import Decision, Requirement, decide
from compare_auc.presentation.words import plain
from compare_auc.review.assembly import Frames, Run, without
from compare_auc.review.detectors import detector_frames
from compare_auc.review.diagnosing import class_frames, curve_frames, grade_frames
from compare_auc.review.next_study import plan_frames
from compare_auc.review.outline import Outline
from compare_auc.review.provenance import checksum, seed_of, written
from compare_auc.review.result import Report


@public_call
def report(
    y_true: Truth,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    reference: Any = None,
    margin: MarginSizes | None = None,
    p_adjust: Adjustment | None = "holm",
    require: Requirement | None = None,
    any_model: bool = False,
    between: ArrayOrName | None = None,
    grade: ArrayOrName | None = None,
    null: float | Mapping[Any, Any] | pd.DataFrame | None = None,
    delta: Numbers | None = None,
    title: str = "Model review",
    sections: Sequence[str] | None = None,
    extra: Mapping[str, Any] | None = None,
    words: Mapping[str, str] | None = None,
    metric: Metrics | None = None,
    method: Method | None = None,
    interval: Interval | None = None,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    look: int | None = None,
    n_looks: int | None = None,
    planned_n: int | None = None,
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
) -> Report:
    """Make the whole review: a verdict, estimates, comparisons, segments, plots, a plan and the methods.

    Whatever cannot be done with these data is left out, and the review gives the reason.

    Parameters
    ----------
    require : str or mapping, optional
        What a model needs in order to be recommended, as in `passing`. By default it is "non-inferior" on a
        metric with a `margin`, and "better" on any other.
    any_model : bool, default False
        Whether the gate passes when one model meets `require`, and not only when all do.
    between : array-like or str, optional
        The period, site or sample of each row. The models are also judged within each group and across the
        groups, and if the groups differ, the verdict leads with them.
    grade : array-like or str, optional
        The rating grade of each row. With it, the probabilities are tested in each grade.
    delta : float or list, optional
        The difference to plan for. By default, two round differences just below the detectable one.
    title : str, default "Model review"
        The title of the document.
    sections : list of str, optional
        The sections to include, in order: any of "verdict", "estimates", "comparisons", "classes",
        "segments", "groups", "curves", "calibration", "decisions", "plan", "methods" and "record", and the
        headings in `extra`. By default, all that apply.
    extra : mapping, optional
        Your own content under each heading: a text, a frame, a mapping from captions to frames, or a list
        of these. A new section comes before the methods, and the name of a built-in one adds to it.
    words : mapping, optional
        Your own words for "rows", "positives", "negatives" and "clusters", and the unit of "time", as in
        `{"rows": "patients", "positives": "deaths", "time": "years"}`.
    by : array-like, str or list, optional
        One key or several that divide the rows into segments, whose results go beside the overall one.
    rng : int or numpy.random.Generator, optional
        The seed for resampling, which the review records. It is 0 by default.

    Returns
    -------
    Report
        The review. Its frames are attributes, and `save` writes it as HTML, Markdown, Word or Excel.

    Examples
    --------
    >>> import compare_auc as ca
    >>> review = ca.report("late", ["schedule", "boosted"], data=ca.load_demo())
    >>> review.comparisons["verdict"].tolist(), review.verdict[0][:32]
    (['better'], 'boosted is better than schedule:')
    """
    arguments = dict(locals())
    outline = Outline.of(sections, extra, words)
    given = without(without_defaults(report, arguments), "title", "sections", "extra", "words")
    question = {"reference": reference, "margin": margin, "p_adjust": p_adjust}
    given |= implied_options(given) | {"rng": seed_of(rng)}
    with ExitStack() as stack:
        held = None
        if engine := engine_of(data):
            request, settings = split_options(given)
            check_supported(engine, settings)
            held = stack.enter_context(held_columns(request))
        run = Run(
            without(given, *question, "by", "between", "grade", "null", "delta", "require", "any_model"),
            question,
            held=held,
        )
        sample = run.sample(by=by, between=between)
        frames: dict[str, Any] = run.overall(null) | run.segments(by) | run.groups(between)
        frames["gate"] = _decide_review(frames, require, any_model)
        of_classes = (
            sample.outcome.n_classes or sample.outcome.kind == "calls" or "class" in frames["estimates"]
        )
        diagnose = (
            detector_frames
            if sample.outcome.kind == "boxes"
            else class_frames
            if of_classes
            else curve_frames
        )
        frames |= diagnose(run, outline) | grade_frames(run, grade)
        if "plan" in outline or delta is not None:
            frames |= plan_frames(run, frames, delta)
    record = written(
        given | question, math.inf if engine else len(sample) + int(sample.segments.n_dropped.sum())
    )
    left_out = tuple(dict.fromkeys(run.left_out))
    return Report(
        plain(title), record, "" if engine else checksum(sample), outline=outline, left_out=left_out, **frames
    )


def _decide_review(frames: Frames, require: Requirement | None, any_model: bool) -> Decision | None:
    if (comparisons := frames.get("comparisons")) is None:
        if require is not None or any_model:
            raise OptionError(
                t"{option('require')} judges comparisons of models, and there is only one model."
            )
        return None
    return decide(
        comparisons,
        require,
        any_model=any_model,
        segments=frames.get("segment_comparisons"),
        groups=frames.get("group_comparisons"),
        group_heterogeneity=frames.get("group_heterogeneity"),
    )
