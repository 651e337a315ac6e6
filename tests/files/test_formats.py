import gzip
import json
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from compare_auc.errors import InputError
from compare_auc.files import Source, read, workbook

TABLE = pd.DataFrame(
    {
        "id": ["001", "002", "003"],
        "site": ["a", "a", "é"],
        "y": [1, 0, 0],
        "p": [0.1, 1e-30, 0.123456789012345],
    }
)
ARRAYS = {name: np.array(values.tolist()) for name, values in TABLE.items()}
WRITERS = {
    "parquet": TABLE.to_parquet,
    "feather": TABLE.to_feather,
    "arrows": lambda path: pl.DataFrame(ARRAYS).write_ipc_stream(path),
    "xlsx": lambda path: TABLE.to_excel(path, index=False, startrow=2, startcol=1),
    "jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True, double_precision=15),
    "lists.json": lambda path: path.write_text(json.dumps(TABLE.to_dict("list"), indent=2), "utf-16"),
    **{
        f"{layout}.json": lambda path, layout=layout: TABLE.to_json(path, orient=layout, double_precision=15)
        for layout in ["records", "columns", "split", "table"]
    },
    "npy": lambda path: np.save(path, np.rec.fromarrays(list(ARRAYS.values()), names=list(ARRAYS))),
    "npz": lambda path: np.savez_compressed(path, **ARRAYS, unused=np.arange(7)),
    "dta": lambda path: TABLE.to_stata(path, version=118),
    "old.dta": lambda path: TABLE.to_stata(path, version=114),
    "sav": lambda path: pyreadstat.write_sav(TABLE, path),
    "xpt": lambda path: pyreadstat.write_xport(TABLE, path),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_table_also_gzipped_and_piped(tmp_path, saved, kind):
    path = tmp_path / f"table.{kind}"
    WRITERS[kind](path)
    content = path.read_bytes()
    for source in [path, saved(gzip.compress(content), "table.gz"), Source("pipe", content=content)]:
        assert read(source, ids="id", keys="site", labels="y", numbers="p").to_dict("list") == TABLE.to_dict(
            "list"
        )
    with pytest.raises(InputError):
        read(saved(content[: len(content) // 3]), numbers="p")


def test_typed_values_are_taken_as_they_are(tmp_path):
    columns = {
        "key": ["AA", "Aa", " aa", "NA", ""],
        "day.1": [date(2024, 1, 2)] * 5,
        "y": [True] * 4 + [None],
    }
    pq.write_table(pa.table(columns), tmp_path / "table")
    frame = read(tmp_path / "table", keys=["key", "day.1"], labels="y")
    assert frame.to_dict("list") == columns
    assert frame["y"].dtype == "boolean"


def test_numpy_matrices_and_pickles(tmp_path):
    np.savez(tmp_path / "a.npz", y=np.array([b"a", b"b"]), rf=np.array([[1, 2], [3, 4]], ">f4"))
    assert read(tmp_path / "a.npz").to_dict("list") == {"y": ["a", "b"], "rf_0": [1, 3], "rf_1": [2, 4]}
    np.save(tmp_path / "b.npy", np.eye(2))
    assert read(tmp_path / "b.npy", numbers="1")["1"].tolist() == [0, 1]
    np.save(tmp_path / "c.npy", np.array([{}]))
    with pytest.raises(InputError, match="Object arrays cannot be loaded"):
        read(tmp_path / "c.npy")


def test_value_labels_name_keys_and_declared_missing_values_are_missing(tmp_path):
    table = pd.DataFrame({"y": [0, 1], "site": [1, 2], "arm": [1, 2], "user": ["a", ""], "p": [0.5, -99]})
    titles = {"y": {0: "no", 1: "yes"}, "site": {1: "north", 2: "south"}, "arm": {1: "drug", 2: "drug"}}
    pyreadstat.write_sav(table, tmp_path / "a", variable_value_labels=titles, missing_ranges={"p": [-99]})
    frame = read(tmp_path / "a", labels="y", keys=["site", "arm", "user"], numbers="p")
    assert frame[["y", "site", "arm"]].to_numpy().tolist() == [[0, "north", 1], [1, "south", 2]]
    assert frame[["user", "p"]].isna().to_numpy().tolist() == [[False, False], [True, True]]


def test_stata_floats_are_not_widened(tmp_path):
    pd.DataFrame({"p": np.float32([0.7, np.nan])}).to_stata(tmp_path / "a.dta")
    assert read(tmp_path / "a.dta", numbers="p")["p"].dtype == "float32"


def test_parquet_types(tmp_path):
    path = tmp_path / "table.parquet"
    columns = {
        "long": [2**62 + 1, None],
        "exact": [Decimal("0.1"), Decimal("0.7")],
        "close": [Decimal("0.1"), Decimal("0.10000000000000000001")],
        "grade": pd.Categorical(["low", "high"], ["low", "high"], ordered=True),
        "vector": [[1], [2]],
    }
    pq.write_table(pa.table(columns), path)
    frame = read(path, numbers=["long", "exact", "close", "grade"])
    assert frame["long"][0] == 2**62 + 1
    assert frame["exact"].tolist() == [0.1, 0.7]
    assert frame["close"][0] < frame["close"][1]
    assert frame["grade"].max() == "high"
    with pytest.raises(InputError, match="row 2, column 'long'"):
        read(path, numbers="long", missing="raise")
    with pytest.raises(InputError, match="not one value a row"):
        read(path, numbers="vector")


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").write(0, 0, "About")
        book.add_worksheet("Old").write_column(0, 0, ["p", 0.5])
        sheet = book.add_worksheet("New")
        sheet.write_row(1, 0, ["p", "q", "r"])
        sheet.write_row(2, 0, [0.25, 0.75])
        sheet.write_formula(2, 2, "=1/0", None, "#DIV/0!")
    assert read(path, numbers="q")["q"].tolist() == [0.75]
    assert read(path, numbers="p", sheet="old")["p"].tolist() == [0.5]
    with pytest.raises(InputError, match="with sheet"):
        read(path, numbers="p")
    with pytest.raises(InputError, match="Did you mean 'Old'"):
        read(path, numbers="p", sheet="Olde")
    with pytest.raises(InputError, match="sheet 'New', row 3, column 'r': '#DIV/0!'"):
        read(path, numbers="r")


def test_an_unneeded_sheet_is_not_loaded(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Stray").write("B1048576", "x")
        book.add_worksheet("Data").write_column(0, 0, ["p", 0.5])
    loaded, load = [], workbook._cells
    monkeypatch.setattr(workbook, "_cells", lambda book, sheet: loaded.append(sheet) or load(book, sheet))
    assert read(tmp_path / "book.xlsx", numbers="p")["p"].tolist() == [0.5]
    assert loaded == ["Data"]


def test_a_stored_number_never_takes_the_decimal_mark_of_text(saved):
    path = saved('{"p": ["0,9", "0,5"], "w": [1.234, 2.5], "mixed": [1.234, "2"]}')
    assert read(path, numbers=["p", "w"])["w"].tolist() == [1.234, 2.5]
    with pytest.raises(InputError, match="record 1, column 'mixed'"):
        read(path, numbers=["p", "mixed"])


def test_json(saved):
    path = saved('{"id": 9999999999999999999}\n\n{"p": 9007199254740993, "id": 1}\n{"id": 2, "p": null}\n')
    frame = read(path, ids="id", numbers="p")
    assert frame["id"].tolist() == ["9999999999999999999", "1", "2"]
    assert frame["p"].dropna().tolist() == [9007199254740993]
    by_index = read(saved('{"y": {"a": 0, "b": 1}, "p": {"b": 0.75, "a": 0.25}}'))
    assert by_index.to_dict("list") == {"y": [0, 1], "p": [0.25, 0.75]}
    for text, message in [
        ('{"p": 1}\n{"p": 2', "as a JSON table: .* line 2"),
        ('{"p": 1}\n\n{"p": [2]}', "line 3, column 'p'"),
        ('{"p": 1}\n{"p": 2, "p": 3}', "two different values called 'p'"),
        ('```json\n{"p": 1}\n```', "as a JSON table: .* line 1"),
        ('{"p": [1, 2], "y": [1]}', "same length"),
    ]:
        with pytest.raises(InputError, match=message):
            read(saved(text), numbers="p")
