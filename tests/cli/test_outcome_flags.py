"""The command's flags for survival and ordinal outcomes give the library's results."""

import pandas as pd
import pytest

import compare_auc as ca

PAIR = "d.csv --score old --score good"


@pytest.mark.parametrize(
    ("line", "call", "outcome", "options"),
    [
        ("compare --label y --time w", ca.compare, ca.Survival("w", "y"), {}),
        ("compare --label y --time w --strata site", ca.compare, ca.Survival("w", "y", strata="site"), {}),
        (
            "estimate --label part --time w --cause 2 --metric 'brier(time=1)'",
            ca.estimate,
            ca.Survival("w", "part", cause=2),
            {"metric": "brier(time=1)"},
        ),
        ("compare --label y --time w --censored 1", ca.compare, ca.Survival("w", "y", censored=1), {}),
        (
            "estimate --label part --time w --censored 0 --censored 1 --cause 2",
            ca.estimate,
            ca.Survival("w", "part", cause=2, censored=[0, 1]),
            {},
        ),
        (
            "decision --label y --time w --horizon 1 --censoring conditional --thresholds 0,0.3",
            ca.decision_curve,
            ca.Survival("w", "y", censoring="conditional"),
            {"time": 1, "thresholds": [0, 0.3]},
        ),
        ("compare --label w --ordinal", ca.compare, ca.Ordinal("w"), {}),
        ("plan --label k --ordinal --delta 0.01", ca.plan, ca.Ordinal("k"), {"delta": 0.01}),
        (
            "calibration --label y --time w --horizon 1 --censoring marginal",
            ca.calibration_curve,
            ca.Survival("w", "y", censoring="marginal"),
            {"time": 1},
        ),
    ],
)
def test_a_command_gives_its_calls_numbers(data, records, line, call, outcome, options):
    expected = (
        call(outcome, ["old", "good"], data=data, **options)
        .select_dtypes("number")
        .drop(columns="df", errors="ignore")
    )
    result = records(f"{line} {PAIR}")[list(expected)]
    pd.testing.assert_frame_equal(result.astype(float), expected.astype(float))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare --label part --time w", "--cause"),
        ("compare --label y --cause 1", "need --time"),
        ("compare --label y --censoring conditional", "need --time"),
        ("compare --label k --time w --cause 2", "--censored"),
        ("calibration --label y --time w --horizon 1", "--censoring conditional"),
        ("roc --label y --time w", "--horizon"),
    ],
)
def test_an_unclear_outcome_is_refused(data, run, line, message):
    assert message in run(f"{line} {PAIR}", status=2).stderr
