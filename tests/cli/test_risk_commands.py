"""The commands for calibration and decisions give the library's results."""

from pathlib import Path

import pandas as pd
import pytest

import compare_auc as ca

PAIR = "d.csv --label y --score old --score good"


@pytest.mark.parametrize(
    ("line", "call", "options"),
    [
        ("brier", ca.brier_decomposition, {}),
        ("backtest --grade site --cluster user", ca.backtest, {"grade": "site", "cluster": "user"}),
        (
            "decision --thresholds 0.2,0.4 --reference old",
            ca.decision_curve,
            {"thresholds": [0.2, 0.4], "reference": "old"},
        ),
        (
            "calibration --strategy smooth --by site",
            ca.calibration_curve,
            {"strategy": "smooth", "by": "site"},
        ),
        ("recalibrate --method isotonic --counts k", ca.recalibrate, {"method": "isotonic", "counts": "k"}),
        ("estimate --null old=0.7 --null good:auc=0.9", ca.estimate, {"null": {"old": 0.7, "good": 0.9}}),
    ],
)
def test_a_command_gives_its_calls_numbers(data, records, line, call, options):
    expected = call("y", ["old", "good"], data=data, **options).select_dtypes("number")
    pd.testing.assert_frame_equal(records(f"{line} {PAIR}")[list(expected)], expected, check_dtype=False)


def test_new_rows_are_recalibrated_with_their_ids(data, records):
    data[["id", "old"]][:5].to_csv("new.csv", index=False)
    result = records("recalibrate d.csv --label y --score m=old --new new.csv --keep id")
    assert result["id"].astype(int).tolist() == [0, 1, 2, 3, 4]
    expected = ca.recalibrate("y", "old", data=data, new=data["old"][:5])["old"]
    assert result["m"].tolist() == pytest.approx(expected.tolist())


def test_the_gate_asks_for_the_model_nearer_the_ideal(data, run):
    data.assign(fixed=ca.recalibrate("y", "old", data=data)["old"]).to_csv("d.csv", index=False)
    run("compare d.csv --label y --score old --score fixed --metric oe_ratio --require better")
    run("compare d.csv --label y --score fixed --score old --metric oe_ratio --require better", status=1)


@pytest.mark.parametrize("line", ["decision", "decision --reference old", "roc --view cap", "roc --view ks"])
def test_plots_are_drawn(data, run, line):
    run(f"{line} {PAIR} --plot plot.svg")
    assert "<svg" in Path("plot.svg").read_text()


def test_a_review_has_grades_and_calibration(data, run):
    text = run(f"report {PAIR} --grade site --null old=0.9").stdout
    for part in (
        "worse than 0.9",
        "Calibration slope",
        "Hosmer-Lemeshow",
        "Parts of the Brier score",
    ):
        assert part.replace("-", "") in text.replace("\\", "").replace("-", "")


def test_a_validation_study_is_sized(run):
    assert (
        "You need 949 rows"
        in run("validation --prevalence 0.43 --auc 0.77 --beta 1.33,1.75 --slope-width 0.3").stdout
    )
