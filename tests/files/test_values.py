from datetime import date
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given, strategies as st

from compare_auc.cli.loading import match_label
from compare_auc.errors import InputError, OptionError
from compare_auc.files import Source, read

INF = float("inf")


def column(role, cells, separator="\t", **options):
    text = f"n{separator}x\n" + "".join(f"{row}{separator}{cell}\n" for row, cell in enumerate(cells))
    values = read(Source("text", content=text.encode()), **{role: "x"}, **options)["x"]
    return [None if pd.isna(value) else value for value in values.astype(object)]


@pytest.mark.parametrize(
    ("role", "cells", "expected"),
    [
        ("numbers", ["inf", "-Infinity", "1e-3", "NA", "", "n/a"], [INF, -INF, 0.001, None, None, None]),
        ("numbers", [2**53 + 1, 2**53, ""], [2**53 + 1, 2**53, None]),
        ("numbers", [2**64 - 1, 2**64 - 2], [2**64 - 1, 2**64 - 2]),
        ("numbers", ["1,234", "0,5", "\u22122,5E-1"], [1.234, 0.5, -0.25]),
        ("numbers", ["1,234", "0.5", "1,234,567.5"], [1234, 0.5, 1234567.5]),
        ("numbers", ["1.234,5", "1 000"], [1234.5, 1000]),
        ("numbers", [".", ".5"], [None, 0.5]),
        ("keys", ["e\u0301", "é", "é"], ["é", "é", "é"]),
        ("labels", ["TRUE", "false", " True"], [True, False, True]),
        ("labels", ["-1", "+1", "1.000e+00", "NA"], [-1, 1, 1, None]),
        ("labels", ["TRUE", "0", "1,0"], [1, 0, 1]),
        ("labels", ["Bad", "bad ", "bad", "None", "NA"], ["bad", "bad", "bad", "None", None]),
        ("keys", ["New  York", " New York", "New York", ""], ["New York"] * 3 + [None]),
        ("keys", ["1", "1.000", "."], ["1", "1.000", None]),
        ("keys", ["1", "1.0", "10", "NA"], [1, 1, 10, None]),
        ("keys", ["001", "1", "1.1", "1.10"], ["001", "1", "1.1", "1.10"]),
        ("keys", ["2010-11", "2011-12", "2012-13"], ["2010-11", "2011-12", "2012-13"]),
        ("keys", ["2024-001", "2024-01", "1-2", "01-2"], ["2024-001", "2024-01", "1-2", "01-2"]),
        (
            "keys",
            ["2024-01-02 9:00 EWR", "2024-01-02 9:00 JFK"],
            ["2024-01-02 9:00 EWR", "2024-01-02 9:00 JFK"],
        ),
        ("keys", ["31.01.2024", "1/31/2024", "31JAN2024", "31-Jan-24"], ["2024-01-31"] * 4),
        ("keys", ["13-01-24", "01-13-24"], ["13-01-24", "01-13-24"]),
        ("keys", ["2024-01-02-00", "2024-01-02"], ["2024-01-02-00", "2024-01-02"]),
        ("keys", ["31/03/24", "31/3/24"], ["31/03/24"] * 2),
        ("keys", ["2024-03", "Mar 2024", "03/2024", "2024-04"], ["2024-03"] * 3 + ["2024-04"]),
        ("keys", ["01/02/2024", "13/02/2024", "2024-02-01"], ["2024-02-01", "2024-02-13", "2024-02-01"]),
        ("keys", ["01/02/2024", "1/2/2024", "02/01/2024"], ["01/02/2024", "01/02/2024", "02/01/2024"]),
        (
            "keys",
            ["2024-01-02T00:00:00Z", "2024-01-02 9:30", "NA"],
            ["2024-01-02", "2024-01-02 09:30:00", None],
        ),
        ("keys", ["40-55-66", "40-55-67"], ["40-55-66", "40-55-67"]),
        ("ids", ["001", "1", "NA"], ["001", "1", "NA"]),
        ("ids", [10**18 + 1, 10**18 + 2], [10**18 + 1, 10**18 + 2]),
        ("ids", [10**19 - 1, 10**19 - 2], [str(10**19 - 1), str(10**19 - 2)]),
        ("columns", ["001", "002"], ["001", "002"]),
        ("columns", ["0,5", "NA"], [0.5, None]),
    ],
)
def test_values(role, cells, expected):
    assert column(role, cells) == expected


@pytest.mark.parametrize(
    ("role", "cells", "message"),
    [
        ("numbers", ["7", "1,234"], "line 3, column 'x': '1,234' .* with decimal"),
        ("numbers", ["0.5", "0.25", "0,5"], "line 4, column 'x': '0,5' is not a number"),
        ("numbers", ["1", "2 €"], "line 3, .* not a number"),
        ("keys", ["AA", "b", "Aa", "aa"], "line 4, .* 'AA', 'Aa', 'aa', .* key_case=\"keep\""),
        ("keys", ["South", "South."], 'key_case="ignore"'),
        ("segments", ["ＥＵ", "EU"], 'key_case="ignore"'),
        ("keys", ["u1", "NA", "u2", "."], r"line 3, .* 'NA', '\.' .* na_keys=\"name\""),
        ("columns", ["u1", "null"], 'na_keys="missing"'),
        ("numbers", ["25%", "0.5"], "line 3, .* no percent sign"),
        ("numbers", [2**70, 2**70 + 1], "different scores would tie"),
        ("labels", ["yes", "no", "yse", "yes", "no"], "line 4, column 'x': 'yse' is a third label"),
        ("keys", ["a", "#REF!"], "line 3, .* spreadsheet error"),
        ("keys", ["12", "1.23457E+18"], "line 3, .* rounded"),
        ("keys", ["2024-01-02", "01/02/2024"], "line 3, column 'x': '01/02/2024' .* date_order="),
        ("keys", ["13/01/2024", "01/15/2024", "2024-01-02", "01/02/2024"], "line 5, .* date_order="),
        ("keys", ["2024-01-02", "2024-01-03", "45293"], "line 4, .* number for a date"),
    ],
)
def test_ambiguous_values_are_refused(role, cells, message):
    with pytest.raises(InputError, match=message):
        column(role, cells)


def test_options_settle_what_is_ambiguous():
    with pytest.raises(InputError, match="with decimal"):
        column("numbers", ["987", "1.234"], ";")
    assert column("numbers", ["987", "1.234"], ";", decimal=",") == [987, 1234]
    assert column("numbers", ["987", "1.234"], ";", decimal=".") == [987, 1.234]
    assert column("numbers", ["987", "1.234"], decimal=",") == [987, 1234]
    assert column("keys", ["2024-01-02", "01/02/2024"], date_order="mdy") == ["2024-01-02"] * 2
    assert column("keys", ["2024-01-02", "01/02/2024"], date_order="dmy") == ["2024-01-02", "2024-02-01"]
    with pytest.raises(InputError, match="not a date in the order dmy"):
        column("keys", ["01/15/2024"], date_order="dmy")
    assert column("keys", ["AA", "Aa", "Aa"], key_case="keep") == ["AA", "Aa", "Aa"]
    assert column("keys", ["AA", "Aa", "Aa"], key_case="ignore") == ["Aa"] * 3
    assert column("keys", ["EU", "NA", ""], na_keys="name") == ["EU", "NA", None]
    assert column("keys", ["EU", "NA", ""], na_keys="missing") == ["EU", None, None]
    assert column("labels", ["a", "A", "b"], multi_class=True, key_case="keep") == ["a", "A", "b"]
    assert column("labels", ["1", "Draw ", "0"], omit_labels="draw", missing="raise") == [1, None, 0]
    assert column("labels", ["1", "0,5", "0"], omit_labels=0.5) == [1, None, 0]
    assert column("labels", ["a", "b", "c"], multi_class=True) == ["a", "b", "c"]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=5))
def test_percentages_and_decimal_commas_keep_every_bit(scores):
    percentages = [f"{Decimal(repr(score)).scaleb(2):f}%" for score in scores]
    assert column("numbers", percentages) == scores
    assert column("numbers", [repr(score).replace(".", ",") for score in scores], ";") == scores


@given(st.dates(date(1950, 1, 1), date(2050, 1, 1)))
def test_every_spelling_of_a_day_is_one_key(day):
    forms = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y 00:00", "%d %b %Y", "%A, %B %d, %Y"]
    cells = [*map(day.strftime, forms), f"{day.year}年{day.month}月{day.day}日"]
    assert set(column("keys", cells, date_order="dmy")) == {day.isoformat()}


def test_typed_text_is_matched_to_a_label():
    assert match_label(" yes", pd.Categorical(["Yes", "No", None])) == "Yes"
    assert match_label("1", [0.0, 1.0]) == 1
    assert match_label("TRUE", [0, 1]) == 1
    assert match_label("0", [True, False]) is False
    assert match_label("a", ["A", "a"]) == "a"
    with pytest.raises(OptionError, match="Did you mean 'Yes'"):
        match_label("yess", ["Yes", "No"])
