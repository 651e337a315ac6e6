import io
import itertools
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import tqdm
from pytest import approx  # noqa: PT013
from scipy import stats

import compare_auc as ca
from compare_auc import progress
from compare_auc.inputs.request import Request
from compare_auc.inputs.validate import read_sample
from compare_auc.metrics import scored
from compare_auc.metrics.averaging import resampler
from compare_auc.metrics.text import parse_metric
from compare_auc.variance.bootstrap import make_scheme
from tests.metrics.test_metrics import ORACLES
from tests.oracles import T, U, Y, pair_table, row, simulate

DATA = simulate(150, digits=2)


@pytest.mark.parametrize("name", ORACLES)
def test_each_lane_is_the_metric_on_that_resample(name, monkeypatch):
    monkeypatch.setattr(scored, "_PIECE", 5 * 64)
    scheme = make_scheme(read_sample(Request("y", "a", DATA)), stratified=False)
    counts = scheme.draw(np.random.default_rng(0))
    ours = resampler(parse_metric(name), scheme.sample, "a")(counts)
    for lane in range(0, 64, 9):
        rows = DATA.loc[DATA.index.repeat(counts[scheme.sample.unit, lane])]
        assert ours[lane] == approx(ORACLES[name](rows["y"].to_numpy(), rows["a"].to_numpy()))


@pytest.mark.parametrize("interval", ["bca", "percentile", "basic"])
def test_intervals_agree_with_scipy(interval):
    data = simulate(70, 0.4, seed=4).assign(b=lambda d: d["b"] + 0.25 * d["y"])
    a, b = data["a"].to_numpy(), data["b"].to_numpy()

    def auc(scores, positives, negatives):
        return (scores[positives.astype(int)][..., None] > scores[negatives.astype(int)][..., None, :]).mean(
            axis=(-1, -2)
        )

    rows = [np.flatnonzero(data["y"] == side) for side in (1, 0)]
    options = {"data": data, "method": "bootstrap", "interval": interval, "n_resamples": 20_000, "rng": 0}
    for ours, statistic in (
        (ca.estimate("y", "b", **options), lambda p, n, axis: auc(b, p, n)),
        (ca.compare("y", ["a", "b"], **options), lambda p, n, axis: auc(b, p, n) - auc(a, p, n)),
    ):
        theirs = stats.bootstrap(rows, statistic, n_resamples=20_000, method=interval, random_state=1)
        assert row(ours)["std_error"] == approx(theirs.standard_error, rel=0.03)
        np.testing.assert_allclose(
            ours[["conf_low", "conf_high"]].iloc[0],
            theirs.confidence_interval,
            atol=0.17 * theirs.standard_error,
        )


@pytest.mark.parametrize("method", ["bootstrap", "permutation", "venkatraman"])
def test_the_seed_fixes_the_result_for_any_workers(method):
    def run(rng, workers):
        return ca.compare(
            "y", ["a", "b", "c"], data=DATA, method=method, n_resamples=300, rng=rng, workers=workers
        )

    pd.testing.assert_frame_equal(run(1, 1), run(np.random.default_rng(1), 3), check_exact=True)
    assert not run(1, 1).equals(run(2, 1))


def test_the_distribution_is_the_one_behind_the_interval_and_the_p_value():
    options = {"data": DATA, "metric": ["auc", "gini"], "n_resamples": 999, "rng": 3}
    draws = ca.bootstrap("y", ["a", "b"], **options).set_index(["metric", "model"]).sort_index(kind="stable")
    result = ca.compare("y", ["a", "b"], method="bootstrap", interval="percentile", **options).iloc[0]
    gaps = np.sort(draws.loc[("auc", "b"), "difference"])
    assert (result["conf_low"], result["conf_high"]) == (gaps[23], gaps[-24])
    assert result["p_value"] == approx(2 * (min((gaps <= 0).sum(), (gaps >= 0).sum()) + 1) / 1000)
    np.testing.assert_allclose(draws.loc["gini", "estimate"], 2 * draws.loc["auc", "estimate"] - 1)


def test_class_sizes_vary_only_for_metrics_that_depend_on_them():
    def prevalence_varies(**options):
        return (
            ca.bootstrap("y", "a", data=DATA, metric="precision(threshold=0)", rng=0, **options)[
                "estimate"
            ].std()
            > 1e-9
        )

    assert prevalence_varies()
    assert not prevalence_varies(stratify=True)


@pytest.mark.parametrize("metric", ["auc", "brier"])
def test_the_permutation_test_agrees_with_every_swap_tried(metric):
    a, b = np.array(U) / 13, np.array(T) / 13
    value = (lambda s: pair_table(Y, s).mean()) if metric == "auc" else (lambda s: np.mean((s - Y) ** 2))
    gaps = np.array(
        [
            value(np.where(swap, a, b)) - value(np.where(swap, b, a))
            for swap in itertools.product([0, 1], repeat=12)
        ]
    )
    scores = {"a": a, "b": b * 1000 if metric == "auc" else b}
    result = row(ca.compare(Y, scores, metric=metric, method="permutation", n_resamples=20_000, rng=0))
    assert result["p_value"] == approx(np.mean(np.abs(gaps) >= abs(gaps[0]) - 1e-12), abs=0.012)


def test_venkatraman_tells_apart_curves_with_equal_areas():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 400)
    noise = rng.normal(size=800)
    scores = {"wide": np.where(y, 2 * noise + 1.3, noise), "narrow": np.where(y, noise + 1.3, 2 * noise)}
    assert row(ca.compare(y, scores))["p_value"] > 0.1
    assert row(ca.compare(y, scores, method="venkatraman", n_resamples=499, rng=0))["p_value"] == 1 / 500


def test_memory_does_not_grow_with_resamples():
    data, peaks = simulate(5000), []
    for resamples in (64, 128, 4096):
        tracemalloc.start()
        ca.compare("y", ["a", "b"], data=data, method="bootstrap", n_resamples=resamples, workers=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(terminal, monkeypatch):
    stream, bar = io.StringIO(), tqdm.tqdm
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "tqdm", lambda **options: bar(**options | {"delay": 0}))
    ca.bootstrap("y", "a", data=DATA)
    assert ("Resampling" in stream.getvalue()) == terminal


@pytest.mark.parametrize("method", ["bootstrap", "permutation"])
def test_a_users_function_runs_in_one_thread(method):
    threads = set()

    def gap(y, scores):
        threads.add(threading.get_ident())
        return scores[y == 1].mean() - scores[y == 0].mean()

    ca.compare("y", ["a", "b"], data=simulate(10_000), metric=gap, method=method, n_resamples=256)
    assert threads == {threading.get_ident()}
