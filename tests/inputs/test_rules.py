"""Small inputs on which AUC tools give a plausible wrong number. Answers come from counting pairs."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx  # noqa: PT013
from sklearn.metrics import roc_auc_score

import compare_auc as ca
from tests.oracles import T, U, Y, labelled, row

BY, B = (np.array(values) for values in labelled([3, 5, 8, 9], [1, 2, 4, 6]))
NAN, INF = np.nan, np.inf


def every_auc(y, scores, **options):
    values = {ca.auc(y, scores, method=method, **options) for method in ("rank", "trapezoid", "pairs")}
    (value,) = values | {row(ca.estimate(y, scores, **options))["estimate"]}
    return value


@pytest.mark.parametrize(
    "scores",
    [
        *(B * 1e-14, B + 800, 1 + B * 2.0**-52, 2**60 + B, np.uint64(2**63 - 5) + B.astype(np.uint64)),
        *(B.astype(dtype) for dtype in ("f2", "f4", "i1", "u1", "u4", ">f8", ">i4", object)),
        1 + B.astype(np.longdouble) * np.finfo(np.longdouble).eps,
        [10**30 + int(b) for b in B],
        [10**400 + int(b) for b in B],
        [0.5 if b == 1 else 2**60 + int(b) for b in B],
        [1 + Decimal(int(b)) / 10**25 for b in B],
        [1 + Fraction(int(b), 10**25) for b in B],
        pd.array(2**60 + B, dtype="Int64"),
        pa.array([1 + Decimal(int(b)) / 10**25 for b in B]),
        pl.Series([1 + Decimal(int(b)) / 10**25 for b in B]),
        np.repeat(B, 2)[::2],
        B[:, None],
    ],
)
def test_scores_are_only_ever_compared(scores):
    assert every_auc(BY, scores) == 13 / 16


@pytest.mark.parametrize("make", [lambda x: pd.Series(x, dtype="Int64"), pl.Series, pa.array, list])
def test_a_missing_value_does_not_round_large_integers(make):
    scores = make([None, *(2**60 + B).tolist()])
    assert row(ca.estimate([1, *BY], scores, nan_policy="omit"))["estimate"] == 13 / 16


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (labelled([-0.0, -0.0, 1], [0.0, 0.0, -1]), 7 / 9),
        (labelled([7] * 2, [7] * 18), 1 / 2),
        (labelled([10, 8, 7, 5, 2], [9, 6, 4, 3, 1]), 17 / 25),
        (labelled(range(3, 9), range(3)), 1),
        (labelled([INF, INF, 5, -INF], [INF, 1, -INF, -INF]), 11 / 16),
        ((1 - BY, B), 3 / 16),
        (([1, 1, 0, 1, 0, 0, 1, 0, 0, 0], np.arange(9, -1, -1) / 10), 20 / 24),
        (([1, 1, 0, 1, 0, 0], [0.9, 0.8, 0.7, 0.4, 0.3, 0.2]), 8 / 9),
        (([1, 1, 0, 0], [True, False, False, False]), 3 / 4),
    ],
)
def test_exact_values(sample, expected):
    assert every_auc(*sample) == expected


def test_ties_count_half_in_every_metric_and_variance():
    result = row(ca.estimate(*labelled([2, 2, 2, 1, 0] * 4, [2, 1, 1, 0, 0] * 4)))
    assert (result["estimate"], result["std_error"] ** 2) == approx((7 / 10, 31 / 4750))
    assert row(ca.estimate(*labelled([7] * 2, [7] * 18), metric="average_precision"))["estimate"] == approx(
        0.1
    )
    metrics = [
        "partial_auc(max_fpr=0.3, standardize=False)",
        "partial_auc(max_fpr=0.3)",
        "partial_auc(max_fpr=1)",
    ]
    areas = ca.estimate(*labelled([10, 8, 7, 5, 2], [9, 6, 4, 3, 1]), metric=metrics)
    assert areas["estimate"].tolist() == approx([1 / 10, 31 / 51, 17 / 25])


def test_wide_counts_and_far_tails():
    negatives = np.arange(60_000)
    result = row(ca.estimate(*labelled(negatives + 20_000.5, negatives)))
    assert result["estimate"] == 46667 / 60000
    assert result["std_error"] ** 2 == approx(13333 / 8099865000, rel=1e-12)
    result = row(ca.compare(Y * 60, {"u": U * 60, "t": T * 60}))
    assert (result["statistic"], result["p_value"]) == approx((13.398, 6.2315e-41), rel=1e-4, abs=0)


@pytest.mark.parametrize(
    "make",
    [list, np.array, pd.Series, pl.Series, pa.array, np.ma.masked_invalid, lambda x: pd.array(x, "Float64")],
)
def test_a_missing_score_raises_or_is_counted(make):
    y, scores = labelled([3.0, NAN, 8, 9], [1, 2, NAN, 6])
    with pytest.raises(ca.InputError, match="'m' has 2 missing values, the first in row 1"):
        ca.estimate(y, {"m": make(scores)})
    with pytest.raises(ca.InputError, match="2 missing values"):
        ca.auc(np.array(y), make(scores))
    result = row(ca.estimate(y, make(scores), nan_policy="omit"))
    assert (result["estimate"], result["n_dropped"]) == (8 / 9, 2)


def test_a_missing_score_drops_the_row_for_all_models():
    scores = {"t": [None, *T[1:]], "u": [*U[:-1], NAN]}
    assert row(ca.compare(Y, scores, nan_policy="omit"))["p_value"] == approx(0.174231, abs=1e-6)


@pytest.mark.parametrize(
    ("labels", "positive"), [([NAN, *BY], None), ([NAN, *"ppppnnnn"], "p"), ([None, *(BY == 1)], None)]
)
def test_a_missing_label_is_not_a_class(labels, positive):
    with pytest.raises(ca.InputError, match="1 missing value"):
        ca.estimate(labels, [0, *B], pos_label=positive)
    assert row(ca.estimate(labels, [0, *B], pos_label=positive, nan_policy="omit"))["estimate"] == 13 / 16


def test_direction_is_never_guessed():
    worse = [2, 1, 7, 3, 5, 9, 8, 4, 10, 6, 12, 11]
    result = row(ca.compare(Y, {"w": worse, "t": T}))
    assert (result["difference"], result["p_wald"]) == approx((25 / 36, 8.126e-9), rel=1e-3, abs=0)
    assert "'w'" in result["note"]
    assert "reverse" in result["note"]
    assert "reverse" in row(ca.estimate(Y, worse, metric="average_precision"))["note"]
    assert row(ca.estimate(1 - BY, {"points": B}, reverse="points"))["estimate"] == 13 / 16


@pytest.mark.parametrize(("negative", "positive"), [("control", "case"), (1, 2), (2, 1), ("0", "1"), (0, -1)])
def test_the_positive_class_is_never_guessed(negative, positive):
    labels = np.where(BY, positive, negative)
    with pytest.raises(ca.InputError, match="pos_label"):
        ca.auc(labels, B)
    assert every_auc(labels, B, pos_label=positive) == 13 / 16


@pytest.mark.parametrize(
    "labels", [BY == 1, BY * 1.0, 2 * BY - 1, pd.Categorical(BY, [0, 1, 2]), pd.array(BY == 1)]
)
def test_plain_labels_need_no_pos_label(labels):
    assert every_auc(labels, B) == 13 / 16


@pytest.mark.parametrize(
    ("y", "scores", "options", "message"),
    [
        ([0, 1, 2, 1], [1, 2, 3, 4], {}, "exactly two labels"),
        (B / 10, BY, {}, "each other's place"),
        (BY, B, {"sample_weight": [1] * 7 + [-2]}, "not negative.*row 7"),
        (BY, B, {"sample_weight": [1] * 7 + [INF]}, "finite"),
        (
            BY,
            B,
            {"sample_weight": [1] * 7 + [NAN], "nan_policy": "omit"},
            "Every row needs its sample_weight",
        ),
        (BY, B, {"cluster": [1] * 7 + [None], "nan_policy": "omit"}, "Every row needs its cluster"),
        (BY, B, {"fold": [1] * 7 + [NAN]}, "Every row needs its fold"),
        (BY, B, {"counts": [1.5] * 8}, "whole numbers"),
        (BY, B, {"sample_weight": BY}, "one class"),
        (BY, B, {"sample_weight": 0 * BY}, "no rows"),
        (BY, B, {"sample_weight": list("abcdefgh")}, "numeric"),
        (BY, list("abcdefgh"), {}, "numeric or an ordered"),
        (BY, B.astype(str), {}, "numeric or an ordered"),
        (BY, pd.Categorical(list("abcdefgh")), {}, "numeric or an ordered"),
        (BY, B + 1j, {}, "numeric or an ordered"),
        (BY, B[:-1], {}, "7 rows"),
        (BY, np.c_[1 - B, B], {}, "predict_proba"),
        (BY, [[1, 2], [3]] * 4, {}, "one value a row"),
        (BY, None, {}, "must be an array"),
        ([], [], {}, "no rows"),
        ([1] * 8, B, {}, "one class"),
        (["a"] * 8, B, {"pos_label": "a"}, "one class"),
        (BY, B, {"pos_label": "1"}, "not among the labels"),
        ("y", "scor", {"data": {"y": BY, "score": B}}, "Did you mean 'score'"),
        ("y", "score", {}, "no data="),
        ("y", ["s", "s"], {"data": {"y": BY, "s": B}}, "more than once"),
        ("y", "s", {"data": pd.DataFrame(np.c_[BY, B, B], columns=["y", "s", "s"])}, "more than once"),
        (BY, {"a": B}, {"reverse": "b"}, "reverse names 'b'"),
        (BY, B, {"confidence_level": 95}, "confidence_level"),
        (BY, B, {"confidence_levl": 0.9}, "Did you mean 'confidence_level'"),
        (BY, B, {"nan_policy": "propagate"}, "nan_policy"),
        (BY, B, {"interval": "bca"}, "interval"),
        (BY, B, {"method": "permutation"}, "only compare"),
        (BY, B, {"method": "delong", "metric": "ks"}, "does not apply"),
        (BY, B, {"average": "micro"}, "only with multi_class"),
        (BY, B, {"null": 1.5}, "null"),
        (BY, B, {"n_resamples": 10**9}, "n_resamples"),
        (BY, B, {"workers": 0}, "workers"),
        (BY, B, {"rng": "x"}, "rng"),
    ],
)
def test_bad_input_names_its_cause(y, scores, options, message):
    with pytest.raises(ca.CompareAucError, match=message):
        ca.estimate(y, scores, **options)


LEVELS, GRADES = ["low", "mid", "high"], ["high", "high", "mid", "mid", "low", "low"]


@pytest.mark.parametrize(
    "scores",
    [
        pd.Categorical(GRADES, LEVELS, ordered=True),
        pl.Series(GRADES, dtype=pl.Enum(LEVELS)),
        pa.DictionaryArray.from_arrays([2, 2, 1, 1, 0, 0], LEVELS, ordered=True),
    ],
)
def test_an_ordered_category_ranks_by_its_order(scores):
    y = [1, 1, 1, 0, 0, 0]
    assert every_auc(y, scores) == 17 / 18
    assert row(ca.estimate(y, scores, metric="specificity(threshold='mid')"))["estimate"] == 2 / 3


def test_pandas_indexes_must_match():
    y, scores = pd.Series(BY), pd.Series(B)
    for call in (
        lambda: ca.auc(y, scores[::-1]),
        lambda: ca.estimate(y, scores.to_frame()[::-1]),
        lambda: ca.estimate(BY, scores, cluster=scores[::-1]),
        lambda: ca.estimate("y", scores[::-1], data=y.to_frame("y")),
    ):
        with pytest.raises(ca.InputError, match="reindex"):
            call()


def test_copies_inside_a_cluster_are_not_more_data():
    result = row(ca.estimate(Y * 5, T * 5, cluster=list(range(12)) * 5))
    assert result["std_error"] == approx(row(ca.estimate(Y, T))["std_error"]) == approx(0.120, abs=5e-4)


@pytest.mark.parametrize("method", ["delong", "hanley-mcneil", "bootstrap", "permutation", "venkatraman"])
def test_identical_rankings(method):
    result = row(ca.compare(Y, {"t": T, "same": 2 * np.array(T) + 1}, method=method, rng=0))
    assert (result["difference"], result["p_value"], result["verdict"]) == (0, 1, "inconclusive")


@pytest.mark.parametrize(
    "options",
    [
        *({"interval": name} for name in ("score", "wald", "logit", "newcombe")),
        *({"method": "bootstrap", "interval": name} for name in ("bca", "percentile", "basic", "normal")),
        {"method": "hanley-mcneil"},
        {"sample_weight": [0.1, 0.7, 0.3, 0.9, 1.1, 0.3]},
        {"cluster": [1, 2, 3, 1, 2, 3]},
    ],
)
def test_no_variance_gives_no_zero_width_and_no_p_of_zero(options):
    y, perfect = labelled([4, 5, 6], [1, 2, 3])
    one = row(ca.estimate(y, perfect, **options))
    assert one["estimate"] == one["conf_high"] == 1
    assert one["conf_low"] < 0.7
    assert one["p_value"] > 0.01
    if options.get("interval") not in ("logit", "newcombe") and options.get("method") != "hanley-mcneil":
        two = row(ca.compare(y, {"flat": [1] * 6, "perfect": perfect}, **options))
        assert two["difference"] == 0.5
        assert two["conf_low"] < 0.3
        assert two["p_value"] > 0.01
        assert "no variance" in two["note"]


def test_a_perfect_model_beats_a_constant_one_on_enough_rows():
    result = row(ca.compare([0, 1] * 50, {"flat": [1] * 100, "perfect": [0, 1] * 50}))
    assert result["verdict"] == "better"
    assert 0 < result["p_value"] < 1e-6


@pytest.mark.parametrize("method", ["delong", "hanley-mcneil", "bootstrap"])
def test_one_positive_has_no_standard_error(method):
    result = row(ca.estimate(*labelled([5], [1, 2, 4, 6]), method=method))
    assert result["estimate"] == 3 / 4
    assert result[["std_error", "conf_low", "conf_high", "p_value"]].isna().all()
    assert "No standard error" in result["note"]


def test_two_positives_can_be_resampled():
    result = row(ca.estimate(*labelled([20.5, 27.5], range(30)), method="bootstrap", rng=0))
    assert 0 < result["conf_low"] < result["estimate"] == 49 / 60 < result["conf_high"] <= 1
    assert "Few positives" in result["note"]


def test_swapping_the_models_flips_only_the_sign():
    forward, backward = (
        row(ca.compare(Y, dict(pair))) for pair in ([("u", U), ("t", T)], [("t", T), ("u", U)])
    )
    assert (forward["statistic"], backward["statistic"]) == approx((1.58114, -1.58114), abs=1e-5)
    assert forward["p_value"] == backward["p_value"] == approx(0.113846, abs=1e-6)
    assert forward["conf_low"] == approx(-backward["conf_high"])


def test_inputs_are_left_as_they_were():
    arrays = {"y": BY == 1, "s": B * 1.0, "w": B * 2.0, "c": B * 1.0}
    before = {name: values.copy() for name, values in arrays.items()}
    ca.auc(arrays["y"], arrays["s"])
    ca.estimate("y", "s", data=arrays, sample_weight="w", counts="c", metric=["auc", "ks"])
    for name, values in arrays.items():
        np.testing.assert_array_equal(values, before[name])
        assert values.flags.writeable


@pytest.mark.parametrize("metric", ["auc", "partial_auc(max_fpr=0.1)"])
@pytest.mark.parametrize("method", [None, "bootstrap"])
def test_no_sample_proves_that_two_models_are_the_same(metric, method):
    y, a = [1, 1, 0, 1, 0, 0, 1, 0, 0, 1], np.arange(10, 0, -1)
    options = {"metric": metric, "method": method, "margin": 0.001, "rng": 0}
    alike = row(ca.compare(y, {"a": a, "b": [9, 10, *a[2:]]}, **options))
    assert alike["conf_low"] < -0.01 < 0.01 < alike["conf_high"]
    assert (alike["p_value"], alike["verdict"]) == (1, "inconclusive")
    same = row(ca.compare(y, {"a": a, "b": 2 * a}, **options))
    assert same[["conf_low", "conf_high"]].tolist() == approx(alike[["conf_low", "conf_high"]].tolist())
    assert (same["difference"], same["p_value"], same["verdict"]) == (0, 1, "inconclusive")


def test_a_function_on_separated_classes_has_an_interval():
    y, perfect = labelled([4, 5, 6], [1, 2, 3])
    options = {"metric": roc_auc_score, "n_resamples": 64, "rng": 0}
    one = row(ca.estimate(y, perfect, **options))
    assert one["conf_low"] < 0.7 < one["conf_high"] == 1
    assert row(ca.compare(y, {"flat": [3] * 6, "perfect": perfect}, **options))["verdict"] == "inconclusive"


def test_a_function_gets_reversed_scores_exactly():
    scores = np.uint64(2**60) + B.astype(np.uint64)
    assert (
        row(ca.estimate(BY, scores, reverse=True, metric=roc_auc_score, n_resamples=2))["estimate"] == 3 / 16
    )
