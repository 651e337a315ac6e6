"""Plans as sentences, tables and plots."""

import io

import pandas as pd
import pytest
from matplotlib.figure import Figure

import compare_auc as ca


def test_a_pilot_says_what_is_needed_detectable_and_assumed(pilot):
    plans = ca.plan("y", ["a", "b"], data=pilot, delta=0.01)
    needed, today, positives, assumed = ca.plan_sentences(plans)
    assert f"{plans['n'][0]:,} rows" in needed
    assert f"{plans['n_more'][0]:,} rows more" in needed
    assert f"4,000 rows can detect a difference in AUC of {plans['detectable'][0]:+.3g}" in today
    enriched = ca.plan("y", ["a", "b"], data=pilot, delta=0.01, prevalence=0.5)["n"][0]
    assert f"at 50% prevalence about {float(f'{enriched:.3g}'):,.0f} rows" in positives
    assert "two-sided test at 5%" in assumed


def test_a_grid_names_what_differs_in_each_answer():
    *answers, assumed = ca.plan_sentences(ca.plan(auc=0.8, delta=0.02, prevalence=0.1))
    assert [answer[:25] for answer in answers] == [f"With a correlation of {r}" for r in (0.5, 0.7, 0.9)]
    assert "correlation" not in assumed


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"width": 0.02}, "An interval 0.02 wide for the difference in AUC takes"),
        ({"margin": 0.02, "cluster": "site"}, "non-inferiority at a margin of 0.02, given a true difference"),
        ({"n": 300, "delta": 0.05, "method": "simulation", "n_simulations": 50}, "Monte Carlo error"),
        ({"metric": "brier"}, "difference in Brier score of -0.00"),
    ],
)
def test_sentences_survive_a_csv_file(pilot, options, words):
    plans = ca.plan("y", ["a", "b"], data=pilot, **options)
    sentences = ca.plan_sentences(plans)
    assert words in sentences[0]
    assert ca.plan_sentences(pd.read_csv(io.StringIO(plans.to_csv(index=False)))) == sentences
    assert "Design: paired." in " ".join(ca.table(plans).split())


@pytest.mark.parametrize(
    ("options", "axes"),
    [
        ({"n": [500, 1000, 2000], "delta": [0.02, 0.04]}, ("Rows", "Power")),
        ({"delta": [0.01, 0.02, 0.04], "power": [0.8, 0.9]}, ("Difference in AUC", "Rows")),
        ({"n": [500, 1000, 2000], "power": [0.8, 0.9]}, ("Difference in AUC", "Rows")),
        ({"delta": 0.02, "n_comparisons": [1, 2, 5], "power": [0.8, 0.9]}, ("Comparisons", "Rows")),
        ({"delta": [0.01, 0.02, 0.04], "by": "half", "metric": "gini"}, ("Difference in Gini", "Rows")),
        ({"width": [0.01, 0.02, 0.04], "prevalence": [0.1, 0.5]}, ("Rows", "Width of the interval")),
    ],
)
def test_real_grids_are_drawn_as_lines(pilot, options, axes):
    ax = ca.plot_power(ca.plan("y", ["a", "b"], data=pilot, **options), ax=Figure().subplots())
    assert (ax.get_xlabel(), ax.get_ylabel()) == axes
    assert sum(len(line.get_xdata()) == 3 for line in ax.lines) == 2
