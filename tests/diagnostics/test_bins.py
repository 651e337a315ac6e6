"""The binning rule, through psi, score_bands and calibration_curve."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats

import compare_auc as ca
from tests.oracles import row

COUNTS = st.lists(st.sampled_from([1, 1, 1, 2, 3, 5, 40]), min_size=2, max_size=25)
GRADES = [2000, 3000, 2500, 1700, 500, 200, 100]


def index(expected, actual):
    """The PSI of two lists of counts is the sum of the two Kullback-Leibler divergences."""
    return stats.entropy(expected, actual) + stats.entropy(actual, expected)


def psi(expected, actual, **options):
    return row(ca.psi(expected, actual, **options))["psi"]


def labelled(counts):
    scores = np.repeat(np.arange(len(counts)), counts) / 32
    return np.arange(len(scores)) % 2, scores


@pytest.mark.parametrize("sign", [1, -1])
def test_a_dominant_value_hides_no_shift(sign):
    assert psi(sign * np.repeat([1, 0], [96, 4]), sign * np.repeat([1, 0], [40, 60])) == approx(2.00677, 1e-5)
    mostly_zero = sign * np.append(np.zeros(960), np.arange(1, 41))
    for moved in (-0.5, 0.5):
        assert psi(mostly_zero, np.where(mostly_zero == 0, moved, mostly_zero)) > 10
    assert psi([1] * 50, [1 + sign] * 50) > 1


@pytest.mark.parametrize(
    "spell",
    [
        lambda codes: codes,
        lambda codes: pd.Categorical(codes, ordered=True),
        lambda codes: pd.Categorical(codes),
        lambda codes: np.array(list("GFEDCBA"))[codes].tolist(),
    ],
)
def test_rare_grades_are_not_merged(spell):
    expected, actual = (np.repeat(range(7), counts) for counts in (GRADES, GRADES[:4] + GRADES[:3:-1]))
    assert psi(spell(expected), spell(actual[::-1])) == approx(0.12876, abs=1e-5)


def test_categories_outnumber_the_bins_and_are_matched_by_name():
    counts = np.arange(1, 31)
    grades = pd.Categorical(np.repeat(range(30), counts), ordered=True)
    assert ca.score_bands(np.arange(len(grades)) % 2, grades)["n"].tolist() == counts[::-1].tolist()
    later = pd.Categorical(np.repeat(range(30), counts[::-1]), range(35)[::-1])
    assert psi(grades, later) == approx(index(counts, counts[::-1]))
    bins = ca.psi(list("aab"), list("cbb"), per_bin=True)
    assert bins[["score_high", "n_expected", "n_actual"]].values.tolist() == [
        ["a", 2, 0],
        ["b", 1, 2],
        ["c", 0, 1],
    ]


@given(COUNTS, st.lists(st.integers(-2, 52), min_size=1, max_size=60), st.integers(2, 8))
def test_psi_reads_only_the_order_of_the_scores_in_either_direction(counts, actual, n_bins):
    expected, actual = 2 * np.repeat(np.arange(len(counts)), counts), np.array(actual)
    found = psi(expected, actual, n_bins=n_bins)
    assert psi(-expected, -actual, n_bins=n_bins) == approx(found)
    assert psi(np.exp(expected)[::-1], np.exp(actual), n_bins=n_bins) == found
    assert psi(expected, expected, n_bins=n_bins) == 0


@given(COUNTS, st.integers(2, 8))
def test_reversed_scores_give_the_same_bins_in_reverse(counts, n_bins):
    assume(counts != counts[::-1] or len(counts) % 2 == 0 or n_bins % 2 == 1)
    y, scores = labelled(counts)
    bands, mirrored = (ca.score_bands(y, x, n_bands=n_bins)[["n", "n_pos"]] for x in (scores, -scores))
    assert bands.values.tolist() == mirrored.values[::-1].tolist()


@given(COUNTS, st.integers(2, 8))
def test_the_three_calls_share_their_bins_and_dominant_values_stand_alone(counts, n_bins):
    y, scores = labelled(counts)
    bands = ca.score_bands(y, scores, n_bands=n_bins, reverse=True)
    assert ca.calibration_curve(y, scores, n_bins=n_bins)["n"].tolist() == bands["n"].tolist()
    assert ca.psi(scores, scores, n_bins=n_bins, per_bin=True)["n_expected"].tolist() == bands["n"].tolist()
    alone = bands["score_low"] == bands["score_high"]
    dominant = np.flatnonzero(np.array(counts) * n_bins >= len(y)) / 32
    assert set(dominant) <= set(bands["score_low"][alone])
    assert (bands["n"][~alone] <= 2.5 * len(y) / n_bins).all()


@pytest.mark.parametrize("size", [1000, 1001, 1005, 37])
def test_untied_scores_fill_ten_bins_evenly(size):
    sizes = ca.score_bands(np.arange(size) % 2, np.arange(size))["n"]
    assert len(sizes) == 10
    assert (abs(sizes - size / 10) < 1).all()


def test_psi_uses_the_deciles_of_the_expected_sample():
    rng = np.random.default_rng(0)
    expected = pd.DataFrame(rng.normal(size=(1000, 2)), columns=["a", "b"])
    actual = expected[expected["a"] + rng.normal(size=1000) > 0][["b", "a"]]
    deciles = pd.qcut(expected["a"], 10)
    counts = deciles.value_counts(sort=False), deciles[actual.index].value_counts(sort=False)
    assert ca.psi(expected, actual).set_index("model").loc["a", "psi"] == approx(index(*counts))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("edges", [[0.1, 0.3, 0.7], [-np.inf, 0.1, 0.3, 0.7, np.inf]])
def test_fixed_edges_cut_as_pandas_does(edges, dtype):
    expected, actual = np.random.default_rng(0).beta([[2], [3]], 3, (2, 500)).round(1)
    counts = [pd.cut(x, [-1, 0.1, 0.3, 0.7, 2]).value_counts() for x in (expected, actual)]
    assert psi(expected.astype(dtype), actual.astype(dtype), edges=edges) == approx(index(*counts))
    assert psi(expected.astype(dtype), expected) == 0


def test_decimals_meet_the_floats_and_edges_that_are_written_alike():
    decimals = [Decimal("0.1"), Decimal("0.3"), Decimal("0.7")]
    assert psi(decimals, [0.1, 0.3, 0.7]) == 0
    assert ca.psi(decimals, decimals, edges=[0.3], per_bin=True)["n_actual"].tolist() == [2, 1]


def test_equally_wide_bins_do_not_depend_on_the_float_type():
    y, scores = np.arange(22) % 2, np.repeat(np.arange(11) / 10, 2)
    for dtype in (np.float64, np.float32, np.float16):
        assert (
            ca.calibration_curve(y, scores.astype(dtype), strategy="uniform")["n"].tolist() == [4] + [2] * 9
        )


@pytest.mark.parametrize(
    ("expected", "actual", "options", "message"),
    [
        ([1, 2], [1, 2], {"edges": [2, 1]}, "increasing"),
        ([1, 2], [1, 2], {"edges": [1, np.nan]}, "increasing"),
        ([1, 2], [1, 2], {"edges": [1], "n_bins": 10}, "not both"),
        (["a", "b"], ["a", "b"], {"edges": [1]}, "holds categories"),
        (["a", "b"], [1, 2], {}, "categories in one sample"),
        (["0.1", "n/a"], ["0.2", "0.3"], {}, "holds numbers"),
        (pd.qcut(range(9), 3), pd.qcut(range(12), 3), {}, "different intervals"),
    ],
)
def test_psi_refuses_what_it_cannot_bin(expected, actual, options, message):
    with pytest.raises(ca.CompareAucError, match=message):
        ca.psi(expected, actual, **options)
