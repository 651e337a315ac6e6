"""Slow, obvious versions of what the library computes, and small samples to try them on."""

from fractions import Fraction

import numpy as np
import pandas as pd
from hypothesis import strategies as st

T = [5, 7, 8, 9, 11, 12, 1, 2, 3, 4, 6, 10]
U = [4, 9, 3, 12, 8, 7, 5, 1, 10, 2, 6, 11]
Y = [1] * 6 + [0] * 6


def labelled(positives, negatives):
    return [1] * len(positives) + [0] * len(negatives), [*positives, *negatives]


def pair_table(y, scores):
    """Positives x negatives: 1 for a pair ranked rightly, 1/2 for a tie."""
    y, scores = np.asarray(y, bool), np.asarray(scores)
    positives, negatives = scores[y][:, None], scores[~y]
    return (positives > negatives) + (positives == negatives) / 2


def exact_auc(y, scores):
    table = pair_table(y, scores)
    return Fraction(int(2 * table.sum()), 2 * table.size)


def delong_variance(table):
    return table.mean(1).var(ddof=1) / table.shape[0] + table.mean(0).var(ddof=1) / table.shape[1]


def simulate(rows=400, prevalence=0.3, seed=0, digits=None):
    """Three correlated models' probabilities, with a cluster, a fold, a segment and weights."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < prevalence).astype(int)
    common = rng.normal(size=rows)
    frame = pd.DataFrame({"y": y})
    for name, shift in {"a": 1.0, "b": 1.3, "c": 0.8}.items():
        frame[name] = 1 / (1 + np.exp(1 - shift * y - 0.8 * common - 0.6 * rng.normal(size=rows)))
    frame = frame if digits is None else frame.round(digits).clip(0.001, 0.999).assign(y=y)
    return frame.assign(
        user=rng.integers(rows // 8, size=rows),
        fold=rng.permutation(rows) % 4,
        site=rng.choice(["north", "south", "west"], rows),
        weight=rng.uniform(0.2, 5, rows),
        count=rng.integers(1, 4, rows),
    )


def row(frame):
    assert len(frame) == 1
    return frame.iloc[0]


SCORES = st.one_of(
    st.floats(allow_nan=False),
    st.sampled_from([0.0, -0.0, 1.0, 1 + 2.0**-52, 1 + 2.0**-51, np.inf, -np.inf, 5e-324]),
)


@st.composite
def samples(draw, models=1, values=SCORES, least=2):
    """Labels with at least `least` rows in each class, and that many models' scores."""
    extra = draw(st.lists(st.booleans(), max_size=24))
    y = np.array(draw(st.permutations([True] * least + [False] * least + extra)))
    return y, *(np.array(draw(st.lists(values, min_size=len(y), max_size=len(y)))) for _ in range(models))
