"""A metric is given wherever it is defined, and missing multilabel cells cost only their own label."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from sklearn.metrics import roc_auc_score

import compare_auc as ca
from tests.oracles import row, simulate

SCORES = [0.1, 0.2, 0.4, 0.5]


@pytest.mark.parametrize(("y", "pos_label"), [([0] * 4, None), ([-1] * 4, None), (["no"] * 4, "yes")])
def test_a_sample_with_no_positives_has_a_brier_score_and_a_specificity(y, pos_label):
    result = ca.estimate(y, SCORES, metric=["brier", "specificity(threshold=0.45)"], pos_label=pos_label)
    assert result["estimate"].tolist() == approx([0.115, 0.75])
    assert ((result["conf_low"] < result["estimate"]) & (result["estimate"] < result["conf_high"])).all()
    assert result[["baseline", "p_value"]].isna().all(axis=None)
    assert row(ca.confusion_matrix(y, SCORES, threshold=0.45, pos_label=pos_label))["fp"] == 1


@pytest.mark.parametrize(
    "metric", ["auc", "ks", "average_precision", "sensitivity(threshold=0.3)", "recall(k=2)"]
)
def test_a_metric_that_needs_positives_is_refused_without_them(metric):
    with pytest.raises(ca.InputError, match="Only one class"):
        ca.estimate([0] * 4, SCORES, metric=metric)


def test_a_lone_label_that_is_nearly_pos_label_is_refused():
    with pytest.raises(ca.InputError, match='pos_label="Yes"'):
        ca.estimate(["yes"] * 4, SCORES, metric="brier", pos_label="Yes")


@pytest.mark.parametrize(
    "options", [{}, {"cluster": "user"}, {"fold": "fold"}, {"method": "bootstrap"}], ids=str
)
def test_a_segment_with_no_positives_shows_its_false_alarms(options):
    data = simulate().assign(y=lambda d: d["y"].where(d["site"] != "north", 0))
    options = options | {"metric": ["specificity(threshold=0.4)", "log_loss"], "n_resamples": 128, "rng": 0}
    together = ca.compare("y", ["a", "b"], data=data, by="site", **options)[:2]
    alone = ca.compare("y", ["a", "b"], data=data.query("site == 'north'"), **options)
    columns = ["difference", "conf_low", "conf_high", "p_value"]
    assert together[columns].notna().all(axis=None)
    np.testing.assert_allclose(together[columns], alone[columns])


@pytest.fixture
def multilabel():
    rng = np.random.default_rng(0)
    y = (rng.random((200, 3)) < 0.3).astype(float)
    return y, y + rng.normal(size=y.shape), rng


def test_a_micro_average_needs_no_positives_of_each_label(multilabel):
    y, scores, _ = multilabel
    y[:, 1] = 0
    result = row(ca.estimate(y, scores, average="micro"))
    assert result["estimate"] == approx(roc_auc_score(y.ravel(), scores.ravel()))
    assert ca.auc(y, scores, average="micro") == approx(result["estimate"])
    assert result["conf_low"] < result["estimate"] < result["conf_high"]
    assert ca.estimate(y, scores, average=None)["estimate"].isna().tolist() == [False, True, False]
    with pytest.raises(ca.InputError, match="The class 1"):
        ca.estimate(y, scores)


@pytest.mark.parametrize("method", ["delong", "bootstrap"])
def test_missing_cells_are_omitted_label_by_label(multilabel, method):
    y, scores, rng = multilabel
    y[rng.random(y.shape) < 0.3], scores[5, 0] = np.nan, np.nan
    seen = ~np.isnan(y + scores)
    each = [roc_auc_score(y[rows, j], scores[rows, j]) for j, rows in enumerate(seen.T)]
    expected = {
        "macro": np.mean(each),
        "weighted": np.average(each, weights=np.where(seen, y, 0).sum(axis=0)),
        "micro": roc_auc_score(y[seen], scores[seen]),
    }
    options = {"nan_policy": "omit", "method": method, "n_resamples": 64, "rng": 0}
    for average, value in expected.items():
        result = row(ca.estimate(y, scores, average=average, **options))
        assert result["estimate"] == approx(value)
        assert 3 * result["n_dropped"] + result["n_cells_dropped"] == (~seen).sum()
    by_label = ca.estimate(y, scores, average=None, **options)
    alone = pd.concat(ca.estimate(y[:, j], scores[:, j], **options) for j in range(3))
    columns = ["estimate", "conf_low", "n_pos", "n_dropped"]
    np.testing.assert_allclose(by_label[columns], alone[columns])
    with pytest.raises(ca.InputError, match="missing value"):
        ca.estimate(y, scores)
