"""Sentences and tables from the frames of real calls."""

import pandas as pd
import pytest

import compare_auc as ca
from compare_auc.presentation import findings

Y = [1] * 30 + [0] * 30
SCORES = {"sharp": [*range(20, 50), *range(30)], "blunt": [*range(30), *range(30)]}


@pytest.mark.parametrize(
    ("options", "endings"),
    [
        ({}, ["better than chance.", "not shown to differ from chance."]),
        ({"reverse": "sharp"}, ["worse than chance.", "not shown to differ from chance."]),
        ({"null": 0.8, "alternative": "less"}, ["not shown to be worse than 0.8.", "worse than 0.8."]),
    ],
)
def test_estimates_in_words(options, endings):
    sentences = findings.estimate_sentences(ca.estimate(Y, SCORES, **options))
    assert [sentence.rpartition("), ")[2] for sentence in sentences] == endings


def test_tests_across_models_segments_and_groups_in_words():
    assert findings.omnibus_sentences(ca.omnibus(Y, SCORES)) == ["The models differ in AUC (p < 0.001)."]
    y, site = Y + Y, ["a"] * 60 + ["b"] * 60
    scores = {"u": SCORES["sharp"] + SCORES["blunt"], "v": [(7 * i) % 13 for i in range(60)] * 2}
    assert (
        "varies over 2 segments" in findings.heterogeneity_sentences(ca.heterogeneity(y, scores, by=site))[0]
    )
    first, second = findings.group_sentences(ca.compare_groups(y, scores, between=site))
    assert "of u differs" in first
    assert "of v is not shown to differ" in second


def test_a_thresholds_interval_is_beside_it_and_in_its_units():
    frame = pd.DataFrame(
        {"model": ["a"], "threshold": [0.00123], "conf_low": [0.00101], "conf_high": [612.0]}
    )
    assert "0.00123 [0.00101, 612]" in ca.table(frame)
