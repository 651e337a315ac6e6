"""The same rows give the same result from memory, from files and folders, and on DuckDB."""

import base64
import json
import struct
from datetime import date, datetime

import deltalake
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import compare_auc as ca
from compare_auc.engines.sources import open_parquet

KEYS = [["001", "01", "1"], ["AA", "Aa", "aa"], ["NA", ".", "EU"], ["a/b", "é=1", "it's 100%"], ["x", None]]


def from_memory(path):
    return ca.read(path).to_dict("list")


def from_duckdb(path):
    with open_parquet(str(path), engine="duckdb") as (relation,):
        return relation.to_arrow_table().to_pydict()


@pytest.fixture(params=[from_memory, from_duckdb])
def rows_in(request):
    """A folder's rows as sorted tuples, with the columns in alphabetical order."""
    return lambda path: sorted(zip(*dict(sorted(request.param(path).items())).values(), strict=True))


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


@pytest.mark.parametrize("seed", range(len(KEYS)))
def test_every_route_gives_the_same_frame(tmp_path, seed):
    rng, size = np.random.default_rng(seed), 200
    y = rng.integers(0, 2, size)
    columns = {
        "y": y,
        "a": (rng.normal(size=size) + y).round(rng.integers(0, 17)),
        "b": rng.integers(0, 9, size) + y + 2**60,
        "key": rng.choice(KEYS[seed], size),
        "user": rng.choice([f"u{number}" for number in range(60)], size),
        "w": rng.exponential(size=size),
    }
    order = rng.permutation(list(columns)).tolist()
    table = pa.table({"id": rng.permutation(size)} | {name: columns[name] for name in order})
    pl.from_arrow(table).write_csv(tmp_path / "rows.csv")
    pq.write_table(table, tmp_path / "rows.parquet")
    pq.write_to_dataset(table, tmp_path / "arrow", partition_cols=["key"])
    pl.from_arrow(table).write_parquet(tmp_path / "polars", partition_by=["key", "y"])
    left, right = table.select(["id", *order[:3]]), table.select([*order[3:], "id"])[::-1]

    def result(data):
        return ca.compare("y", ["a", "b"], by="key", cluster="user", sample_weight="w", data=data)

    roles = {"labels": "y", "numbers": ["a", "b", "w"], "segments": "key", "keys": "user"}
    found = [result(ca.read(tmp_path / name, **roles)) for name in ["rows.parquet", "arrow", "polars"]]
    found.append(result(ca.read(tmp_path / "rows.csv", **roles, key_case="keep", na_keys="name")))
    found.append(result(ca.join(left, right, on="id")))
    with open_parquet(str(tmp_path / ["arrow", "polars"][seed % 2]), engine="duckdb") as (relation,):
        found.append(result(relation))
    with duckdb.connect() as connection:
        doubled = pa.concat_tables([left, left.set_column(0, "id", pa.array(np.arange(size) + size))])
        joined = connection.from_arrow(doubled).join(connection.from_arrow(right), "id", how="left")
        found.append(result(joined.filter(f"id < {size}")))
        found.append(result(connection.from_arrow(right).join(connection.from_arrow(left), "id")))
    for frame in found:
        pd.testing.assert_frame_equal(frame, result(table), rtol=1e-9)


def test_partitions_are_text_and_come_only_from_below_the_folder(tmp_path, rows_in):
    folder = tmp_path / "site=all" / "run=7"
    write(folder / "zip=01" / "a.parquet", p=pa.array([0.5], pa.float32()), site=["x"])
    write(folder / "zip=1" / "more" / "a.parquet", p=[0.1], site=["y"])
    write(folder / "zip=1" / "_temporary" / "a.parquet", p=[0.1], site=["y"])
    for source in [folder, f"{folder}/**/*.parquet", f"{folder}/zip=*"]:
        assert rows_in(source) == [(0.1, "y", "1"), (0.5, "x", "01")]
    assert ca.read(folder, keys="zip")["zip"].tolist() == ["01", "1"]
    assert rows_in(folder / "zip=01") == [(0.5, "x")]
    (folder / "more.csv").write_text("p\n1\n")
    with pytest.raises(ca.InputError, match=r"more\.csv is not one"):
        rows_in(folder)


@pytest.mark.parametrize("value", [7, 1.5, True, "a b", date(2024, 1, 2), datetime(2024, 1, 2, 3)])
def test_a_partition_that_the_files_store_too_keeps_their_type(tmp_path, rows_in, value):
    pl.DataFrame({"key": [value], "p": [0.5]}).write_parquet(tmp_path, partition_by="key")
    assert rows_in(tmp_path) == [(value, 0.5)]


def test_a_partition_must_agree_with_the_files(tmp_path, rows_in):
    write(tmp_path / "site=a" / "a.parquet", site=["a", "b"])
    with pytest.raises(ca.InputError, match="'a', 'b' in its column 'site'"):
        rows_in(tmp_path)


def test_a_delta_table_gives_its_live_rows(tmp_path, rows_in):
    for scores in ([0.1, 0.2], [0.3, 0.4]):
        table = pa.table({"p": scores, "site": ["01", "a b"]})
        deltalake.write_deltalake(tmp_path, table, mode="overwrite", partition_by=["site"])
    assert rows_in(tmp_path) == [(0.3, "01"), (0.4, "a b")]
    for part in [tmp_path / "site=01", f"{tmp_path}/*/*.parquet"]:
        with pytest.raises(ca.InputError, match=r"Delta format.*own folder"):
            rows_in(part)


def test_a_delta_table_with_a_null_partition_value(tmp_path, rows_in):
    table = pa.table({"p": [0.1, 0.2], "site": ["a", None]})
    deltalake.write_deltalake(tmp_path, table, partition_by=["site"])
    first, (score, site) = rows_in(tmp_path)
    assert (first, score, pd.isna(site)) == ((0.1, "a"), 0.2, True)


def test_a_delta_table_omits_the_rows_of_its_deletion_vectors(tmp_path, rows_in):
    configuration = {"delta.enableDeletionVectors": "true"}
    deltalake.write_deltalake(tmp_path, pa.table({"p": [0.1, 0.2, 0.3]}), configuration=configuration)
    log = (tmp_path / "_delta_log" / f"{0:020}.json").read_text().splitlines()
    (added,) = [action["add"] for action in map(json.loads, log) if "add" in action]
    # The magic number, and then a 64-bit Roaring bitmap with one array container that holds row 1.
    bitmap = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, 1)
    vector = {
        "storageType": "i",
        "pathOrInlineDv": base64.z85encode(bitmap + bytes(2)).decode(),
        "sizeInBytes": len(bitmap),
        "cardinality": 1,
    }
    actions = [
        {"remove": {"path": added["path"], "dataChange": True}},
        {"add": added | {"deletionVector": vector}},
    ]
    (tmp_path / "_delta_log" / f"{1:020}.json").write_text("\n".join(map(json.dumps, actions)))
    assert rows_in(tmp_path) == [(0.1,), (0.3,)]


def test_a_delta_table_with_an_unknown_feature_is_refused(tmp_path, rows_in):
    deltalake.write_deltalake(tmp_path, pa.table({"p": [0.5]}))
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7}
    protocol |= dict.fromkeys(["readerFeatures", "writerFeatures"], ("futureFeature",))
    (tmp_path / "_delta_log" / f"{1:020}.json").write_text(json.dumps({"protocol": protocol}))
    with pytest.raises(ca.InputError, match=r"futureFeature.*Export its live rows"):
        rows_in(tmp_path)


@pytest.mark.parametrize(
    ("marker", "kind"), [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/a", "Hudi")]
)
def test_other_table_formats_are_refused_by_name(tmp_path, rows_in, marker, kind):
    write(tmp_path / "data" / "a.parquet", p=[0.5])
    write(tmp_path / marker, p=[0.5])
    for folder in [tmp_path, tmp_path / "data"]:
        with pytest.raises(ca.InputError, match=kind):
            rows_in(folder)
