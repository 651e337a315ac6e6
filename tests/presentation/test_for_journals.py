"""Tables and figures that can be handed in as they are."""

import os
import re
import shutil
import subprocess

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import compare_auc as ca
from compare_auc.presentation.display import display

FLIGHTS = ca.load_demo()[::5]
PAIR = {"y_true": "late", "scores": ["logistic", "boosted"], "data": FLIGHTS}
METRICS = ["auc", "brier", "calibration_slope", "sensitivity(threshold=0.2)"]
ESTIMATES, COMPARISONS = ca.estimate(**PAIR, metric=METRICS), ca.compare(**PAIR, metric=METRICS)


def test_the_wide_layout_holds_the_frames_numbers():
    shown = display(pd.concat([ESTIMATES, COMPARISONS]), layout="wide", split_intervals=True)
    assert [row[0].text for row in shown.rows] == [
        "AUC",
        "Brier score (lower is better)",
        "Calibration slope (ideal 1)",
        "Sensitivity at 20% risk",
    ]
    limits = ["conf_low", "conf_high"]
    expected = np.hstack(
        [
            ESTIMATES[["estimate", *limits]].to_numpy().reshape(4, 6),
            COMPARISONS[["difference", *limits, "p_value"]],
        ]
    )
    np.testing.assert_array_equal([[cell.value for cell in row[1:]] for row in shown.rows], expected)
    alone = display(COMPARISONS, layout="wide")
    assert alone.header == ("Metric", "logistic", "boosted", "Difference [95% CI]", "p")
    assert len(alone.footnote) == 1
    assert display(
        ca.compare_groups("late", "boosted", data=FLIGHTS, between="origin", reference="EWR"), layout="wide"
    ).header[:5] == ("Model", "Metric", "EWR", "JFK", "LGA")


@pytest.mark.parametrize(
    ("metric", "label"),
    [
        ("sensitivity(specificity=0.9)", "Sensitivity at 90% specificity"),
        ("partial_auc(max_fpr=0.1)", "Partial AUC at 0% to 10% false-positive rate"),
        ("net_benefit(threshold=0.075, time=5)", "Net benefit at 7.5% risk by time 5"),
        ("c_index(weighting='uno', time=5)", "Uno's C index up to time 5"),
        ("precision(k=500)", "Precision in the top 500"),
        ("f_score(threshold=600, beta=2)", "F2 at a score of 600"),
        ("map(iou=0.5)", "mAP at IoU 0.5"),
        ("my_own(x=1)", "my_own(x=1)"),
    ],
)
def test_metrics_have_readers_names(metric, label):
    frame = pd.DataFrame({"model": "m", "metric": ["auc", metric], "estimate": 0.5})
    assert display(frame).rows[1][1].text == label


def test_a_threshold_on_a_marker_is_not_called_a_risk():
    marker = ca.estimate("late", 5 * FLIGHTS["boosted"], data=FLIGHTS, metric="sensitivity(threshold=0.2)")
    assert "Sensitivity at a score of 0.2" in ca.table(marker)


def test_tests_against_chance_are_shown_only_if_asked_for():
    result = ca.estimate(**PAIR)
    assert "p" not in display(result).header
    assert "chance" not in ca.table(result)
    assert all(
        "p" in shown.header
        for shown in (display(result, details=True), display(ca.estimate(**PAIR, null=0.7)))
    )


def test_a_one_sided_interval_is_a_bound():
    result = ca.compare(**PAIR, alternative="greater")
    shown = display(result, digits=3)
    assert shown.header[4] == "Difference [95% bound]"
    assert shown.rows[0][4].text.endswith(f"[≥ {result['conf_low'][0]:+.3f}]")


def test_friedmans_test_is_named():
    scores = {"a": range(8), "b": range(10, 18), "c": [9, 12, 11, 14, 13, 16, 15, 20]}
    assert "Friedman's test" in display(ca.compare_runs(scores)).footnote[0]


def test_words_change_our_text_and_never_the_users():
    result = ca.estimate("late", {"all rows": "boosted"}, data=FLIGHTS, cluster="date")
    words = {"rows": "flights", "positives": "delays", "clusters": "days"}
    text = ca.table(result, words=words, caption="positives")
    assert re.match(r"positives\n.*all rows.*\d+ delays, [\d,]+ negatives and \d+\sdays", text, re.DOTALL)
    with pytest.raises(ca.OptionError, match="'rows'"):
        ca.table(result, words={"patients": "rows"})


def test_several_frames_make_several_tables(tmp_path):
    frames = {"Models: all/each": ESTIMATES, "x" * 40: COMPARISONS, "X" * 40: COMPARISONS}
    for name in ("t.xlsx", "t.docx"):
        ca.save_table(frames, tmp_path / name)
    assert openpyxl.load_workbook(tmp_path / "t.xlsx").sheetnames == [
        "Models  all each",
        "x" * 31,
        "X" * 29 + " 2",
    ]
    assert [len(table.rows) for table in docx.Document(tmp_path / "t.docx").tables] == [9, 5, 5]
    assert re.findall(r"label\{(.*?)\}", ca.table([ESTIMATES] * 2, "latex", label="tab")) == [
        "tab-1",
        "tab-2",
    ]
    for options in (
        {"format": "csv"},
        {"caption": "one"},
        {"label": "tab"},
        {"format": "latex", "label": r"}\input"},
    ):
        with pytest.raises(ca.OptionError):
            ca.table([ESTIMATES] * 2, **options)


@pytest.mark.parametrize("size", [10, 12])
def test_latex_compiles_fits_the_page_and_keeps_names(tmp_path, size):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs pdflatex and pdftotext")
    names = ["=1+1", "a|b", "<b>", "[x](y)", r"\input{x}", "50% & more", "a_very_long_name_" * 3]
    scores = {
        name: FLIGHTS["boosted"] ** (1 + i / 9) + i * FLIGHTS["schedule"] for i, name in enumerate(names)
    }
    runs = pd.DataFrame(np.random.default_rng(0).random((12, 9))).assign(dataset=np.arange(12) // 3)
    tables = [
        ca.table(COMPARISONS, "latex", caption="#1", label="tab:first"),
        ca.table(pd.concat([ESTIMATES, COMPARISONS]), "latex", layout="wide", stars=True),
        ca.table(ca.compare("late", scores, data=FLIGHTS, by="origin", margin=0.01), "latex", details=True),
        ca.table(ca.compare(**PAIR, alternative="less"), "latex"),
        ca.table(ca.heterogeneity(**PAIR, by="origin"), "latex"),
        ca.benchmark_table(runs, "latex"),
    ]
    body = "\n\\clearpage\n".join(tables).replace(r"\end{table}", r"\end{table}\clearpage")
    start = rf"\documentclass[{size}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (tmp_path / "t.tex").write_text(rf"{start}{body}\end{{document}}")
    for command in (["pdflatex", "-halt-on-error", "t.tex"], ["pdftotext", "-layout", "t.pdf"]):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert re.findall(r"Overfull.*|Float too large.*", (tmp_path / "t.log").read_text(errors="replace")) == []
    assert r"\newlabel{tab:first}{{1}" in (tmp_path / "t.aux").read_text()
    assert [name for name in names[:-1] if name not in (tmp_path / "t.txt").read_text(encoding="utf-8")] == []


@given(st.lists(st.text(max_size=300), min_size=2, max_size=4, unique=True))
def test_flatten_loses_no_number_and_its_keys_suit_a_tracker(names):
    frame = pd.DataFrame(
        {"model": names, "metric": "f_score(threshold=0.2)", "estimate": np.arange(len(names)) / 2}
    )
    logged = ca.flatten(frame)
    assert sorted(logged.values()) == frame["estimate"].tolist()
    assert all(re.fullmatch(r"\w+(/\w+)*", key) and len(key) <= 250 for key in logged)


@pytest.mark.parametrize("column", ["segment", "model"])
def test_flatten_keys_are_ascii_stable_and_end_in_statistic(column):
    names = [-1, 1, 0.1, "a b", "a_b", "a/b", "é", "e", "北", "南", "x" * 300, "x" * 301]
    frame = pd.DataFrame({"segment": 0, "model": "m", "metric": "auc", "estimate": range(len(names))})
    frame[column] = names
    logged = ca.flatten(frame)
    assert len({key.lower() for key in logged}) == len(names)
    assert all(re.fullmatch(r"[\w/]+/estimate", key, re.ASCII) and len(key) <= 250 for key in logged)
    for index in frame.index:
        assert ca.flatten(frame.loc[[index]]).items() <= logged.items()


def test_flatten_keys_are_distinct_ignoring_case():
    logged = ca.flatten(pd.DataFrame({"model": ["svm", "SVM"], "metric": "auc", "estimate": [0.6, 0.7]}))
    assert len({key.lower() for key in logged}) == 2


def test_flatten_names_each_number():
    result = ca.compare(**PAIR, by="origin", margin=0.05)
    logged = ca.flatten(result)
    assert logged["origin_JFK/auc/boosted_vs_logistic/p_value"] == result["p_value"][1]
    assert logged["origin_JFK/auc/boosted_vs_logistic/is_non_inferior"] == (
        result["verdict"][1] != "inconclusive"
    )
    assert {type(value) for value in logged.values()} == {float}
    assert np.isfinite(list(logged.values())).all()


def test_a_footnote_has_mixed_levels_and_never_one_groups_size():
    mixed = display(pd.concat([ca.compare(**PAIR, confidence_level=level) for level in (0.8, 0.95)]))
    assert "(a) Confidence level: 80%. (b) Confidence level: 95%." in mixed.footnote[0]
    groups = ca.compare_groups("late", "boosted", data=FLIGHTS, between=FLIGHTS["origin"] == "JFK")
    assert all("Sample" not in ca.table(groups, layout=layout) for layout in ("long", "wide"))
