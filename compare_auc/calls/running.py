"""The exact AUC of a stream."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from compare_auc.calls.core import estimate
from compare_auc.calls.options import (
    Alternative,
    Interval,
    Metrics,
    NanPolicy,
)
from compare_auc.calls.public import public_call
from compare_auc.errors import InputError, OptionError, check_choice, check_count, option
from compare_auc.limits import MAX_ROWS
from compare_auc.streams.batches import join_labels, positive_of, read_batch
from compare_auc.streams.history import History
from compare_auc.streams.packing import packed, unpacked

_FORMAT = 1  # of the pickled state; docs/monitoring.md describes it


class RunningAUC:
    """The exact AUC of all the rows so far, or of the last `window` rows.

    Parameters
    ----------
    window : int, optional
        How many of the latest rows to keep. By default all rows are kept.
    pos_label : scalar, optional
        The positive class. It is needed unless the labels are boolean, 0 and 1, or -1 and 1.
    nan_policy : {"raise", "omit"}, default "raise"
        With `"omit"`, a row with a missing label or score is left out, and is counted.

    Notes
    -----
    The number of rightly ranked pairs is kept as an integer, so `value` is what `auc` gives for the same
    rows. An update costs O(log² n) a row on average. The object can be pickled.

    Examples
    --------
    >>> import compare_auc as ca
    >>> running = ca.RunningAUC(window=4)
    >>> running.update([1, 0, 1], [0.9, 0.4, 0.3]).value
    0.5
    >>> running.update([0, 0], [0.1, 0.2]).value
    0.6666666666666666
    """

    def __init__(
        self, window: int | None = None, *, pos_label: Any = None, nan_policy: NanPolicy = "raise"
    ) -> None:
        check_choice("nan_policy", nan_policy, ("raise", "omit"))
        if np.ndim(pos_label):
            raise OptionError(t"{option('pos_label')} must be one label; got {pos_label!r}.")
        self._history = History(None if window is None else check_count("window", window, 2, MAX_ROWS))
        self._pos_label = (
            pos_label.item() if isinstance(pos_label, np.number | np.bool_ | np.str_) else pos_label
        )
        self._nan_policy = nan_policy
        self._labels: list[Any] = []
        self._n_dropped = 0

    @property
    def window(self) -> int | None:
        """The most rows that are kept, or None if all are."""
        return self._history.window

    @property
    def n_pos(self) -> int:
        """The number of positive rows behind `value`."""
        return self._history.tally.n_pos

    @property
    def n_neg(self) -> int:
        """The number of negative rows behind `value`."""
        return self._history.tally.n_neg

    @property
    def value(self) -> float:
        """The AUC, which is NaN while a class is absent."""
        pairs = self.n_pos * self.n_neg
        return self._history.tally.doubled_wins / (2 * pairs) if pairs else float("nan")

    def update(self, y_true: ArrayLike, y_score: ArrayLike) -> Self:
        """Add a batch of rows. It may hold one class, or nothing. A rejected batch changes nothing.

        Parameters
        ----------
        y_true, y_score : array-like
            The label and the numeric score of each row, oldest first.

        Returns
        -------
        RunningAUC
            This object.

        Examples
        --------
        >>> RunningAUC().update([1, 0], [0.9, 0.4]).update([1], [0.3]).value
        0.5
        """
        batch, labels, dropped = read_batch(y_true, y_score, self._labels, self._pos_label, self._nan_policy)
        self._history.append(batch)
        self._labels, self._n_dropped = labels, self._n_dropped + dropped
        return self

    def merge(self, other: RunningAUC) -> Self:
        """Add the rows of another stream, as if they came after these.

        Parameters
        ----------
        other : RunningAUC
            A stream with the same `window` and `pos_label`. It is left as it is.

        Returns
        -------
        RunningAUC
            This object.

        Examples
        --------
        >>> RunningAUC().update([1], [0.9]).merge(RunningAUC().update([0], [0.4])).value
        1.0
        """
        if not isinstance(other, RunningAUC):
            raise OptionError(f"merge takes another RunningAUC; got {type(other).__name__}.")
        if other.window != self.window or positive_of(other._pos_label) != positive_of(self._pos_label):
            raise OptionError(
                t"Streams merge only if they have the same {option('window')} and {option('pos_label')};"
                t" got {self} and {other}."
            )
        labels = join_labels(self._labels, other._labels, self._pos_label)
        self._history.extend(*other._history.contents())
        self._labels, self._n_dropped = labels, self._n_dropped + other._n_dropped
        return self

    @public_call
    def estimate(
        self,
        *,
        metric: Metrics | None = None,
        interval: Interval | None = None,
        confidence_level: float = 0.95,
        alternative: Alternative = "two-sided",
        null: float | None = None,
        look: int | None = None,
        n_looks: int | None = None,
        planned_n: int | None = None,
    ) -> pd.DataFrame:
        """Estimate the AUC, or other metrics, of these rows with an interval and a test.

        The confidence level holds for one look, unless you pass `look` and `n_looks`, or
        `interval="anytime"`. Those are for a growing sample, so they do not go with a window.

        Returns
        -------
        pandas.DataFrame
            The result of `compare_auc.estimate`. Its `n_dropped` counts omitted rows over the whole stream.

        Examples
        --------
        >>> running = RunningAUC().update([1, 1, 0, 0], [4, 2, 3, 1])
        >>> running.estimate()["estimate"].tolist()
        [0.75]
        """
        if self.window is not None and not (look is n_looks is planned_n is None):
            raise OptionError("Repeated looks are at a growing sample, so they do not go with a window.")
        whole = self._history.tally.whole()
        side, place = np.nonzero(counts := whole.counts)
        frame = estimate(
            side,
            whole.scores[place],
            counts=counts[side, place],
            metric=metric,
            interval=interval,
            confidence_level=confidence_level,
            alternative=alternative,
            null=null,
            look=look,
            n_looks=n_looks,
            planned_n=planned_n,
        )
        return frame.assign(n_dropped=self._n_dropped)

    def __repr__(self) -> str:
        return f"RunningAUC(window={self.window}, pos_label={self._pos_label!r})"

    def __getstate__(self) -> dict[str, Any]:
        scores, counts = self._history.contents()
        return {
            "format": _FORMAT,
            "window": self.window,
            "pos_label": self._pos_label,
            "nan_policy": self._nan_policy,
            "labels": list(self._labels),
            "n_dropped": self._n_dropped,
            "scores": packed(scores),
            "counts": packed(counts.astype(np.min_scalar_type(counts.max(initial=0)))),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("format") != _FORMAT:
            raise InputError(
                f"This RunningAUC was saved in format {state.get('format')!r}, and this release reads format"
                f" {_FORMAT}. Upgrade compare_auc."
            )
        RunningAUC.__init__(
            self, state["window"], pos_label=state["pos_label"], nan_policy=state["nan_policy"]
        )
        self._labels, self._n_dropped = list(state["labels"]), state["n_dropped"]
        counts = unpacked(*state["counts"]).astype(np.int64).reshape(2, -1)
        self._history.extend(unpacked(*state["scores"]), counts)
