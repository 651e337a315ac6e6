"""The `--require` flag, which makes the exit status state the decision."""

from compare_auc.cli.flags import FlagValues, by_name, margin_of
from compare_auc.cli.output import tell
from compare_auc.errors import OptionError
from compare_auc.inference.margins import Margins
from compare_auc.metrics.text import text_form, to_metrics
from compare_auc.presentation.decision import Decision, required_of
from compare_auc.presentation.metric_labels import metric_name
from compare_auc.presentation.verdict_text import verdict_labels
from compare_auc.presentation.words import counted, joined, plain

_MOST_LISTED = 20


def take_requirement(given: FlagValues) -> FlagValues:
    """Remove `--require` and `--any-model` from `given`, check them, and return the library's options."""
    required = by_name("--require", given.pop("require", ()))
    any_model = given.pop("any_model", False)
    if any_model and not (required and "reference" in given):
        raise OptionError("--any-model needs --require and --reference.")
    if not required:
        return {}
    margins = Margins.of(margin_of(given["margin"]) if "margin" in given else None)
    # Without --metric, the names are checked only once the outcome has chosen the metric.
    named = [*filter(None, map(text_form, required)), *margins.by_metric] or ["the metric"]
    metrics = list(map(str, to_metrics(given["metric"]))) if "metric" in given else named
    required_of(required.get("", required), metrics, metrics if margins.shared else margins.by_metric)
    return {"require": required.get("", required), "any_model": any_model}


def announce_decision(decision: Decision | None) -> bool:
    """Return whether the gate passes, and name the failing rows on stderr. Without `--require`, it passes."""
    if decision is None or not decision.is_explicit:
        return True
    verdicts = [
        f"{verdict} on {metric_name({'metric': metric})}" for metric, verdict in decision.required.items()
    ]
    requirement = joined(verdicts if len(verdicts) > 1 else list(decision.required.values()))
    total = counted(sum(map(len, decision.frames)), "comparison")
    if decision.is_met:
        scope = f"by {joined(list(map(plain, decision.passing)))}" if decision.any_model else f"in {total}"
        tell([f"Requirement met: {requirement}, {scope}."])
        return True
    failures = [
        label
        for frame in decision.frames
        if not frame["meets"].all()
        for label in verdict_labels(frame[~frame["meets"]])
    ]
    more = [f"... and {len(failures) - _MOST_LISTED:,} more"] if len(failures) > _MOST_LISTED else []
    listed = [f"  {line}" for line in [*failures[:_MOST_LISTED], *more]]
    tell([f"Requirement not met: {requirement} is not shown in {len(failures):,} of {total}.", *listed])
    return False
