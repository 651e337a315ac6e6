"""An outcome that is a time to an event, which censoring may hide."""

import re
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, check_choice, listing, option, suggestion
from compare_auc.inputs.columns import Column, Reader, is_array
from compare_auc.inputs.keys import group_codes, read_keys
from compare_auc.inputs.outcomes.binary import read_positive, used_labels
from compare_auc.inputs.outcomes.ordinal import counted_up, distinct_values, refuse_class_options
from compare_auc.inputs.outcomes.outcome import Outcome, OutcomeSource, Screening, Targets
from compare_auc.inputs.request import Request
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import read_models, to_numbers

# The relative tolerance of R's `survival::aeqSurv`, within which two times differ only by rounding error.
_TIME_TOLERANCE = np.sqrt(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Survival(OutcomeSource):
    """Times to an event, with censoring, to pass as ``y_true``. Higher scores should mean higher risk.

    The default metric is Harrell's ``c_index``. A metric with a horizon, such as ``auc(time=365)`` or
    ``brier(time=365)``, is about the risk of the event by that time. For a model that predicts times or
    survival probabilities, name it in ``reverse``, or give one minus the probability.

    Parameters
    ----------
    time : array-like or str
        Each row's time of the event, or of its last follow-up.
    event : array-like or str
        1 or True for the event, and 0 or False for censoring. For any other coding, pass ``censored``.
    cause : scalar, optional
        With competing events, the value of ``event`` that is of interest. Every other value that does not
        mark censoring is a competing event.
    censored : scalar or list, optional
        The value or values of ``event`` that mark censoring, such as 1 in R's coding of 1 and 2. The default
        is 0. For competing events without any censoring, pass 0 explicitly.
    censoring : {"marginal", "conditional"}, optional
        Whether the censoring weights come from all rows together, or from quantile strata of each model's
        own score. By default they are marginal, and the call raises if censoring clearly depends on a score
        and the choice changes a result by more than its standard error. Harrell's C uses no weights.
    strata : array-like, str or list, optional
        For the C index of a stratified model, keys that both rows of a pair must share.

    Examples
    --------
    >>> import compare_auc as ca
    >>> outcome = ca.Survival(time=[2, 3, 5, 7, 8, 9], event=[1, 0, 1, 1, 0, 0])
    >>> result = ca.estimate(outcome, [0.9, 0.5, 0.4, 0.6, 0.2, 0.1])
    >>> result.loc[0, "metric"], float(result.loc[0, "estimate"])
    ('c_index', 0.9)
    """

    time: Any
    event: Any
    _: KW_ONLY
    cause: Any = None
    censored: Any = None
    censoring: str | None = None
    strata: Any = None

    def read(self, request: Request, reader: Reader) -> Targets:
        refuse_class_options(request, "a survival outcome")
        times, events = reader.read("time", self.time), reader.read("event", self.event)
        if self.cause is not None and request.pos_label is not None:
            raise OptionError(t"{option('cause')} names the event, so leave out {option('pos_label')}.")
        if self.censoring is not None:
            check_choice("censoring", self.censoring, ("marginal", "conditional"))
        if self.cause is None and self.censored is None:
            event = _read_event_indicator(events, request.pos_label)
            censored = ~event
        else:
            event, censored = _read_status(events, self.cause, self.censored, request.pos_label)
        stratum = (
            None if self.strata is None else group_codes("strata", read_keys("strata", self.strata, reader))
        )
        scores, columns = read_models(request.scores, request.reverse, reader)
        float_type = times.values.dtype.type if times.values.dtype.kind == "f" else np.float64
        outcome = FollowUp(
            events.name, event, _times(times), event, censored, stratum, float_type, self.censoring
        )
        return Targets(outcome, scores, [times, events, *columns])


def _times(column: Column) -> Array:
    times = to_numbers(column)
    bad = (times < 0) | np.isinf(times)
    bad = bad if column.missing is None else bad & ~column.missing
    if bad.any():
        raise InputError(
            f"Times must be finite and not negative, but {column.name!r} has {int(bad.sum()):,} other"
            f" value(s), the first being {times[bad][0]:g} at row {int(bad.argmax()):,}."
        )
    return times


def _read_event_indicator(column: Column, pos_label: Any) -> Array:
    """Return the event mask of a column that is coded 0/1, or has two labels of which one is `pos_label`."""
    if column.values.dtype != np.bool_:
        labels = used_labels(column)[2]
        if len(labels) > 2 or (pos_label is None and not set(labels) <= {0, 1}):
            competing = t" For competing events, name the one of interest in {option('cause')}."
            raise InputError(
                t"{column.name!r} must be 1 for an event and 0 for censoring, but has {listing(labels)}. Name"
                t" the labels that mark censoring in {option('censored')}."
                t"{competing if len(labels) > 2 else ''}"
            )
    return read_positive(column, pos_label)


def _find_label(name: str, label: Any, column: Column, labels: list[Any]) -> int:
    """Return the index in `labels` of `label`, which is the value of the option `name`."""
    if np.ndim(label) or label not in labels:
        raise InputError(
            t"{option(name, label)} is not among the labels in {column.name!r}, which are"
            t" {listing(labels)}.{suggestion(label, labels)}"
        )
    return labels.index(label)


def _find_censoring_labels(column: Column, labels: list[Any], censored: Any) -> list[int]:
    """Return the indices in `labels` that mark censoring. 0 and unused categories may be absent."""
    categories = [] if column.levels is None else column.levels.tolist()
    indices = []
    for label in censored if is_array(censored) else [0 if censored is None else censored]:
        if np.ndim(label) == 0 and label in (0, "0"):
            indices += [index for index, candidate in enumerate(labels) if candidate in (0, "0")]
        elif np.ndim(label) or label in labels or label not in categories:
            indices.append(_find_label("censored", label, column, labels))
    return indices


def _check_label_spelling(column: Column, labels: list[Any], named_indices: list[int]) -> None:
    """Raise if a competing event's label equals a named label, apart from case, whitespace or type."""
    keys = [re.sub(r"[\s\x00-\x1f]", "", str(label)).casefold() for label in labels]
    named_labels = {keys[index]: labels[index] for index in named_indices}
    for index, key in enumerate(keys):
        if index not in named_indices and key in named_labels:
            raise InputError(
                f"{column.name!r} has both {named_labels[key]!r} and {labels[index]!r}, and the second would"
                " count as a competing event. Spell them alike, or rename one if they are different events."
            )


def _read_status(column: Column, cause: Any, censored: Any, pos_label: Any) -> tuple[Array, Array]:
    """Return the event mask and the censoring mask. Rows in neither had a competing event."""
    codes, used_codes, labels = used_labels(column)
    censoring_indices = _find_censoring_labels(column, labels, censored)
    if censored is None and not censoring_indices and len(labels) > 1:
        raise InputError(
            t"{column.name!r} has {listing(labels)} and no 0, so censoring cannot be told from a competing"
            t" event. Name the labels that mark censoring in {option('censored')}. Only if no row is"
            t" censored, pass {option('censored', 0)}."
        )
    is_censored = np.isin(codes, used_codes[censoring_indices])
    event_labels = [label for index, label in enumerate(labels) if index not in censoring_indices]
    if cause is None and len(event_labels) > 1:
        raise InputError(
            t"{column.name!r} has several labels that do not mark censoring: {listing(event_labels)}. List"
            t" every censoring label in {option('censored')}. For competing events, name the one of interest"
            t" in {option('cause')}."
        )
    name, event_label = ("pos_label", pos_label) if cause is None else ("cause", cause)
    if event_label is None:
        return ~is_censored, is_censored
    event_index = _find_label(name, event_label, column, labels)
    if event_index in censoring_indices:
        raise InputError(
            t"{option(name, event_label)} is the label that marks censoring. Name an event, or name another"
            t" censoring label in {option('censored')}."
        )
    _check_label_spelling(column, labels, [event_index, *censoring_indices])
    return codes == used_codes[event_index], is_censored


def _compute_tolerance(time: Any) -> Any:
    """Return the rounding error allowed at `time`. The cap keeps whole numbers of any size distinct."""
    return np.minimum(_TIME_TOLERANCE * time, 0.5)


def _merge_near_ties(time: Array, sample: Sample) -> tuple[Array, Array]:
    """Return the times with near ties set to their minimum, and each row's index among the distinct times.

    A chain of near ties that spans more than the tolerance is dense data, and is not merged.
    """
    time_index = distinct_values(time, sample)
    distinct_times = np.empty(time_index.max() + 1)
    distinct_times[time_index] = time
    tolerance = _compute_tolerance(distinct_times)
    is_start = np.diff(distinct_times, prepend=-np.inf) > tolerance
    is_start[np.minimum.reduceat(time_index, np.unique(sample.bounds)[:-1])] = True
    if is_start.all():
        return time, time_index
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=len(is_start))
    ends = starts + lengths - 1
    is_start |= np.repeat(distinct_times[ends] - distinct_times[starts] > tolerance[ends], lengths)
    time_index = (np.cumsum(is_start, dtype=np.int32) - 1)[time_index]
    return distinct_times[is_start][time_index], time_index


@dataclass(frozen=True)
class FollowUp(Outcome):
    """A row with neither the event nor censoring had a competing event.

    `positive` marks the events that limit the precision. That is all of them, unless they are over half of
    a segment: the later ones then serve mostly as the earlier ones' controls.
    """

    kind = "survival"
    default_metric = "c_index"
    screening = Screening("c_index")

    time: Array
    event: Array
    censored: Array
    stratum: Array | None
    float_type: type = np.float64  # of the times as they were given
    censoring: str | None = None  # as in `Survival`
    max_score_strata: float = np.inf  # for conditional censoring weights
    moment: Array = None  # type: ignore[assignment]  # once arranged, the number of each distinct time
    horizon: float = np.inf  # only the events up to this time are counted

    def arranged(self, sample: Sample) -> Sample:
        time, moment = _merge_near_ties(self.time, sample)
        outcome = replace(self, time=time, moment=moment, positive=self._limiting(moment, sample))
        return replace(sample, outcome=outcome)

    def _limiting(self, moment: Array, sample: Sample) -> Array:
        negatives, events = sample.class_rows.T
        if (events <= negatives).all():
            return self.event
        upto, own = counted_up(moment, self.event * sample.copies, sample)
        return self.event & (
            (upto == own)[moment] | (2 * upto[moment] <= (negatives + events)[sample.segment])
        )

    def check(self, sample: Sample) -> None:
        if not self.event.any():
            raise InputError(f"{self.name!r} has no events, so no two rows can be compared.")
        first = self.time[self.event].min()
        if not ((self.time > first) | ~self.event & ((self.time == first) | ~self.censored)).any():
            raise InputError(
                "No two rows can be compared: no row is known to have gone without the event for longer than"
                " one that had it."
            )

    @np.errstate(over="ignore")
    def cut(self, horizon: float) -> float:
        """The horizon rounded as the times were, so that a float32 time of 0.3 is not after 0.3."""
        return float(self.float_type(horizon))

    def ended_by(self, horizon: float) -> Array:
        return self.time <= self.cut(horizon) + _compute_tolerance(horizon)

    def reaches_horizon(self, horizon: float) -> Array:
        """Return the mask of rows whose time is at or after `horizon`."""
        return self.time >= self.cut(horizon) - _compute_tolerance(horizon)

    def survives_horizon(self, horizon: float) -> Array:
        """Return the mask of rows known to be event-free at `horizon`. At a tied time, events come first."""
        return ~self.ended_by(horizon) | (self.censored & self.reaches_horizon(horizon))

    @property
    def is_conditional(self) -> bool:
        return self.censoring == "conditional"

    @property
    def censoring_columns(self) -> dict[str, Any]:
        """The result column that records conditional censoring weights. Without it, they are marginal."""
        return {"censoring": self.censoring} if self.is_conditional else {}

    def up_to(self, horizon: float) -> FollowUp:
        return replace(self, horizon=horizon, positive=self.event & self.ended_by(horizon))

    @property
    def reported(self) -> Array:
        return self.event & self.ended_by(self.horizon)

    @property
    def has_two_values(self) -> bool:
        """Whether the events are all at one time, and every other row is compared with all of them."""
        times = self.time[self.event]
        is_one_time = self.stratum is None and len(times) > 0 and times.min() == times.max()
        return bool(is_one_time and (self.time[self.censored] >= times[0]).all())

    @property
    def depends_on_strata(self) -> bool:
        return True

    @property
    def values(self) -> Array:
        return self.truth(slice(None))

    def truth(self, rows: Array | slice) -> Array:
        """A record array as scikit-survival has it, with a third field for competing events."""
        fields = self.event, self.time, ~(self.event | self.censored)
        return np.rec.fromarrays(
            [one[rows] for one in fields], formats="?,f8,?", names="event,time,competing"
        )

    def risk_order(self) -> Array:
        return np.where(self.event, self.time.max() + 1 - self.time, 0)

    def columns(self, sample: Sample) -> dict[str, Any]:
        return {"outcome": self.kind} | self.censoring_columns
