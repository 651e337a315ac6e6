"""Run the analyses of a review. Whatever cannot be done with these data is left out with its reason."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.calls.core import compare, estimate
from compare_auc.calls.drift import psi
from compare_auc.calls.flow import Rows, skeleton_of
from compare_auc.calls.options import (
    split_options,
)
from compare_auc.calls.subgroups import compare_groups, heterogeneity
from compare_auc.engines.screening import read_rows
from compare_auc.errors import CompareAucError, OptionError, option
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.validate import read_sample
from compare_auc.metrics.base import Metric
from compare_auc.metrics.text import to_metrics
from compare_auc.presentation.words import plain
from compare_auc.settings import PAIRED_ONLY

MOST_CURVES = 14

type Arguments = dict[str, Any]
type Frames = dict[str, pd.DataFrame | None]


def without(options: Arguments, *names: str) -> Arguments:
    return {name: value for name, value in options.items() if name not in names}


def only(options: Arguments, call: Callable[..., Any]) -> Arguments:
    accepted = inspect.signature(call).parameters
    return {name: value for name, value in options.items() if name in accepted}


@dataclass
class Run:
    """The analyses of one review, which share their validated rows."""

    options: Arguments
    question: Arguments
    left_out: list[str] = field(default_factory=list)
    held: Any = None  # on an engine, the columns, which are read only once
    arranged: dict[tuple[str, ...], Rows] = field(default_factory=dict)

    def rows(self, **keys: Any) -> Rows:
        """The rows in the segments of these keys. Each such arrangement is validated only once."""
        names = tuple(name for name, key in keys.items() if key is not None)
        if names not in self.arranged:
            request = split_options({"cluster": None} | self.options, **keys)[0]
            self.arranged[names] = (
                read_sample(request) if self.held is None else read_rows(self.held, request)
            )
        return self.arranged[names]

    def sample(self, **keys: Any) -> Sample:
        return skeleton_of(self.rows(**keys))

    def on_sample(self, call: Callable[..., pd.DataFrame], **options: Any) -> pd.DataFrame:
        """Make a public call on the validated rows, in place of the user's own."""
        rows = self.rows(by=options.get("by"), between=options.get("between"))
        return call(**options | {"y_true": rows if "fold" in options else rows.without_folds(), "data": None})

    @property
    def n_models(self) -> int:
        return len(self.sample().copy_groups or self.sample().models)

    @property
    def metrics(self) -> list[Metric]:
        return to_metrics(self.options.get("metric"), self.sample().outcome.default_metric)

    @property
    def unpaired(self) -> Arguments:
        """The options for all but `compare`, which alone can use a permutation test."""
        permuted = self.options.get("method") in PAIRED_ONLY and self.n_models > 1
        return without(self.options, "method", "interval") if permuted else self.options

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        """If these data do not allow an analysis, leave it out and record why."""
        try:
            yield
        except CompareAucError as error:
            self.left_out.append(f"{what}: {plain(error)}")

    def attempt(
        self, what: str, call: Callable[..., pd.DataFrame], options: Arguments
    ) -> pd.DataFrame | None:
        with self.optional(what):
            return self.on_sample(call, **options)
        return None

    def overall(self, null: Any) -> Frames:
        if self.n_models > 1:
            frames: Frames = {
                "comparisons": self.on_sample(compare, **self.options, **self.question),
                "estimates": self.on_sample(estimate, **self.unpaired, null=null),
            }
            if self.n_models > 2 and (
                self.question["reference"] is not None or "alternative" in self.options
            ):
                ranking = without(self.options, "alternative") | {"p_adjust": self.question["p_adjust"]}
                frames["all_pairs"] = self.attempt("The leaderboard", compare, ranking)
            return frames
        if self.question["reference"] is not None or self.question["margin"] is not None:
            raise OptionError(
                t"In a report, {option('reference')} and {option('margin')} compare models, and there is"
                t" only one."
            )
        return {"estimates": self.on_sample(estimate, **self.options, null=null)}

    def segments(self, by: Any) -> Frames:
        if by is None:
            return {}
        frames: Frames = {"segment_estimates": self.on_sample(estimate, **self.unpaired, by=by)}
        if self.n_models > 1:
            frames["segment_comparisons"] = self.on_sample(compare, **self.options, **self.question, by=by)
            pooling = without(self.unpaired, "interval", "alternative") | {"by": by}
            what = "The test of whether the difference varies"
            if pooling.keys() & {"look", "planned_n"}:
                self.left_out.append(f"{what}: it does not allow for repeated looks.")
            else:
                reference = {"reference": self.question["reference"]}
                frames["heterogeneity"] = self.attempt(what, heterogeneity, pooling | reference)
        return frames

    def groups(self, between: Any) -> Frames:
        """The results within each group, each model's change between groups, and that of its scores."""
        if between is None:
            return {}
        as_segments = replace(self, arranged={(): self.rows(), ("by",): self.rows(between=between)})
        frames = {
            f"group_{name.removeprefix('segment_')}": own
            for name, own in as_segments.segments(between).items()
        }
        options = self.unpaired | {"between": between, "p_adjust": self.question["p_adjust"]}
        if self.sample().copy_groups:
            return frames | {
                "groups": self.attempt("Each model's change between groups", compare_groups, options)
            }
        return frames | {
            "groups": self.on_sample(compare_groups, **options),
            "stability": self.stability(between),
        }

    def stability(self, between: Any) -> pd.DataFrame | None:
        """The PSI of each later group's scores against the first group's."""
        sample = self.rows(between=between)
        if not isinstance(sample, Sample) or sample.outcome.kind not in ("binary", "survival", "ordinal"):
            return None
        if len(sample.segments.keys) > 1:  # each class has its own scores
            return None
        if sample.weights is not None:
            self.left_out.append("The stability of the scores: PSI takes no weights.")
            return None
        ((key, names),) = sample.segments.keys.items()
        used = np.flatnonzero(np.diff(sample.bounds)).tolist()
        first, *later = (
            {model: own.original() for model, own in sample.only(one).scores.items()} for one in used
        )
        with self.optional("The stability of the scores"):
            frames = [psi(first, scores) for scores in later]
            for frame, group in zip(frames, used[1:], strict=True):
                frame.insert(0, key, [names[group]] * len(frame), allow_duplicates=True)
            return pd.concat(frames, ignore_index=True) if frames else None
        return None
