import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from pytest import approx  # noqa: PT013
from sklearn import calibration, metrics as sk
from statsmodels.stats.proportion import proportion_confint

import compare_auc as ca
from tests.oracles import row, samples, simulate

DATA = simulate(1000)


@given(samples(values=st.integers(-4, 4)), st.booleans())
def test_curves_are_scikit_learns(sample, weighted):
    y, s = sample
    weights = 1.0 + np.arange(len(y)) % 3 if weighted else None
    roc, pr = ca.roc_curve(y, s, sample_weight=weights, bands=True), ca.pr_curve(y, s, sample_weight=weights)
    np.testing.assert_allclose(
        roc[["fpr", "tpr", "threshold"]].T, sk.roc_curve(y, s, sample_weight=weights, drop_intermediate=False)
    )
    np.testing.assert_allclose(
        pr[["precision", "recall"]][::-1].T, sk.precision_recall_curve(y, s, sample_weight=weights)[:2]
    )
    assert roc["auc"].iloc[0] == approx(sk.auc(roc["fpr"], roc["tpr"]))
    assert (roc["conf_low"].between(0, roc["tpr"]) & roc["conf_high"].between(roc["tpr"], 1)).all()


def test_reversed_thresholds_are_in_the_users_units():
    roc = ca.roc_curve([1, 0, 1, 0], [500, 600, 700, 800], reverse=True)
    assert roc["threshold"].tolist() == [-np.inf, 500, 600, 700, 800]
    cells = ca.confusion_matrix([1, 0, 1, 0], [500, 600, 700, 800], threshold=roc["threshold"], reverse=True)
    assert cells["sensitivity"].tolist() == roc["tpr"].tolist()


@pytest.mark.parametrize("strategy", ["quantile", "uniform"])
def test_calibration_is_scikit_learns_with_wilsons_interval(strategy):
    curve = ca.calibration_curve("y", "a", data=DATA, n_bins=8, strategy=strategy)
    np.testing.assert_allclose(
        curve[["positive_rate", "mean_score"]].T,
        calibration.calibration_curve(DATA["y"], DATA["a"], n_bins=8, strategy=strategy),
    )
    np.testing.assert_allclose(
        curve[["conf_low", "conf_high"]].T,
        proportion_confint(curve["n_pos"], curve["n"], method="wilson"),
        atol=1e-12,
    )


def test_bands_are_the_deciles_from_the_top():
    bands = ca.score_bands("y", "a", data=DATA)
    deciles = DATA.groupby(pd.qcut(-DATA["a"], 10), observed=True)
    np.testing.assert_allclose(
        bands[["score_low", "score_high", "mean_score", "n"]],
        deciles["a"].agg(["min", "max", "mean", "size"]),
    )
    np.testing.assert_allclose(bands["lift"], deciles["y"].mean() / DATA["y"].mean())
    np.testing.assert_allclose(bands["cumulative_capture"], deciles["y"].sum().cumsum() / DATA["y"].sum())


def test_tied_scores_stay_in_one_band_and_counts_are_rows():
    data = simulate(300, digits=1)
    bands = ca.score_bands("y", "a", data=data, counts="count")
    assert (bands["score_low"].to_numpy()[:-1] > bands["score_high"].to_numpy()[1:]).all()
    pd.testing.assert_frame_equal(
        bands, ca.score_bands("y", "a", data=data.loc[data.index.repeat(data["count"])])
    )


def test_confusion_counts_are_scikit_learns():
    result = ca.confusion_matrix("y", ["a", "b"], data=DATA, threshold={"a": [0.3, 0.5], "b": 0.4})
    expected = [
        sk.confusion_matrix(DATA["y"], DATA[model] >= cut).ravel()
        for model, cut in [("a", 0.3), ("a", 0.5), ("b", 0.4)]
    ]
    np.testing.assert_array_equal(result[["tn", "fp", "fn", "tp"]], expected)


@pytest.mark.parametrize(
    "options", [{}, {"criterion": "closest"}, {"cost_fp": 1, "cost_fn": 4}, {"cost_fp": 1000, "cost_fn": 1}]
)
@given(samples(values=st.integers(0, 9)))
def test_the_best_threshold_beats_every_other(options, sample):
    y, s = sample
    every = ca.confusion_matrix(y, s, threshold=[np.inf, *range(10)])
    best = ca.best_threshold(y, s, n_resamples=64, rng=0, **options)

    def loss(x):
        if "cost_fp" in options:
            return options["cost_fp"] * x["fp"] + options["cost_fn"] * x["fn"]
        return (1 - x["sensitivity"]) ** (1 + len(options)) + (1 - x["specificity"]) ** (1 + len(options))

    assert row(loss(best)) == approx(loss(every).min())
    assert row(ca.confusion_matrix(y, s, threshold=row(best["threshold"])))["tp"] == row(best["tp"])
    assert row(best["conf_low"]) <= row(best["threshold"]) <= row(best["conf_high"])
    assert row(best["conf_low"]) < row(best["conf_high"])


@pytest.mark.parametrize(
    "call", [ca.roc_curve, ca.pr_curve, ca.score_bands, ca.calibration_curve, ca.best_threshold]
)
def test_every_segment_appears_even_with_one_class(call):
    data = DATA.assign(site=DATA["site"].mask((DATA.index < 50) & (DATA["y"] == 0), "empty"))
    result = call("y", ["a", "b"], data=data, by="site")
    assert result.groupby(["site", "model"]).ngroups == 8
