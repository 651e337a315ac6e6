"""A benchmark's table, its diagram, its segments and Wilcoxon's interval."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import compare_auc as ca

RNG = np.random.default_rng(0)
GAINS = {"weak_1": 0, "mid": 0.05, "top": 0.052}
SCORES = pd.DataFrame(
    [
        (f"set {number}", number % 2, model, seed, 0.7 + number / 100 + gain + 0.01 * RNG.normal())
        for number in range(12)
        for model, gain in GAINS.items()
        for seed in range(4)
    ],
    columns=["dataset", "kind", "model", "seed", "auc"],
)
MEANS = SCORES.pivot_table("auc", "dataset", "model")


def test_wilcoxons_limits_are_where_scipys_test_changes_its_mind():
    result = ca.compare_runs(MEANS[["mid", "top"]]).iloc[0]
    differences = MEANS["top"] - MEANS["mid"]
    for limit, outwards in ((result["conf_low"], -1e-9), (result["conf_high"], 1e-9)):
        outside, inside = (
            stats.wilcoxon(differences - limit - step).pvalue for step in (outwards, -outwards)
        )
        assert outside < 0.05 <= inside
    assert stats.wilcoxon(differences - result["median_difference"]).pvalue == approx(1)


def test_a_segment_gives_what_its_rows_give():
    whole = ca.compare_runs(SCORES, by="kind").query("kind == 1").drop(columns="kind").reset_index(drop=True)
    pd.testing.assert_frame_equal(whole, ca.compare_runs(SCORES.query("kind == 1").drop(columns="kind")))


def test_by_metric_gives_each_its_own_direction():
    both = pd.concat([SCORES.assign(metric="auc"), SCORES.assign(metric="error")]).rename(
        columns={"auc": "score"}
    )
    result = ca.compare_runs(both, by="metric", reference="weak_1")
    assert result["verdict"].tolist() == ["better"] * 2 + ["worse"] * 2


@pytest.mark.parametrize(
    ("format", "bold", "name"),
    [
        ("markdown", "**{}**", "weak_1"),
        ("html", "<b>{}</b>", "weak_1"),
        ("latex", r"\textbf{{{}}}", r"weak\_1"),
    ],
)
def test_the_table_has_the_best_in_bold_and_marks_the_worse(format, bold, name):
    text, own = ca.benchmark_table(SCORES, format), SCORES.query("dataset == 'set 3'").groupby("model")["auc"]
    line, best = next(line for line in text.splitlines() if "set 3" in line), own.mean().idxmax()
    sign, dagger = (r"$\pm$", r"\rlap{$^\dagger$}") if format == "latex" else ("±", "†")
    assert bold.format(f"{own.mean()[best]:.3f} {sign} {own.std()[best]:.3f}") in line
    assert stats.ttest_ind(own.get_group(best), own.get_group("weak_1"), equal_var=False).pvalue < 0.05 / 3
    assert (line.count(dagger), f"{own.std()['weak_1']:.3f}{dagger}" in line, name in text) == (1, True, True)


def test_the_diagram_joins_only_the_models_that_are_not_shown_to_differ():
    ranks = MEANS.rank(axis=1, ascending=False).mean()
    (bar,) = [line for line in ca.plot_ranks(ca.compare_runs(SCORES)).lines if line.get_linewidth() > 2]
    assert list(bar.get_xdata()) == approx(sorted(ranks[["mid", "top"]]), abs=0.05)
    with pytest.raises(ca.InputError, match="each pair of models once"):
        ca.plot_ranks(ca.compare_runs(SCORES, reference="mid"))


def test_scores_that_no_seed_moves_get_a_dagger_only_if_they_differ():
    scores = {"dataset": [*"xxyy"], "a": [1, 1, 0.5, 0.5], "b": [0.25, 0.25, 0.5, 0.5]}
    assert [line.count("†") for line in ca.benchmark_table(scores).splitlines()[2:4]] == [1, 0]


@pytest.mark.parametrize("seed", range(5))
def test_diagram_joins_exactly_inconclusive_pairs(seed):
    rng = np.random.default_rng(seed)
    result = ca.compare_runs(pd.DataFrame(rng.random((4, 1)) + np.arange(6)))
    result["verdict"] = rng.choice(["better", "inconclusive"], len(result))
    joined_pairs = set()
    ax = ca.plot_ranks(result)
    for line in ax.lines:
        ranks = line.get_xdata()
        if line.get_linewidth() > 2:
            joined_pairs.update(itertools.combinations(range(round(ranks[0]), round(ranks[1]) + 1), 2))
        elif line.get_marker() == "o":
            joined_pairs.update(itertools.combinations(ranks, 2))
    plt.close(ax.figure)
    inconclusive = result[result["verdict"] == "inconclusive"]
    assert joined_pairs == set(zip(inconclusive["rank_model"], inconclusive["rank_reference"], strict=True))
