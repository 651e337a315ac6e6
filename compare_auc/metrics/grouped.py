"""The group AUC: a weighted mean of each user's own AUC, with users as the sampling unit."""

from dataclasses import dataclass

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, check_choice, option
from compare_auc.inputs.keys import bounds_of
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.areas import place_rows, share_of_wins
from compare_auc.metrics.base import Metric
from compare_auc.metrics.ratio import Ratio
from compare_auc.metrics.scored import Scored

NO_MIXED_CLUSTER = "group_auc needs clusters with both classes, and there is none."


@dataclass(frozen=True)
class GroupAuc(Ratio):
    r"""The weighted mean of the AUCs within clusters, such as users. The call must have ``cluster``.

    Parameters
    ----------
    weighting : {"equal", "rows", "positives"}, default "equal"
        Whether clusters count equally, by their number of rows, or by their number of positives.

    Notes
    -----
    It is :math:`\sum_g w_g \mathrm{AUC}_g / \sum_g w_g` over the clusters :math:`g` that have both
    classes. The other clusters are dropped.


    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score, user = [0, 1, 0, 1], [0.1, 0.2, 0.5, 0.5], ["a", "a", "b", "b"]
    >>> result = ca.estimate(y, score, cluster=user, metric=ca.metrics.group_auc())
    >>> float(result.loc[0, "estimate"])
    0.75
    """

    name = "group_auc"
    drops_clusters = True
    averages_clusters = True
    uses_prevalence = True
    rank_based = True
    needs_both_classes = True
    undefined = "No cluster has both classes."
    weighting: str = "equal"

    def __post_init__(self) -> None:
        check_choice("group_auc's weighting", self.weighting, ("equal", "rows", "positives"))

    @property
    def methods(self) -> tuple[str, ...]:
        return "influence", "bootstrap"

    def check(self, sample: Sample) -> Metric:
        if sample.cluster is None:
            raise OptionError(t"group_auc needs {option('cluster')}, to say which rows belong to each user.")
        if sample.outcome.n_classes:
            raise OptionError(
                t"group_auc is for two classes; for each class in turn, pass {option('average', None)}."
            )
        return self

    def kept_rows(self, sample: Sample) -> Array:
        """The rows of the clusters that have both classes."""
        user = sample.clusters[0]
        positives, rows = np.bincount(user, sample.positive), np.bincount(user)
        return np.flatnonzero(((positives > 0) & (positives < rows))[user])

    def restrict(self, sample: Sample) -> Sample:
        if len(kept := self.kept_rows(sample)) == 0:
            raise InputError(NO_MIXED_CLUSTER)
        return sample.take(kept)

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        sample = scored.sample
        user, users = sample.clusters[0], sample.clusters[1][-1]
        bounds = bounds_of(user, users)
        totals = place_rows(sample, scored.score, user, bounds, np.empty(len(sample)))
        auc, weight = share_of_wins(totals), totals[:, 0] + totals[:, 1]
        if self.weighting == "equal":  # a user's own sampling weight is the mean of their rows'
            share = 1 / np.bincount(user, sample.counts)
        else:
            share = np.ones(users) if self.weighting == "rows" else totals[:, 1] / weight
        share[np.isnan(auc)] = 0  # within a fold, a user may have one class
        return (share * np.nan_to_num(auc))[user], share[user]

    def baseline(self, scored: Scored) -> float:
        return 0.5

    def unseen_step(self, scored: Scored, value: float) -> float:
        """How far one unseen row could move the value, given that a user's AUC lies from 0 to 1.

        The interval later multiplies this by the design effect, to allow for a whole unseen user.
        """
        return 1 / self.counted_rows(scored)
