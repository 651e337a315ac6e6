import numpy as np
import pytest
from scipy import stats

from compare_auc.kernels.resample_counts import draw_counts


@pytest.mark.parametrize("size", [2, 20, 40, 500])
def test_counts_are_multinomial_within_each_stratum(size):
    rng = np.random.default_rng(size)
    counts = np.hstack([draw_counts([0, size, size + 100], rng) for _ in range(150)]).astype(int)
    assert (counts[:size].sum(axis=0) == size).all()
    assert (counts[size:].sum(axis=0) == 100).all()
    top = min(size, 4)
    observed = np.bincount(np.minimum(counts[:size], top).ravel()) / counts[:size].size
    exact = stats.binom(size, 1 / size)
    np.testing.assert_allclose(
        observed, [*exact.pmf(range(top)), exact.sf(top - 1)], atol=2 / counts[:size].size ** 0.5
    )
    values = rng.exponential(size=size)
    assert (values @ counts[:size] / size).var() == pytest.approx(values.var() / size, rel=0.06)


def test_lanes_and_neighbouring_rows_are_uncorrelated():
    counts = draw_counts([0, 50_000], np.random.default_rng(0)).astype(float)
    assert np.abs(np.corrcoef(counts.T) - np.eye(64)).max() < 0.022
    assert abs(np.corrcoef(counts[1:].ravel(), counts[:-1].ravel())[0, 1]) < 0.002
