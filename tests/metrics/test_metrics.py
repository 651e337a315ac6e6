import contextlib
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats
from sklearn import metrics as sk

import compare_auc as ca
from compare_auc.metrics import scored
from compare_auc.metrics.base import REGISTRY
from compare_auc.metrics.text import parse_metric
from tests.oracles import row, samples, simulate


def at(threshold, function, **options):
    return lambda y, s, sample_weight=None: function(
        y, s >= threshold, sample_weight=sample_weight, **options
    )


def on_roc(function):
    return lambda y, s, **options: function(*sk.roc_curve(y, s, drop_intermediate=False, **options)[:2])


def on_pr(function):
    return lambda y, s, **options: function(*sk.precision_recall_curve(y, s, **options)[:2])


def top(k, y, s, sample_weight=None):
    """Positives among the top k, and in all, with ties shared pro rata."""
    weights = np.ones(len(y)) if sample_weight is None else sample_weight / np.mean(sample_weight)
    groups = pd.DataFrame({"all": weights, "pos": weights * y}).groupby(-np.asarray(s)).sum().cumsum()
    return np.interp(k, [0, *groups["all"]], [0, *groups["pos"]]), groups["pos"].iloc[-1]


def mirrored(y, s, **options):
    return sk.roc_auc_score(1 - y, -s, max_fpr=0.25, **options)


ORACLES = {
    "auc": sk.roc_auc_score,
    "gini": lambda y, s, **options: 2 * sk.roc_auc_score(y, s, **options) - 1,
    "partial_auc(max_fpr=0.23)": partial(sk.roc_auc_score, max_fpr=0.23),
    "partial_auc(min_tpr=0.75)": mirrored,
    "ks": on_roc(lambda fpr, tpr: np.abs(tpr - fpr).max()),
    "average_precision": sk.average_precision_score,
    "average_precision(interpolation='trapezoid')": on_pr(lambda p, r: sk.auc(r, p)),
    "average_precision(interpolation='101-point')": on_pr(
        lambda p, r: np.mean([p[:-1][r[:-1] >= level / 100 - 1e-12].max() for level in range(101)])
    ),
    "sensitivity(specificity=0.9)": on_roc(lambda fpr, tpr: tpr[fpr <= 0.1 + 1e-12].max()),
    "specificity(sensitivity=0.8)": on_roc(lambda fpr, tpr: 1 - fpr[tpr >= 0.8 - 1e-12].min()),
    "precision(k=4)": lambda *data, **options: top(4, *data, **options)[0] / 4,
    "recall(k=3)": lambda *data, **options: np.divide(*top(3, *data, **options)),
    "sensitivity(threshold=0.4)": at(0.4, sk.recall_score),
    "recall(threshold=0.3)": at(0.3, sk.recall_score),
    "specificity(threshold=0.4)": at(0.4, sk.recall_score, pos_label=0),
    "precision(threshold=0.4)": at(0.4, sk.precision_score, zero_division=np.nan),
    "accuracy(threshold=0.4)": at(0.4, sk.accuracy_score),
    "f_score(threshold=0.4, beta=2)": at(0.4, sk.fbeta_score, beta=2),
    "balanced_accuracy(threshold=0.4)": at(0.4, sk.balanced_accuracy_score),
    "brier": sk.brier_score_loss,
    "log_loss": sk.log_loss,
    "npv(threshold=0.4)": at(0.4, sk.precision_score, pos_label=0, zero_division=np.nan),
    "mcc(threshold=0.4)": lambda y, s, **options: (
        at(0.4, sk.matthews_corrcoef)(y, s, **options) if np.ptp(1 * (s >= 0.4)) else np.nan
    ),
    "normalized_entropy": lambda y, s, sample_weight=None: (
        sk.log_loss(y, s, sample_weight=sample_weight)
        / sk.log_loss(y, 0 * s + np.average(y, weights=sample_weight), sample_weight=sample_weight)
    ),
    "net_benefit(threshold=0.3)": lambda y, s, sample_weight=None: np.average(
        (s >= 0.3) * (y - (1 - y) * 3 / 7), weights=sample_weight
    ),
    "oe_ratio": lambda y, s, sample_weight=None: (
        np.average(y, weights=sample_weight) / (np.average(s, weights=sample_weight) or np.nan)
    ),
}
ALL, DATA = list(ORACLES), simulate(200, digits=2)
RANKED = [name for name in ALL if parse_metric(name).rank_based]
SMOOTH = [name for name in ALL if "influence" in parse_metric(name).methods]
NUMBERS = ["estimate", "baseline"]


def values(y, scores, metric=ALL, **options):
    return ca.estimate(y, scores, metric=metric, n_resamples=2, rng=0, **options)


def test_every_metric_has_an_oracle():
    elsewhere = {
        "custom",
        "group_auc",
        "calibration_slope",
        "calibration_intercept",
        "ici",
        "c_index",
        "somers_d",
        "map",
        "mar",
    }
    assert {parse_metric(name).name for name in ALL} | elsewhere >= set(
        filter(str.islower, ca.metrics.__all__)
    )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("digits", [None, 1])
@pytest.mark.parametrize("piece", [7, 32_768])
def test_values_equal_scikit_learns(weighted, digits, piece, monkeypatch):
    monkeypatch.setattr(scored, "_PIECE", piece * 64)
    data = simulate(1500, digits=digits)
    y, s, weights = (
        data["y"].to_numpy(),
        data["a"].to_numpy(),
        data["weight"].to_numpy() if weighted else None,
    )
    result = values(y, s, sample_weight=weights).set_index("metric")["estimate"]
    assert result.to_dict() == approx(
        {name: f(y, s, sample_weight=weights) for name, f in ORACLES.items()}, rel=1e-10
    )


@given(samples(values=st.sampled_from([0.0, 0.1, 0.3, 0.4, 0.5, 0.9, 1.0])))
def test_values_equal_scikit_learns_on_small_tied_samples(sample):
    y, s = sample[0].astype(int), sample[1]
    np.testing.assert_allclose(values(y, s)["estimate"], [f(y, s) for f in ORACLES.values()], atol=1e-12)


def test_ks_and_its_test_are_scipys():
    data = simulate(4000, seed=2).assign(noise=np.random.default_rng(1).random(4000))
    for model in ("a", "noise"):
        ours = row(values("y", model, "ks", data=data))
        theirs = stats.ks_2samp(*(data[model][data["y"] == side] for side in (0, 1)))
        assert (ours["estimate"], ours["p_value"]) == approx(
            (theirs.statistic, theirs.pvalue), rel=0.05, abs=1e-30
        )


@pytest.mark.parametrize(
    "change",
    [
        lambda data: (data.sample(frac=1, random_state=0), {}),
        lambda data: (data.assign(y=np.where(data["y"], "bad", "good")), {"pos_label": "bad"}),
        lambda data: (data.assign(y=2 * data["y"] - 1), {}),
        lambda data: (data.assign(y=1 - data["y"]), {"pos_label": 0}),
        lambda data: (
            pl.from_pandas(data.assign(y=np.where(data["y"], "bad", "good"))),
            {"pos_label": "bad"},
        ),
        lambda data: (pa.concat_tables([pa.table(data[:50]), pa.table(data[50:])]), {}),
        lambda data: (data.to_dict("list"), {}),
        lambda data: (data.convert_dtypes(), {}),
        lambda data: (data.convert_dtypes(dtype_backend="pyarrow"), {}),
        lambda data: (data.assign(one=7.0), {"sample_weight": "one"}),
        lambda data: (data.assign(own=range(len(data))), {"cluster": "own"}),
    ],
)
def test_every_metric_ignores_order_spelling_and_container(change):
    data, options = change(DATA)
    before, after = values("y", "a", data=DATA), values("y", "a", data=data, **options)
    pd.testing.assert_frame_equal(before[NUMBERS], after[NUMBERS])
    inferred, analytic = ["std_error", "conf_low", "conf_high", "p_value"], before["method"] != "bootstrap"
    pd.testing.assert_frame_equal(before[analytic][inferred], after[analytic][inferred])


def test_an_increasing_recoding_changes_nothing_at_all():
    before = values(DATA["y"], {"m": DATA["a"]}, RANKED)
    pd.testing.assert_frame_equal(
        before, values(DATA["y"], {"m": np.exp(9 * DATA["a"])}, RANKED), check_exact=True
    )
    pd.testing.assert_frame_equal(
        before, values(DATA["y"], {"m": -DATA["a"]}, RANKED, reverse="m"), check_exact=True
    )


@pytest.mark.parametrize("name", [name for name in ALL if "threshold=0.4" in name])
def test_thresholds_are_in_the_users_units_with_reverse(name):
    points = (1000 - 1000 * DATA["a"]).round().astype(int)
    ours = row(values(DATA["y"], points, name.replace("0.4", "600"), reverse=True))
    assert ours["estimate"] == approx(ORACLES[name](DATA["y"], DATA["a"]))


def test_accuracy_on_a_worked_example():
    y, s = [1, 1, 0, 1, 0, 0], [0.9, 0.8, 0.7, 0.4, 0.3, 0.2]
    assert values(y, s, ["accuracy(threshold=0.5)", "accuracy(threshold=0.35)"])["estimate"].tolist() == [
        4 / 6,
        5 / 6,
    ]


@pytest.mark.parametrize("name", SMOOTH)
@pytest.mark.parametrize("digits", [None, 1])
def test_influence_is_the_derivative_by_each_rows_weight(name, digits):
    data = simulate(50, seed=5, digits=digits)
    y, s, weights = (data[column].to_numpy() for column in ("y", "a", "weight"))
    nudged = (weights * (1 + 1e-7 * (np.arange(50) == i)) for i in range(50))
    terms = (
        np.array([ORACLES[name](y, s, sample_weight=w) for w in nudged])
        - ORACLES[name](y, s, sample_weight=weights)
    ) / 1e-7
    sizes = 50 if parse_metric(name).uses_prevalence else np.bincount(y)[y]
    ours = row(values(y, s, name, sample_weight=weights))["std_error"]
    assert ours == approx(np.sqrt((terms**2 * sizes / (sizes - 1)).sum()), rel=1e-5)


def test_noise_scores_at_the_chance_level():
    rng = np.random.default_rng(0)
    y, noise = rng.random(200_000) < 0.3, rng.random(200_000)
    names = [name.replace("k=4", "k=50000").replace("k=3", "k=50000") for name in RANKED if "101" not in name]
    result = values(
        y,
        noise,
        [*names, *(name for name in ALL if name.startswith(("sens", "spec", "prec")) and "thr" in name)],
    )
    np.testing.assert_allclose(result["estimate"], result["baseline"], atol=0.01)
    result = values(
        y, np.full(len(y), y.mean()), ["brier", "log_loss", "accuracy(threshold=0.5)", "f_score(threshold=0)"]
    )
    np.testing.assert_allclose(result["estimate"], result["baseline"])


@pytest.mark.parametrize("name", ["brier", "log_loss"])
def test_losses_need_probabilities_and_lower_is_better(name):
    for scores, options in ((DATA["a"] * 2, {}), (DATA["a"] - 0.5, {}), (DATA["a"], {"reverse": True})):
        with pytest.raises(ca.InputError, match="probabilities"):
            values(DATA["y"], scores, name, **options)
    result = row(
        ca.compare(DATA["y"], {"blunt": DATA["a"], "sharp": (DATA["a"] + DATA["y"]) / 2}, metric=name)
    )
    assert (result["difference"] < 0, result["verdict"], result["higher_is_better"]) == (
        True,
        "better",
        False,
    )


def test_a_function_is_resampled_as_the_built_in_metric_is():
    pairs = {"average_precision": sk.average_precision_score, "brier": sk.brier_score_loss}
    for options in ({}, {"counts": "count"}, {"sample_weight": "weight", "cluster": "user"}):
        for name, function in pairs.items():
            shared = {
                "data": DATA,
                "method": "bootstrap",
                "interval": "percentile",
                "n_resamples": 50,
                "rng": 0,
            }
            result = ca.compare("y", ["a", "b"], metric=[name, function], **shared, **options)
            ours, theirs = result.iloc[0], result.iloc[1]
            columns = ["difference", "std_error", "higher_is_better"]
            assert theirs[columns].tolist() == approx(ours[columns].tolist())


def test_a_function_is_refused_what_it_cannot_do():
    with pytest.raises(ca.OptionError, match="sample_weight"):
        values("y", "a", lambda y, s: s.mean(), data=DATA, sample_weight="weight")
    with pytest.raises(ca.OptionError, match="one number"):
        values("y", "a", lambda y, s: s, data=DATA)


def test_an_undefined_value_is_an_error_alone_and_a_note_among_others():
    with pytest.raises(ca.InputError, match="No row is called positive"):
        values("y", "a", "precision(threshold=2)", data=DATA)
    result = values("y", "a", ["auc", "precision(threshold=2)"], data=DATA).iloc[1]
    assert np.isnan(result["estimate"])
    assert "No row is called positive" in result["note"]


@pytest.mark.parametrize("name", ALL)
def test_text_is_the_label_and_reads_back(name):
    assert str(parse_metric(name)) == name
    assert parse_metric(f" {name.replace('=', ' = ')} ") == parse_metric(name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ginni", "Did you mean 'gini'"),
        ("partial_auc", "needs either"),
        ("partial_auc(0.1)", "Name each argument"),
        ("partial_auc(max_fp=0.1)", "Did you mean 'max_fpr'"),
        ("partial_auc(max_fpr=10)", "from 0 to 1"),
        ("partial_auc(min_fpr=0.2, max_fpr=0.1)", "must be below"),
        ("precision(k=1.5)", "whole number"),
        ("precision(k=3, threshold=0.5)", "either"),
        ("npv", "needs a threshold"),
        ("accuracy(threshold=print('x'))", "Cannot read"),
        ("auc()(x=1)", "Cannot read"),
    ],
)
def test_bad_text_is_explained(text, message):
    with pytest.raises(ca.OptionError, match=message):
        parse_metric(text)


@given(st.sampled_from(sorted(REGISTRY)), st.text("thresoldkbta=,.-+1e9()[]'\" *", max_size=20))
def test_any_text_is_a_metric_or_our_error(name, inside):
    with contextlib.suppress(ca.OptionError):
        metric = parse_metric(f"{name}({inside})")
        assert parse_metric(str(metric)) == metric


@dataclass(frozen=True)
class AlertsPerHit(ca.metrics.Ratio):
    uses_prevalence = True
    bounds = (1, np.inf)

    def parts(self, scored):
        return (called := scored.score.called(0.2)), called & scored.sample.positive


def test_a_ratio_of_few_rows_has_the_interval_of_its_inverse():
    options = {"y_true": "late", "scores": "logistic", "data": ca.load_demo()}
    ours, precision = (
        row(ca.estimate(**options, metric=x)) for x in (AlertsPerHit(), "precision(threshold=0.2)")
    )
    assert [ours["conf_low"], ours["conf_high"]] == approx(
        [1 / precision["conf_high"], 1 / precision["conf_low"]], rel=0.01
    )


def test_a_value_outside_a_metrics_bounds_is_refused():
    unbounded = type("Unbounded", (AlertsPerHit,), {"bounds": (0, 1)})
    with pytest.raises(ca.OptionError, match="outside its bounds"):
        ca.estimate("y", "a", data=DATA, metric=unbounded())
