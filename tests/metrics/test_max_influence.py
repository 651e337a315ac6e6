"""The step of the unseen-row bound, and the bias bounds, against closed forms."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import brier_score_loss, make_scorer, roc_auc_score

import compare_auc as ca
from compare_auc.metrics.class_bias import bias_allowance
from compare_auc.variance.bootstrap import bias_of_maximum

Z = special.ndtri(0.975)


def get_step(outcome, scores, metric, **options):
    """Recover an uncounted metric's step from `resolution`, which is z^2 step / 2."""
    models = {"a": scores, "b": scores}
    result = ca.compare(outcome, models, metric=metric, n_resamples=64, rng=0, **options)
    return result["resolution"][0] * 2 / Z**2


def simulate_rare_outcome():
    labels = (np.arange(200) < 10).astype(int)
    return labels, special.expit(np.random.default_rng(0).normal(labels - 1))


def test_custom_auc_step_is_inverse_of_smaller_class():
    labels, scores = simulate_rare_outcome()
    assert get_step(labels, scores, roc_auc_score) == pytest.approx(1 / 10, rel=0.01)


def test_custom_mean_step_is_inverse_of_row_count():
    labels, scores = simulate_rare_outcome()
    step = get_step(labels, scores, lambda y_true, y_score: ((y_score > 0.5) == y_true).mean())
    assert step == pytest.approx(1 / 200)


def test_custom_step_with_counts_equals_repeated_rows():
    labels, scores = simulate_rare_outcome()
    counts = np.random.default_rng(1).integers(1, 4, 200)

    def compute_recall(y_true, y_score):
        return (y_score[y_true == 1] > 0.5).mean()

    assert get_step(labels, scores, compute_recall, counts=counts) == pytest.approx(1 / counts[:10].sum())


def test_custom_step_is_continuous_in_weights():
    labels, scores = simulate_rare_outcome()
    weights = np.append(1.001, np.ones(199))
    expected = get_step(labels, scores, brier_score_loss)
    assert get_step(labels, scores, brier_score_loss, sample_weight=weights) == pytest.approx(expected, 1e-3)


@pytest.mark.parametrize(("selected_class", "expected"), [(None, 1 / 200), (1, 1 / 45), (2, 1 / 5)])
def test_matrix_function_step_uses_rows_it_averages(selected_class, expected):
    labels = np.repeat([0, 1, 2], [150, 45, 5])
    scores = np.random.default_rng(0).normal(2 * np.eye(3)[labels])

    def compute_accuracy(y_true, y_score):
        correct = y_score.argmax(axis=1) == y_true
        selected = correct if selected_class is None else correct[y_true == selected_class]
        return selected.mean() if len(selected) else np.nan

    metric = ca.metrics.custom(compute_accuracy, matrix=True)
    assert get_step(labels, scores, metric, labels=[0, 1, 2]) == pytest.approx(expected)


def test_label_scorer_step_ignores_rare_class_for_accuracy():
    labels = np.repeat(["a", "b", "c"], [150, 45, 5])
    scorer = make_scorer(lambda y_true, y_pred: np.mean(y_true == y_pred))
    assert get_step(labels, np.roll(labels, 3), scorer) == pytest.approx(1 / 200)


def test_spearman_interval_is_close_to_wald_width():
    latent, first_noise, second_noise = np.random.default_rng(0).normal(size=(3, 1000))
    models = {"a": latent + first_noise, "b": latent + 0.97 * first_noise + 0.24 * second_noise}

    def compute_spearman(y_true, y_score):
        return stats.spearmanr(y_true, y_score).statistic

    row = ca.compare(ca.Ordinal(latent), models, metric=compute_spearman, n_resamples=256, rng=0).iloc[0]
    assert row["conf_high"] - row["conf_low"] < 1.3 * 2 * Z * row["std_error"]


@pytest.mark.parametrize("true_positive_count", [0, 20])
def test_f1_limits_at_bounds_follow_wilson_for_jaccard(true_positive_count):
    labels = np.arange(200) < 20
    scores = (np.arange(200) < true_positive_count).astype(float)
    row = ca.estimate(labels, scores, metric="f_score(threshold=0.5)").iloc[0]
    jaccard = np.array(stats.binomtest(true_positive_count, 20).proportion_ci(method="wilson"))
    assert [row["conf_low"], row["conf_high"]] == pytest.approx(2 * jaccard / (1 + jaccard))


def test_bias_of_maximum_is_unbiased_for_flat_population():
    """The maximum of two standard normals has the mean 1 / sqrt(pi)."""
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(2, 2000))
    replicates = (samples[:, :, None] + rng.normal(size=(2, 2000, 500))).max(axis=0)
    assert bias_of_maximum(replicates, samples.max(axis=0)).mean() == pytest.approx(np.pi**-0.5, rel=0.06)


def test_unseen_class_bias_uses_upper_limit_of_singleton_gap():
    values = np.array([0.2, 0.5, 0.8, 0.3, 0.4, 0.5, 0.6, 0.7])
    image_counts = np.array([1.0, 1, 1, 2, 2, 5, 9, 20])
    welch_variance = stats.sem(values[:3]) ** 2 + stats.sem(values[3:]) ** 2
    unseen_proportion = 1 / 9  # Chao's estimate is 3 * 2 / (2 * 3) = 1 class
    expected = unseen_proportion * Z * 5 / 8 * np.sqrt(welch_variance)  # the two groups have equal means
    assert bias_allowance(values, image_counts, np.zeros(8), 0.5) == pytest.approx(expected)
