"""Plans from an assumed AUC."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import optimize, stats
from statsmodels.stats.power import normal_power_het

import compare_auc as ca

PAIRED = {"auc": 0.8, "correlation": 0.7, "prevalence": 0.1}
METHODS = ["binormal", "hanley-mcneil", "obuchowski"]


def one(**options):
    (row,) = ca.plan(**options).to_dict("records")
    return row


def covariance(first, second, rho, m, n):
    """Of two rank AUCs on normal scores, from SciPy's bivariate normal."""

    def excess(c):
        normal = stats.multivariate_normal(cov=[[1, c], [c, 1]], allow_singular=True)
        both = min(first, second) if c == 1 else normal.cdf(stats.norm.ppf([first, second]))
        return both - first * second

    return (excess(rho) + (m + n - 2) * excess(rho / 2)) / (m * n)


def paired_error(first, second, rho, m, n):
    own = covariance(first, first, 1, m, n) + covariance(second, second, 1, m, n)
    return np.sqrt(own - 2 * covariance(first, second, rho, m, n))


@pytest.mark.parametrize(
    ("options", "gap", "tail"),
    [
        ({}, 0.02, 0.025),
        ({"alternative": "greater"}, 0.02, 0.05),
        ({"alpha": 0.01}, 0.02, 0.005),
        ({"confidence_level": 0.9, "n_comparisons": 5}, 0.02, 0.01),
        ({"margin": 0.01}, 0.03, 0.025),
        ({"margin": 0.01, "alternative": "greater"}, 0.03, 0.05),
        ({"cluster_size": 1, "icc": 0.5}, 0.02, 0.025),
    ],
)
def test_power_agrees_with_statsmodels(options, gap, tail):
    error = paired_error(0.8, 0.82, 0.7, 400, 3600)
    expected = normal_power_het(gap, 1, tail, error, alternative="larger")
    assert one(n=4000, delta=0.02, **PAIRED, **options)["power"] == pytest.approx(expected, abs=2e-3)


def test_equivalence_needs_both_tests():
    error = paired_error(0.8, 0.805, 0.7, 400, 3600)
    inside = np.diff(stats.norm.cdf([-0.03 + 1.96 * error, 0.03 - 1.96 * error], 0.005, error))[0]
    found = one(n=4000, delta=0.005, margin=0.03, goal="equivalence", **PAIRED)
    assert found["power"] == pytest.approx(inside, abs=2e-3)
    assert one(n=40, margin=0.01, goal="equivalence", **PAIRED)["power"] == 0


def test_delta_agrees_with_brents_root():
    root = optimize.brentq(lambda d: d / paired_error(0.8, 0.8 + d, 0.7, 400, 3600) - 2.80158, 0.001, 0.1)
    assert one(n=4000, **PAIRED)["delta"] == pytest.approx(root, rel=4e-3)
    assert one(n=4000, alternative="less", **PAIRED)["delta"] < 0


def test_an_unpaired_n_counts_both_groups():
    error = np.sqrt(covariance(0.7, 0.7, 1, 200, 800) + covariance(0.75, 0.75, 1, 200, 800))
    found = one(auc=0.7, delta=0.05, n=2000, prevalence=0.2, design="unpaired")
    assert found["power"] == pytest.approx(stats.norm.cdf(0.05 / error - 1.96), abs=2e-3)
    assert (found["n_pos"], found["n_neg"]) == (400, 1600)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    auc=st.floats(0.55, 0.93),
    delta=st.floats(0.002, 0.03),
    power=st.floats(0.5, 0.99),
    prevalence=st.floats(0.005, 0.95),
    design=st.sampled_from(["paired", "unpaired", "one-sample"]),
    method=st.sampled_from(METHODS),
    goal=st.sampled_from([{}, {"margin": 0.02}, {"margin": 0.05, "goal": "equivalence"}]),
)
def test_n_is_the_least_that_has_the_power(auc, delta, power, prevalence, design, method, goal):
    asked = {"auc": auc, "prevalence": prevalence, "design": design, "method": method, **goal}
    asked |= {"correlation": 0.6} if design == "paired" else {}
    found = one(delta=delta, power=power, **asked)
    back = one(delta=delta, n=found["n"], **asked)
    assert back["power"] >= power
    assert (back["n_pos"], back["n_neg"]) == (found["n_pos"], found["n_neg"])
    assert found["n"] == found["n_pos"] + found["n_neg"]
    step = (1 + (design == "unpaired")) * int(np.ceil(1 / min(prevalence, 1 - prevalence)))
    assert one(delta=delta, n=found["n"] - step, **asked)["power"] < power
    solved = one(n=found["n"], power=power, **asked)["delta"]
    assert one(n=found["n"], delta=solved, **asked)["power"] == pytest.approx(power, abs=1e-6)


@pytest.mark.parametrize("design", ["paired", "one-sample"])
def test_a_width_is_what_the_real_interval_has(design):
    extra = {"correlation": 0.0} if design == "paired" else {}
    plan = one(auc=0.85, width=0.05, prevalence=0.2, design=design, **extra)
    y = np.tile(np.arange(plan["n"]) < plan["n_pos"], 30)
    a, b = np.random.default_rng(0).standard_normal((2, len(y))) + np.sqrt(2) * stats.norm.ppf(0.85) * y
    result = (ca.compare if extra else ca.estimate)(y, {"a": a, "b": b}, by=np.arange(len(y)) // plan["n"])
    assert (result["conf_high"] - result["conf_low"]).mean() == pytest.approx(0.05, rel=0.02)


@pytest.mark.parametrize("method", METHODS)
def test_clusters_multiply_n_by_the_design_effect(method):
    plain = one(delta=0.01, method=method, **PAIRED)
    clustered = one(delta=0.01, method=method, cluster_size=5, icc=0.25, **PAIRED)
    assert clustered["n"] / plain["n"] == pytest.approx(2, rel=0.005)
    assert clustered["n_clusters"] == np.ceil(clustered["n"] / 5)


def test_lists_give_the_rows_of_single_calls():
    grid = ca.plan(auc=np.array([0.7, 0.8]), delta=(0.02, 0.03), prevalence=pd.Series([0.1]), method=METHODS)
    assert len(grid) == 2 * 2 * 3 * 3
    assert sorted(set(grid["correlation"])) == [0.5, 0.7, 0.9]
    assert grid["n"].dtype == np.int64
    for row in grid.to_dict("records")[::5]:
        names = ("auc", "delta", "prevalence", "correlation", "method")
        assert one(**{name: row[name] for name in names})["n"] == row["n"]


def test_what_was_not_given_is_noted():
    note = ca.plan(auc=0.7, delta=0.25)["note"].iloc[-1]
    assert all(words in note for words in ("give prevalence", "No correlation", "under 50 rows"))
    assert one(delta=0.02, **PAIRED)["note"] == ""


def test_a_margin_alone_assumes_equal_models():
    found = one(margin=0.02, **PAIRED)
    assert [found[name] for name in ("delta", "power", "goal")] == [0, 0.8, "non-inferiority"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 0.2}, "no room"),
        ({"delta": [0.1, 0.3]}, "no room for delta=0.3"),
        ({"margin": 0.3, "goal": "equivalence"}, "no room for margin"),
        ({"delta": 0}, "give a margin"),
        ({"delta": 0.02, "power": 0.04}, "significance level"),
        ({"delta": 0.02, "power": 80}, "power must be"),
        ({"delta": 0.02, "power": 0.8, "n": 100}, "Leave out the one"),
        ({}, "Give delta"),
        ({"delta": -0.03, "margin": 0.02}, "not within margin"),
        ({"delta": 0.03, "margin": 0.02, "goal": "equivalence"}, "not within margin"),
        ({"delta": -0.02, "alternative": "greater"}, "other way"),
        ({"margin": 0.02, "alternative": "less"}, "only for a loss"),
        ({"margin": 0.02, "goal": "equivalence", "alternative": "greater"}, "never shows"),
        ({"delta": 0.02, "goal": "equivalence"}, "needs a margin"),
        ({"margin": 0.02, "goal": "superiority"}, "takes no margin"),
        ({"delta": 0.02, "alpha": 0.05, "confidence_level": 0.95}, "only one"),
        ({"delta": 0.02, "alpha": 0.95}, "below 0.5"),
        ({"n": 50, "power": 0.999}, "no possible delta"),
        ({"n": 10, "delta": 0.1}, "fewer than two"),
        ({"n": 100, "delta": 0.1, "cluster_size": 50, "icc": 0.1}, "too few"),
        ({"delta": 1e-9}, "more than"),
        ({"width": 0.05, "power": 0.8}, "width asks"),
        ({"width": 0.05, "method": "simulation"}, "has none"),
        ({"delta": 0.02, "design": "unpaired"}, "correlation is between"),
        ({"delta": 0.02, "icc": 0.1}, "both cluster_size and icc"),
        ({"delta": 0.02, "metric": "ks"}, "Without a pilot"),
        ({"delta": 0.02, "method": "delong"}, "without a pilot"),
        ({"delta": 0.02, "n_simulations": 100}, "n_simulations is for"),
        ({"delta": 0.02, "auc": None}, "Give a pilot"),
        ({"delta": 0.02, "auc": 80}, "auc must be"),
        ({"delta": []}, "empty list"),
        ({"delta": "0.02"}, "must be a number"),
        ({"delta": np.nan}, "must be a number"),
        ({"delta": 0.02, "prevalance": 0.1}, "Did you mean 'prevalence'"),
        ({"n": range(100, 1100), "delta": np.linspace(0.01, 0.1, 101)}, "over the limit"),
    ],
)
def test_an_impossible_request_says_why(options, message):
    with pytest.raises(ca.OptionError, match=message):
        ca.plan(**PAIRED | options)
