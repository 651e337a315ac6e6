"""Collations, Arrow export settings and ties between bands, on DuckDB."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import compare_auc as ca
from tests.engines.cases import TABLE, agree


@pytest.mark.parametrize(
    ("setting", "collation", "prefixes"),
    [("", "COLLATE NOCASE", "uU"), ("", "COLLATE NOACCENT", "eé"), ("nocase", "", "uU"), ("", "", "uU")],
)
def test_keys_follow_the_collation(connection, setting, collation, prefixes):
    rows = TABLE.select(["y", "a"]).to_pandas()
    rows["key"] = [f"{prefixes[index // 40 % 2]}{index % 40:02}" for index in range(len(rows))]
    connection.execute(f"SET default_collation = '{setting}'")
    connection.execute(f"CREATE TABLE scores (y INT, a DOUBLE, key VARCHAR {collation})")
    connection.from_df(rows).insert_into("scores")
    relation = connection.table("scores")
    expected_count = len(relation.aggregate("key, count(*)").fetchall())
    assert expected_count == (40 if setting or collation else 80)
    if expected_count == 40:
        rows["key"] = min(prefixes) + rows["key"].str[1:]
    assert (
        agree(ca.estimate, relation, "y", "a", cluster="key", table=rows)["n_clusters"][0] == expected_count
    )
    assert len(agree(ca.estimate, relation, "y", "a", by="key", table=rows)) == expected_count


def test_the_collation_probe_does_not_consume_a_stream(connection):
    agree(ca.estimate, connection.from_arrow(TABLE.to_reader()), "y", "a", by="site")


def test_lossless_arrow_conversion_changes_nothing():
    columns = """flag, called, big::HUGEINT AS big, n::UHUGEINT AS n, md5(user::VARCHAR)::UUID AS user,
        fold::VARCHAR::JSON AS fold"""
    with duckdb.connect(config={"arrow_lossless_conversion": True}) as connection:
        relation = connection.from_arrow(TABLE).project(columns)
        agree(ca.compare, relation, "flag", ["called", "big"], counts="n", cluster="user", fold="fold")


@pytest.mark.parametrize("weights", [{}, {"counts": "weight"}, {"sample_weight": "weight"}])
@pytest.mark.parametrize("reverse", [False, True])
def test_bands_with_ties_equal_those_in_memory(connection, weights, reverse):
    rng = np.random.default_rng(0)
    row_count = 100 * 200
    rows = pd.DataFrame(
        {
            "segment": np.arange(row_count) // 200,
            "y": rng.integers(0, 2, row_count),
            "score": rng.integers(0, 49 if weights else 400, row_count),
            "weight": rng.integers(1, 4, row_count),
        }
    )
    options = {"by": "segment", "reverse": reverse, **weights}
    agree(ca.score_bands, connection.from_df(rows), "y", "score", table=rows, **options)


@pytest.mark.parametrize(("heavy_indices", "expected"), [((3, 43), [26, 25]), ((5, 45), [25, 26])])
def test_a_tie_at_the_centre_is_broken_by_the_weights_near_the_ends(connection, heavy_indices, expected):
    """Both halves have 24 values and 25 rows, and the centre value joins the one that is lighter outside."""
    scores = np.r_[np.arange(49), heavy_indices]
    rows = pd.DataFrame({"y": np.arange(51) % 2, "score": scores})
    bands = agree(ca.score_bands, connection.from_df(rows), "y", "score", n_bands=2, table=rows)
    assert bands["n"].tolist() == expected
