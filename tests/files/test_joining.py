import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

from compare_auc.errors import InputError, OptionError
from compare_auc.files import join

LABELS = "id,y,site\n1,1,a\n2,0,b\n3,0,a\n"
SCORES = {"id": [3, 1, 2], "score": [0.3, 0.1, 0.2]}


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(SCORES),
        pd.DataFrame(SCORES).set_index("id"),
        pd.DataFrame(SCORES).astype({"id": float}),
        pd.DataFrame(SCORES).astype({"id": str}).astype({"id": "category"}),
        pl.DataFrame(SCORES),
        pa.table(SCORES),
        "Scores\nID;Score\n3.0;30%\n1.0;10%\n2.0;20%\n",
    ],
)
def test_a_named_table_gives_a_column_in_the_order_of_the_first(saved, table):
    table = saved(table, "prod.csv") if isinstance(table, str) else table
    assert join(saved(LABELS), {"prod": table}, on="id").to_dict("list") == {
        "id": [1, 2, 3],
        "y": [1, 0, 0],
        "site": ["a", "b", "a"],
        "prod": [0.1, 0.2, 0.3],
    }


def test_roles_choose_the_columns_and_wide_tables_get_a_prefix(saved):
    wide = saved("id,cat,dog\n2,0.2,0.8\n1,0.1,0.9\n3,0.3,0.7\n", "rf.csv")
    tables = saved(LABELS), {"rf": wide, "prod": pd.DataFrame(SCORES)}
    assert list(join(*tables, on="id")) == ["id", "y", "site", "rf_cat", "rf_dog", "prod"]
    frame = join(*tables, on="id", labels="Y", numbers="rf_dog", keys="id")
    assert list(frame) == ["id", "Y", "rf_dog", "prod"]
    assert frame["rf_dog"].tolist() == [0.9, 0.8, 0.7]
    with pytest.raises(InputError, match="Did you mean 'site'"):
        join(*tables, on="id", keys="stie")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,p\n1,.1\n2,.2\n3,.3\n2,.4\n", r"1 of the 4 ids .* are duplicates, such as 2 \(line 5\)"),
        ("id,p\n1,.1\n2,.2\n", r"1 of the 3 ids in .*data.csv are not in .*prod.csv, such as 3 \(line 4\)"),
        ("id,p\n1,.1\n2,.2\n3,.3\n9,.4\n", r"1 of the 4 ids in .*prod.csv are not in .* 9 \(line 5\)"),
        ("id,p\n001,.1\n002,.2\n003,.3\n", r"3 of the 3 ids.*'001' \(line 2\)"),
        ("id,p\n1,.1\n,.2\n3,.3\n", r"are missing, .* \(line 3\)"),
        ("id,p\n1,.1\n2,x\n3,.3\n", "prod.csv, line 3, column 'p': 'x' is not a number"),
        ("id\n1\n2\n3\n", "no column besides the id"),
    ],
)
def test_faults_come_with_counts_and_examples(saved, text, message):
    with pytest.raises(InputError, match=message):
        join(saved(LABELS), {"prod": saved(text, "prod.csv")}, on="id")


def test_a_column_in_two_tables_must_agree(saved):
    scores = pd.DataFrame(SCORES)
    assert join(saved(LABELS), scores, scores[::-1], on="id")["score"].tolist() == [0.1, 0.2, 0.3]
    with pytest.raises(InputError, match="'score' is in several tables"):
        join(saved(LABELS), scores, scores.assign(score=0.1), on="id")
    with pytest.raises(InputError, match="'y' is in several tables"):
        join(saved(LABELS), {"y": scores}, on="id", labels="y")
    with pytest.raises(OptionError, match="at least two"):
        join(scores, on="id")
    with pytest.raises(OptionError, match="got a list"):
        join(scores, {"a": [1, 2, 3]}, on="id")


def test_a_missing_score_is_reported_at_its_place_before_the_join(saved):
    for table, place in [
        (saved("id,p\n3,\n1,.1\n2,.2\n", "prod.csv"), "line 2"),
        (pa.table({"id": [3, 1, 2], "p": [None, 0.1, 0.2]}), "position 0"),
    ]:
        assert join(saved(LABELS), {"prod": table}, on="id")["prod"].isna().tolist() == [False, False, True]
        with pytest.raises(InputError, match=f"{place}, column 'p': the value is missing"):
            join(saved(LABELS), {"prod": table}, on="id", missing="raise")


def test_long_ids_are_never_matched_through_floats():
    exact, rounded = pd.DataFrame({"id": [2**60 + 1], "y": [1]}), pd.DataFrame({"id": [2.0**60], "p": [1]})
    with pytest.raises(InputError, match="are not in"):
        join(exact, rounded, on="id")


@given(
    st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), st.text("aA1", max_size=2)), min_size=1, unique=True)
)
def test_a_join_on_two_columns_agrees_with_pandas(ids):
    left = pd.DataFrame(ids, columns=["user", "item"]).assign(y=range(len(ids)))
    right = left.sample(frac=1, random_state=0).drop(columns="y").assign(p=range(len(ids)))
    pd.testing.assert_frame_equal(join(left, right, on=["user", "item"]), left.merge(right, how="left"))


def test_the_outside_flights(shared):
    labels, prod, cand = (shared / "jobs" / f"flights_{name}.csv" for name in ["labels", "prod", "cand"])
    frame = join(labels, {"prod": prod, "cand": cand}, on="id", labels="late_2h").set_index("id")
    assert (len(frame), frame["late_2h"].sum()) == (20_000, 562)
    for name, path in [("prod", prod), ("cand", cand)]:
        expected = pd.read_csv(path, index_col="id", converters={"score": float})["score"]
        assert frame[name].to_dict() == expected.to_dict()
