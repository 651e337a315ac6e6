"""Repeated looks and selection, against rpact, drconfseq and mvtnorm."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats

import compare_auc as ca
from tests.oracles import row, simulate

DATA, PAIR = simulate(600), ["a", "b"]


def test_bounds_are_rpacts(peer):
    data, looks = peer("flights-looks")
    bounds = peer("bounds-equal5-OF")[1]
    for look, (theirs, bound) in enumerate(zip(looks, bounds["z"], strict=True), 1):
        ours = row(
            ca.compare(
                "late",
                ["schedule", "boosted"],
                data=data[: theirs["n"]],
                look=look,
                n_looks=5,
                interval="wald",
            )
        )
        assert (ours["critical_value"], ours["statistic"]) == approx((bound, theirs["z"]), abs=1e-4)
        assert ours["conf_high"] - ours["difference"] == approx(ours["critical_value"] * ours["std_error"])
        assert (ours["verdict"] == "better") == (theirs["z"] > bound)
    once, five = (row(ca.plan(auc=0.8, delta=0.005, correlation=0.5, n_looks=k))["n"] for k in (1, 5))
    assert five / once == approx(bounds["inflation"], abs=5e-4)


@pytest.mark.parametrize(("n_looks", "level"), [(2, 0.8), (8, 0.99), (30, 0.9)])
def test_random_walks_cross_the_bounds_at_the_stated_rate(n_looks, level):
    options = {"data": DATA, "n_looks": n_looks, "confidence_level": level}
    bounds = [row(ca.estimate("y", "a", look=k + 1, **options))["critical_value"] for k in range(n_looks)]
    z = np.random.default_rng(0).normal(size=(200_000, n_looks)).cumsum(axis=1) / np.sqrt(
        np.arange(1, n_looks + 1)
    )
    assert (z > bounds).any(axis=1).mean() == approx((1 - level) / 2, abs=3 * np.sqrt((1 - level) / 400_000))


def test_the_confidence_sequence_is_drconfseqs(peer):
    data, values = peer("flights-confidence-sequence")
    for theirs in values["rows"]:
        options = {"data": data[: theirs["n"]], "metric": "brier", "interval": "anytime", "planned_n": 2000}
        ours = row(ca.compare("late", ["schedule", "boosted"], **options))
        assert ours["critical_value"] == approx(theirs["multiple_of_se"], rel=1e-5)
        assert ours["difference"] - ours["critical_value"] * ours["std_error"] == approx(
            theirs["low"], rel=1e-4
        )
        assert ours["conf_low"] <= theirs["low"] + 1e-7 < theirs["high"] - 1e-7 <= ours["conf_high"]


LOOKS = st.one_of(
    st.builds(lambda k: {"look": k, "n_looks": 6}, st.integers(3, 6)),
    st.builds(lambda n: {"interval": "anytime", "planned_n": n}, st.integers(50, 20_000)),
)


@given(LOOKS, st.sampled_from([0.8, 0.95, 0.99]))
def test_the_p_value_of_a_limit_is_its_error_rate(looks, level):
    options = {"data": DATA, "confidence_level": level, **looks}
    one, pair = row(ca.estimate("y", "a", **options)), row(ca.compare("y", ["b", "c"], **options))
    assert row(ca.estimate("y", "a", null=one["conf_low"], **options))["p_value"] == approx(
        1 - level, rel=1e-6
    )
    at_limit = row(ca.compare("y", ["b", "c"], margin=-pair["conf_low"], **options))
    assert at_limit["p_noninferior"] == approx((1 - level) / 2, rel=1e-6)
    assert pair["p_value"] == row(ca.compare("y", ["b", "c"], data=DATA, **looks))["p_value"]


def test_a_single_look_changes_nothing_and_a_stream_takes_looks():
    assert (
        row(ca.compare("y", PAIR, data=DATA, look=1, n_looks=1))["p_value"]
        == row(ca.compare("y", PAIR, data=DATA))["p_value"]
    )
    options = {"interval": "anytime", "planned_n": 1000}
    streamed = row(ca.RunningAUC().update(DATA["y"], DATA["a"]).estimate(**options))
    assert streamed["conf_low"] == approx(row(ca.estimate("y", "a", data=DATA, **options))["conf_low"])
    with pytest.raises(ca.OptionError, match="window"):
        ca.RunningAUC(window=100).update(DATA["y"], DATA["a"]).estimate(**options)


def test_a_review_at_a_look_says_so():
    review = ca.report(
        "y", PAIR, data=DATA, look=2, n_looks=4, by="site", metric=["auc", "calibration_slope"]
    )
    assert "look 2 of 4" in review.render("markdown").decode()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"look": 2}, "need both"),
        ({"look": 4, "n_looks": 3}, "look must be"),
        ({"interval": "anytime"}, "go together"),
        ({"planned_n": 100}, "go together"),
        ({"look": 1, "n_looks": 2, "p_adjust": "max-t"}, "repeated looks"),
        ({"look": 1, "n_looks": 2, "method": "permutation"}, "repeated looks"),
    ],
)
def test_unclear_looks_are_refused(options, message):
    with pytest.raises(ca.OptionError, match=message):
        ca.compare("y", PAIR, data=DATA, **options)


def test_the_leaderboards_bounds_are_mvtnorms(peer):
    data, values = peer("flights-maxt")
    board = ca.leaderboard(ca.compare("late", values["models"], data=data, interval="wald")).set_index(
        "model"
    )
    assert board.loc[values["models"], "conf_low"].tolist() == approx(values["lower_975"], abs=1e-4)
    assert board["corrected_estimate"].dropna().to_dict() == approx(
        {"blend": values["corrected"][3]}, abs=1e-4
    )


def test_without_all_pairs_the_bounds_are_sidaks_and_a_loss_is_corrected_upwards():
    options = {"data": DATA, "metric": "brier", "interval": "wald"}
    each = ca.estimate("y", ["a", "b", "c"], **options).set_index("model")
    best = each["estimate"].idxmin()
    winner = ca.leaderboard(ca.compare("y", ["a", "b", "c"], reference=best, **options)).iloc[0]
    arm = stats.norm.ppf(0.975 ** (1 / 3)) * each.loc[best, "std_error"]
    assert winner["conf_high"] == approx(winner["estimate"] + arm)
    assert winner["corrected_estimate"] > winner["estimate"]


def test_unadjusted_tests_still_keep_the_true_best():
    rng, y = np.random.default_rng(0), np.arange(400) < 200
    boards = (
        ca.leaderboard(ca.compare(y, list(rng.normal(size=(20, 400)) + y), p_adjust=None)) for _ in range(15)
    )
    assert np.mean([board["could_be_best"].mean() for board in boards]) > 0.93


@pytest.mark.parametrize("looks", [{"look": 1, "n_looks": 4}, {"interval": "anytime", "planned_n": 1000}])
def test_a_review_of_a_study_that_is_still_running_has_no_plan_for_a_single_look(looks):
    labels, noise = np.arange(300) % 2, np.random.default_rng(0).normal(size=(2, 300))
    review = ca.report(labels, {"a": labels + noise[0], "b": labels + noise[1]}, **looks)
    assert review.plan is None
