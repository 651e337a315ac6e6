"""The smooth calibration curve, against patsy, statsmodels, a general optimiser and simulation."""

import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.api as sm
from scipy import optimize, stats
from scipy.special import expit, log_expit, logit

import compare_auc as ca
from compare_auc.diagnostics import calibration_curves
from compare_auc.kernels import spline

CURVE_COLUMNS = ["positive_rate", "conf_low", "conf_high"]
KNOTS = np.array([-3.0, -1.5, 0.5, 2.0])


def fit_curve(y, scores, **options):
    return ca.calibration_curve(y, scores, strategy="smooth", **options)


def simulate_overconfident(row_count, seed=0, mean=-1.0):
    """Return labels and probabilities whose log odds are twice the true ones."""
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(mean, 1.5, row_count)
    return rng.random(row_count) < expit(log_odds), expit(2 * log_odds)


def build_patsy_basis(x, knots=KNOTS):
    return np.asarray(patsy.cr(x, knots=knots[1:-1], lower_bound=knots[0], upper_bound=knots[-1]))


def interpolate_limits(curve, scores):
    return [np.interp(scores, curve["mean_score"], curve[name]) for name in ("conf_low", "conf_high")]


@pytest.mark.parametrize("knots", [KNOTS, KNOTS[:3], np.array([-4, -3.9, 0, 1, 1.5, 4])])
def test_basis_matches_patsy(knots):
    x = np.linspace(-6, 6, 97)
    np.testing.assert_allclose(spline.build_spline_basis(x, knots), build_patsy_basis(x, knots), atol=1e-10)


@pytest.mark.parametrize("is_separated", [False, True])
def test_fit_maximizes_jeffreys_penalized_likelihood(is_separated):
    y, scores = simulate_overconfident(80)
    y = scores > 0.5 if is_separated else y
    design = build_patsy_basis(logit(scores))

    def compute_loss(coefficients):
        log_odds = design @ coefficients
        information = (design.T * expit(log_odds) * expit(-log_odds)) @ design
        return -log_expit(np.where(y, log_odds, -log_odds)).sum() - np.linalg.slogdet(information)[1] / 2

    fit = spline.fit_firth_logistic(design, np.column_stack([~y, y]).astype(float), np.ones(2))
    expected = optimize.minimize(compute_loss, np.zeros(len(KNOTS)))
    np.testing.assert_allclose(fit.coefficients, expected.x, atol=0.03)


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.SpecificationWarning")
@pytest.mark.parametrize("design", ["independent", "weights", "clusters"])
def test_large_sample_band_matches_statsmodels_sandwich(design, monkeypatch):
    """Firth's penalty and Student's quantile are negligible with 40,000 rows in 2,000 clusters."""
    monkeypatch.setattr(calibration_curves, "_choose_knots", lambda *_: KNOTS)
    y, scores = simulate_overconfident(40_000)
    weights = np.ones(len(y))
    groups = np.arange(len(y))
    options = {}
    if design == "weights":
        weights = options["sample_weight"] = np.where(y, 1, 5) * (1 + groups % 3)
    if design == "clusters":
        groups = options["cluster"] = np.argsort(np.argsort(y + groups % 2, kind="stable")) // 20
    model = sm.GLM(y, build_patsy_basis(logit(scores)), sm.families.Binomial(), var_weights=weights)
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups})
    curve = fit_curve(y, scores, **options).query("0.01 < mean_score < 0.95")
    expected = fit.get_prediction(build_patsy_basis(logit(curve["mean_score"].to_numpy())), which="linear")
    fitted, low, high = logit(curve[CURVE_COLUMNS].to_numpy().T)
    assert (np.abs(fitted - expected.predicted) < 0.1 * expected.se).all()
    np.testing.assert_allclose(high - low, 2 * stats.norm.ppf(0.975) * expected.se, rtol=0.03)


def test_band_covers_overconfident_model():
    draw_count = 150
    y, scores = simulate_overconfident(1000 * draw_count, mean=-2)
    curves = fit_curve(y, scores, by=np.repeat(np.arange(draw_count), 1000))
    log_odds = stats.norm.ppf([0.05, 0.25, 0.5, 0.75, 0.95, 0.99], -2, 1.5)
    limits = np.array([interpolate_limits(x, expit(2 * log_odds)) for _, x in curves.groupby("segment")])
    coverage = ((limits[:, 0] <= expit(log_odds)) & (expit(log_odds) <= limits[:, 1])).mean(axis=0)
    assert 0.92 < coverage.mean() < 0.98
    assert coverage.min() > 0.85


@pytest.mark.parametrize("row_count", [200, 2000])
def test_counts_equal_repeated_rows(row_count):
    y, scores = simulate_overconfident(row_count)
    counts = np.arange(row_count) % 3 + 1
    expected = fit_curve(np.repeat(y, counts), np.repeat(scores, counts))
    pd.testing.assert_frame_equal(fit_curve(y, scores, counts=counts), expected, rtol=1e-6)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_nearly_equal_weights_of_any_scale_give_unweighted_curve(scale):
    y, scores = simulate_overconfident(400)
    weights = scale * np.r_[1.001, np.ones(399)]
    weighted = fit_curve(y, scores, sample_weight=weights)
    expected = fit_curve(y, scores)
    np.testing.assert_allclose(weighted[CURVE_COLUMNS], expected[CURVE_COLUMNS], atol=1e-3)


@pytest.mark.parametrize(("floor", "cap"), [(0, 1), (0.05, 0.8)])
def test_floor_and_cap_get_own_rates(floor, cap):
    y, scores = simulate_overconfident(1000)
    scores = np.select([scores < 0.05, scores > 0.8], [floor, cap], scores)
    curve = fit_curve(y, scores).set_index("mean_score")
    for score in (floor, cap):
        labels = y[scores == score]
        wilson = stats.binomtest(labels.sum(), len(labels)).proportion_ci(method="wilson")
        assert curve.loc[score, "positive_rate"] == pytest.approx(labels.mean())
        assert curve.loc[score, CURVE_COLUMNS[1:]].tolist() == pytest.approx(list(wilson), abs=0.005)


def test_misclassified_scores_of_zero_and_one_do_not_affect_spline():
    y, scores = simulate_overconfident(400)
    curve = fit_curve(np.r_[y, True, False], np.r_[scores, 0, 1])
    np.testing.assert_allclose(curve[CURVE_COLUMNS][1:-1], fit_curve(y, scores)[CURVE_COLUMNS], atol=0.005)
    assert (curve.eval("conf_high - conf_low").iloc[[0, -1]] > 0.7).all()


@pytest.mark.parametrize("grade_count", [1, 2, 9])
def test_few_distinct_scores_get_own_rates(grade_count):
    y, _ = simulate_overconfident(300)
    scores = (np.arange(300) % grade_count + 1) / 10
    expected = pd.Series(y).groupby(scores).mean()
    np.testing.assert_allclose(fit_curve(y, scores)["positive_rate"], expected)


NOISE = np.random.default_rng(0).normal(size=300)
DEGENERATE_SCORES = {
    "normal": expit(NOISE),
    "saturated": expit(200 * NOISE),
    "bimodal": expit(12 * np.sign(NOISE) + NOISE),
    "grades with rounding error": np.resize([0.1, 0.3, 0.8], 300) + 1e-13 * NOISE,
    "constant with outliers": np.where(np.arange(300) < 8, expit(NOISE), 0.3 + 1e-14 * NOISE),
}


@pytest.mark.parametrize("name", DEGENERATE_SCORES)
@pytest.mark.parametrize("event_count", [1, 3, 150, 299])
def test_separation_gives_band_no_narrower_than_wilson_for_all_rows(name, event_count):
    scores = DEGENERATE_SCORES[name]
    curve = fit_curve(stats.rankdata(-scores, "ordinal") <= event_count, scores)
    margin = 0.999 * stats.binomtest(0, 300).proportion_ci(method="wilson").high
    assert np.isfinite(curve[CURVE_COLUMNS]).all(axis=None)
    assert (curve["conf_high"] > margin).all()
    assert (curve["conf_low"] < 1 - margin).all()


def test_segment_without_events_has_wide_band():
    y, scores = simulate_overconfident(200)
    is_second = np.arange(200) >= 100
    curves = fit_curve(y & is_second, scores, by=is_second)
    curve = curves[~curves["segment"].astype(bool)]
    assert (curve["conf_high"] > 0.036).all()
    assert curve["conf_low"].median() < 0.002


def test_pooling_preserves_curve_of_rare_outcome(monkeypatch):
    y, scores = simulate_overconfident(20_000, mean=-6.5)
    pooled = fit_curve(y, scores)
    monkeypatch.setattr(calibration_curves, "_POOLED_POINT_COUNT", len(y))
    monkeypatch.setattr(calibration_curves, "_build_spline_grid", lambda *_: pooled["mean_score"].to_numpy())
    expected = fit_curve(y, scores)
    error = (pooled["positive_rate"] - expected["positive_rate"]).abs()
    assert (error < 0.05 * expected.eval("conf_high - conf_low")).all()


def test_imputed_curve_resolves_crowded_scores():
    y, scores = simulate_overconfident(1000, mean=-3)
    curve = fit_curve(y, ca.Imputations([scores, scores**1.01]))
    assert (curve["mean_score"] < 0.01).sum() > 20


def test_nonconvergence_raises(monkeypatch):
    monkeypatch.setattr(spline, "_MAX_ITERATIONS", 1)
    with pytest.raises(ca.InputError, match="did not converge"):
        fit_curve(*simulate_overconfident(100))
