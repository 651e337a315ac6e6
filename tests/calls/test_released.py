"""Files that an earlier release saved still open, and the programs in its manual still work."""

import base64
import json
import pickle
from dataclasses import dataclass

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import compare_auc as ca
from compare_auc.metrics.base import REGISTRY
from compare_auc.metrics.ratio import Ratio

PAIR = ["logistic", "boosted"]


@pytest.fixture(scope="module")
def flights():
    return ca.load_demo()


@pytest.fixture(autouse=True)
def restore_shared_state():
    metrics = dict(REGISTRY)
    yield
    REGISTRY.clear()
    REGISTRY.update(metrics)
    plt.close("all")


def test_stored_streams_open_and_go_on(shared):
    stored = json.loads((shared / "released" / "running_auc_format_1.json").read_text())
    assert len(stored) == 3
    for one in stored:
        running = pickle.loads(base64.b64decode(one["pickle_base64"]))
        assert (running.value, running.n_pos, running.n_neg) == (one["value"], one["n_pos"], one["n_neg"])
        assert running.estimate()["estimate"].item() == pytest.approx(one["value"])
        assert running.merge(pickle.loads(pickle.dumps(running))).value == pytest.approx(one["value"])


@pytest.mark.parametrize(
    ("name", "column", "plot"),
    [
        ("compare", "model", "plot_forest"),
        ("estimate", "model", "plot_forest"),
        ("plan", "design", "plot_power"),
    ],
)
def test_stored_results_give_tables_and_plots(shared, name, column, plot):
    frame = pd.read_csv(shared / "released" / f"{name}.csv")
    assert frame.loc[0, column] in str(ca.table(frame)).lower()
    assert getattr(ca, plot)(frame).has_data()


def test_a_ratio_of_ones_own(flights):
    @dataclass(frozen=True)
    class NegativePredictiveValue(Ratio):
        name = "npv"
        uses_prevalence = True
        counted = True
        threshold: float

        def parts(self, scored):
            cleared = ~scored.score.called(self.threshold)
            return cleared & ~scored.sample.positive, cleared

    row = ca.compare("late", PAIR, data=flights, metric="npv(threshold=0.05)", cluster="date").iloc[0]
    assert row["method"] == "influence"
    assert row["estimate_model"] == pytest.approx(1 - flights["late"][flights["boosted"] < 0.05].mean())


def test_a_function_as_a_metric(flights):
    def gap(y_true, y_score):
        return y_score[y_true == 1].mean() - y_score[y_true == 0].mean()

    for metric in (gap, ca.metrics.custom(gap, "slope", chance=0)):
        result = ca.estimate("late", "boosted", data=flights, metric=metric, n_resamples=20, rng=0)
        assert result["estimate"].item() == pytest.approx(gap(flights["late"], flights["boosted"]))


def test_reviewing(flights):
    result = ca.compare("late", ["schedule", *PAIR], data=flights, reference="logistic")
    assert result["difference"].round(4).tolist() == [-0.0937, -0.0037]
    assert result["verdict"].tolist() == ["worse", "inconclusive"]
    assert "schedule" in ca.table(result, "markdown", stars=True)
    clustered = ca.compare("late", PAIR, data=flights, cluster="date", margin=0.02).iloc[0]
    assert (round(clustered["std_error"], 4), clustered["verdict"]) == (0.0056, "equivalent")
    assert ca.heterogeneity("late", PAIR, data=flights, by="origin")["n_segments"].item() == 3
    month = flights["date"].astype(str).str[:7]
    decay = ca.compare_groups("late", "logistic", data=flights, between=month, reference="2013-10")
    assert set(decay["reference"]) == {"2013-10"}


def test_diagnostics_and_plots(flights):
    assert ca.plot_roc(ca.roc_curve("late", PAIR, data=flights, bands=True)).has_data()
    assert ca.plot_bootstrap(ca.bootstrap("late", PAIR, data=flights, n_resamples=50, rng=0)).has_data()
    assert ca.score_bands("late", "logistic", data=flights)["n"].sum() == len(flights)
    counts = ca.confusion_matrix("late", "logistic", data=flights, threshold=0.1).iloc[0]
    assert counts["tp"] + counts["fn"] == flights["late"].sum()
    assert ca.psi(flights[PAIR][:10_000], flights[PAIR][10_000:])["model"].tolist() == PAIR


def test_planning(flights):
    needed = ca.plan("late", PAIR, data=flights, delta=0.005)
    assert f"{int(needed.loc[0, 'n']):,}" in " ".join(ca.plan_sentences(needed))
    grid = ca.plan(auc=0.8, delta=[0.01, 0.02], n=range(1000, 30000, 1000), correlation=0.8, prevalence=0.1)
    assert len(grid) == 58
    assert ca.plot_power(grid).has_data()


def test_joining_and_reporting(flights, tmp_path):
    flights[["id", "origin", "late"]].to_csv(tmp_path / "labels.csv", index=False)
    models = {"prod": flights[["id", "logistic"]], "cand": flights[["id", "boosted"]][::-1]}
    joined = ca.join(tmp_path / "labels.csv", models, on="id")
    review = ca.report("late", ["prod", "cand"], data=joined, by="origin", margin=0.02)
    review.save(tmp_path / "review.html")
    assert review.comparisons["verdict"].item() == "equivalent"
    assert "DeLong" in review.methods
    assert "JFK" in (tmp_path / "review.html").read_text(encoding="utf-8")
