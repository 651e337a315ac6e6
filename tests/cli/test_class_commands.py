"""The command, on predicted labels and on a score for each class."""

import numpy as np
import pandas as pd
import pytest

import compare_auc as ca


@pytest.fixture(params=[["cat", "dog", "eel"], [1, 2, 3]], ids=["text", "numbers"])
def calls(run, request):
    rng, names = np.random.default_rng(0), np.array(request.param)
    code = rng.integers(3, size=200)
    old, new = (rng.normal(size=(200, 3)) + skill * np.eye(3)[code] for skill in (0.5, 2))
    frame = pd.DataFrame({"id": range(200), "y": names[code], "old": names[old.argmax(axis=1)]})
    frame[[f"new_{name}" for name in names]] = new
    frame.to_csv("c.csv", index=False)
    return frame


MODELS = "c.csv --label y --score old --score new_{class}"


def test_compare_gate_and_report(calls, records, run):
    expected = ca.compare("y", ["old", "new_{class}"], data=calls, metric=["accuracy", "f_score"])
    for more in ("", "--multi-class ovr"):
        found = records(f"compare {MODELS} --metric accuracy --metric f_score {more}")
        np.testing.assert_allclose(found[["difference", "conf_low"]], expected[["difference", "conf_low"]])
    run(f"compare {MODELS} --metric accuracy --method mcnemar --reference old --require better")
    run(f"compare {MODELS} --metric mcc --reference new --require better", status=1)
    run(f"report {MODELS} --metric balanced_accuracy --output review.html")


def test_confusion(calls, records, run):
    expected = ca.confusion_matrix("y", ["old", "new_{class}"], data=calls)
    assert records(f"confusion {MODELS}")["n"].tolist() == expected["n"].tolist()
    assert "True class" in run(f"confusion {MODELS}").stdout


def test_a_file_for_each_model(calls, records):
    calls[["id", "y"]].to_csv("y.csv", index=False)
    calls[["id", "old"]][::-1].to_csv("old.csv", index=False)
    found = records("estimate y.csv old=old.csv --on id --label y --metric accuracy")
    assert found["estimate"].item() == (calls["y"] == calls["old"]).mean()


def test_a_class_that_no_row_has_must_be_listed(calls, records, run):
    calls.assign(new_9=100.0).to_csv("c.csv", index=False)
    assert "--labels" in run(f"estimate {MODELS} --metric accuracy", status=2).stderr
    listed = ",".join(map(str, [*calls["y"].unique(), 9]))
    assert records(f"estimate {MODELS} --metric accuracy --labels {listed}")["estimate"][1] == 0


def test_scores_need_a_threshold(data, run):
    assert "threshold" in run("estimate d.csv --label y --score old --metric accuracy", status=2).stderr
    assert "threshold" in run("confusion d.csv --label y --score old", status=2).stderr


def test_an_explicit_macro_average_and_differently_numbered_labels(run, records):
    rows = pd.DataFrame({"y": [0, 0, 1, 1], "a": [0, 1, 0, 1], "n": [81, 9, 9, 1]})
    rows.to_csv("two.csv", index=False)
    line = "estimate two.csv --label y --score a --counts n --metric f_score"
    estimates = [records(f"{line} {flag}")["estimate"][0] for flag in ("", "--average macro")]
    assert estimates == pytest.approx([0.1, 0.5])
    pd.DataFrame({"y": [1, 2, 3] * 5, "a": [0, 1, 2] * 5}).to_csv("three.csv", index=False)
    message = run("estimate three.csv --label y --score a --metric accuracy", 2).stderr
    assert all(part in message for part in ("0, 1, 2", "1, 2, 3", "--labels"))
