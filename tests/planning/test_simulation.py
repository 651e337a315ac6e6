"""Simulated power, against the formulas and against the public calls."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import compare_auc as ca
from compare_auc.calls import flow, plan as plan_module

SIMULATED = {"method": "simulation", "n_simulations": 600, "rng": 0}


def assert_agree(*arguments, **options):
    formula = ca.plan(*arguments, **options).iloc[0]
    simulated = ca.plan(*arguments, **options, **SIMULATED).iloc[0]
    assert 0.25 < formula["power"] < 0.95
    assert abs(simulated["power"] - formula["power"]) < 3 * simulated["power_error"] + 0.01


@pytest.mark.parametrize(
    "options",
    [
        {"delta": 0.04, "correlation": 0.7},
        {"delta": -0.05, "correlation": 0.7, "n_comparisons": 4},
        {"margin": 0.04, "correlation": 0.7, "alternative": "greater"},
        {"margin": 0.05, "correlation": 0.7, "goal": "equivalence"},
        {"delta": 0.1, "design": "unpaired"},
        {"delta": 0.05, "design": "one-sample"},
        {"delta": 0.06, "design": "one-sample", "cluster_size": 4, "icc": 0.3},
    ],
)
def test_simulated_studies_agree_with_the_formula(options):
    assert_agree(auc=0.75, n=600, prevalence=0.3, **options)


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        ("ab", {"delta": 0.05}),
        ("ab", {"delta": 0.04, "prevalence": 0.5}),
        ("ab", {"margin": 0.05, "cluster": "site"}),
        ("ab", {"delta": 0.05, "sample_weight": "w", "counts": "count"}),
        ("ab", {"delta": 0.08, "fold": "half"}),
        ("ab", {"margin": 0.01, "metric": "brier"}),
        ("a", {"delta": 0.06, "auc": 0.67}),
        ("a", {"delta": 0.02, "margin": 0.08, "design": "unpaired"}),
    ],
)
def test_resampled_pilots_agree_with_the_formula(pilot, scores, options):
    assert_agree("y", list(scores), data=pilot.assign(count=1 + pilot.half), n=600, **options)


def test_a_small_study_has_the_power_that_compare_has():
    y = np.tile(np.arange(30) < 10, 3000)
    a, b = (
        np.random.default_rng(3).standard_normal((2, len(y))) + 2**0.5 * stats.norm.ppf([[0.7], [0.95]]) * y
    )
    result = ca.compare(y, {"a": a, "b": b}, by=np.arange(len(y)) // 30, p_adjust=None)
    plan = ca.plan(auc=0.7, delta=0.25, n=30, prevalence=1 / 3, correlation=0, method="simulation", rng=1)
    power = plan["power"][0]
    assert power == pytest.approx((result["verdict"] == "better").mean(), abs=0.04)
    assert plan["power_error"][0] == pytest.approx(np.sqrt(power * (1 - power) / 2000), rel=0.01)


def test_the_formula_holds_for_a_large_gain_near_one():
    asked = {"auc": 0.95, "delta": 0.03, "n": 120, "correlation": 0.9, "prevalence": 0.5}
    formula, simulated = ca.plan(**asked, method=["binormal", "simulation"], rng=0)["power"]
    assert formula == pytest.approx(simulated, abs=0.025)


def test_simulation_corrects_a_plan_that_misses(pilot):
    asked = {"data": pilot, "auc": 0.55, "delta": 0.35}  # the resamples keep the pilot's greater variance
    formula = ca.plan("y", "a", **asked).iloc[0]
    assert ca.plan("y", "a", n=formula["n"], **asked, **SIMULATED)["power"][0] < 0.75
    corrected = ca.plan("y", "a", **asked, **SIMULATED).iloc[0]
    assert corrected["n"] > formula["n"]
    assert corrected["power"] == pytest.approx(0.8, abs=0.035)


def test_a_seed_repeats_whatever_the_workers():
    asked = {"auc": 0.7, "delta": 0.1, "n": 100, "correlation": 0.5, **SIMULATED}
    pd.testing.assert_frame_equal(ca.plan(**asked, workers=1), ca.plan(**asked, workers=2))


def test_a_pilot_that_is_not_in_memory_is_planned_but_not_resampled(pilot, monkeypatch):
    expected = ca.plan("y", ["a", "b"], data=pilot, delta=0.02)
    monkeypatch.setattr(plan_module, "run_study", lambda *given: replace(flow.run_study(*given), sample=None))
    pd.testing.assert_frame_equal(ca.plan("y", ["a", "b"], data=pilot, delta=0.02), expected)
    with pytest.raises(ca.OptionError, match='method="simulation"'):
        ca.plan("y", ["a", "b"], data=pilot, delta=0.02, **SIMULATED)


def test_a_vast_study_is_not_simulated():
    with pytest.raises(ca.OptionError, match="can be simulated"):
        ca.plan(auc=0.7, delta=1e-4, correlation=0.5, **SIMULATED)


@pytest.mark.parametrize("spread", [0.5, 2])
def test_the_formula_holds_for_unequal_spreads(spread):
    asked = {"auc": 0.8, "delta": 0.05, "n": 600, "correlation": 0.7, "prevalence": 0.15, "spread": spread}
    formula, simulated = ca.plan(**asked, method=["binormal", "simulation"], rng=0)["power"]
    assert formula == pytest.approx(simulated, abs=0.03)


def test_the_formula_allows_for_unseen_rows_between_nearly_identical_models():
    asked = {"auc": 0.8, "delta": 0.01, "correlation": 0.999, "prevalence": 0.5}
    planned = ca.plan(**asked).iloc[0]
    assert planned["n_pos"] > 1.92 / 0.01
    simulated = ca.plan(**asked, n=planned["n"], method="simulation", rng=0)["power"].item()
    assert simulated == pytest.approx(0.8, abs=0.03)


def test_a_plan_without_a_pilot_shows_the_range_over_spreads():
    asked = {"auc": 0.8, "delta": 0.02, "correlation": 0.7, "prevalence": 0.1}
    usual, extremes = ca.plan(**asked), ca.plan(**asked, spread=[0.5, 2])["n"].tolist()
    assert usual.loc[0, ["n_low", "n_high"]].tolist() == extremes
    assert "half to twice as spread out as the negatives', it takes 3,4" in ca.plan_sentences(usual)[0]
    with pytest.raises(ca.OptionError, match="spread"):
        ca.plan(**asked, spread=2, method="obuchowski")
