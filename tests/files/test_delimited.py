import bz2
import csv
import gzip
import io
import lzma
import pickle
import sys
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

from compare_auc.cli.loading import match_label
from compare_auc.errors import InputError, OptionError
from compare_auc.files import Source, read
from compare_auc.files.source import open_source

ROLES = {"ids": "id", "labels": "y", "numbers": "p"}
CLEAN = "id,y,p\n01,1,0.25\n02,0,0.5\n03,0,0.125\n"
EXPECTED = {"id": ["01", "02", "03"], "y": [1, 0, 0], "p": [0.25, 0.5, 0.125]}
FROM_R = '"id" "y" "p"\n"1" "01" 1 0.25\n"2" "02" 0 0.5\n"3" "03" 0 0.125\n'


def zipped(*names):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return stream.getvalue()


SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "title": 'A "review, of y\n\n"two\nlines",,\n' + CLEAN,
    "empty rows": CLEAN.replace("\n02", "\n\n,,\n02") + ",,\n\n",
    "line of spaces": CLEAN.replace("\n02", "\n  \n02"),
    "case and spaces": CLEAN.replace("id,y,p", " ID,Y , p").replace(",0", ", 0"),
    "percent": "id,y,p\n01,1,25%\n02,0,50 %\n03,0,12.5%\n",
    "spaced quotes": 'id, y, p\n"01", "1", "0.25"\n"02", "0", "0.5"\n"03", "0", "0.125"\n',
    "trailing separator": CLEAN.replace("5\n", "5,\n"),
    "wrapped cells": 'id,y,p,"a\nnote"\n01,1,0.25,"x\ny"\n02,0,0.5,\n03,0,0.125,5" disk\n',
    "separator in a spaced quote": 'id, y, note, p\n01, 1, "a, b", 0.25\n02, 0, c, 0.5\n03, 0, d, 0.125\n',
    "a column twice": "id,y,p,p\n01,1,0.25,0.25\n02,0,0.5,0.5\n03,0,0.125,0.125\n",
    "write.table": FROM_R,
    "write.table with commas": FROM_R.replace(" ", ","),
    "write.table with tabs and no quotes": FROM_R.replace(" ", "\t").replace('"', ""),
    "aligned by spaces": "  id   y      p\n  01   1   0.25\n  02   0    0.5\n  03   0  0.125\n",
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16, big-endian": ("\ufeff" + FROM_R).encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "lz4": pa.compress(CLEAN.encode(), "lz4", asbytes=True),
    "zip": zipped("data.csv", "__MACOSX/._data.csv"),
}
REFUSED = {
    "text": (CLEAN + "04,1,#DIV/0!\n", "line 5, column 'p': '#DIV/0!' is not a number"),
    "text below a title": ("Title\n\n" + CLEAN + "\n04,1,high\n", "line 8, column 'p': 'high'"),
    "text below a wrapped cell": ('id,y,p\n"0\n1",1,0.2\n02,1,x\n', "line 4, column 'p': 'x'"),
    "second header": (CLEAN + CLEAN, "line 5, .* is the header again"),
    "third label": (CLEAN + "Total,7,0.875\n", "line 5, column 'y': '7' is a third label"),
    "totals of one positive": (
        CLEAN + "04,0,0.5\n05,0,0.5\nTotal,1,1.875\n",
        "line 7, column 'p': '1.875' is the sum",
    ),
    "short row": (CLEAN + "04,1\n", "line 5: '04,1' has 2 cell"),
    "long row": (CLEAN + "04,1,0,5\n", "line 5: '04,1,0,5' has 4 cell"),
    "stray quote": ('id,y,p,note\n01,1,0.2,"a\n02,0,0.3,b\n03,0,0.1,c\n', "line 2: a quoted cell"),
    "duplicate name": ("id,y,p,p\n1,1,0.1,0.2\n", "2 columns called 'p'"),
    "header sorted down": ("01,1,0.25\nid,y,p\n02,0,0.5\n", "line 1: .* look like data"),
    "no rows": ("id,y,p\n\n", "no rows"),
    "nothing": ("", "is empty"),
    "other encoding": ("id,y,p,é\n1,1,1,1\n".encode("cp1252"), "with encoding,"),
    "other encoding far down": ((CLEAN + "04,1,0.5\n" * 5000 + "é,1,1\n").encode("cp1252"), "with encoding,"),
    "every row too long": (CLEAN.replace("0.", "0,"), "line 2: '01,1,0,25' has 4 cell"),
    "utf-16 with no mark": (CLEAN.encode("utf-16-le"), 'encoding="utf-16-le"'),
    "pickle": (pickle.dumps([1, 2]), "binary file of an unknown format"),
    "hdf5": (b"\x89HDF\r\n\x1a\n\0\0\0", "binary file of an unknown format"),
    "two files in a zip": (zipped("a.csv", "b.csv"), "zip archive of 'a.csv', 'b.csv'"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "cannot be read"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_people_save_it_gives_the_clean_table(saved, form):
    frame = read(saved(SAME[form]), **ROLES)
    assert frame.to_dict("list") == EXPECTED
    assert frame["y"].dtype == "int8"


@pytest.mark.parametrize("fault", REFUSED)
def test_a_fault_is_reported_with_its_place(saved, fault):
    content, message = REFUSED[fault]
    with pytest.raises(InputError, match=message):
        read(saved(content), **ROLES)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8"])
def test_a_named_encoding(saved, encoding):
    path = saved("标题\n标签,分数\n是,0.5\n否,0.25\n".encode(encoding))
    frame = read(path, labels="标签", numbers="分数", encoding=encoding)
    assert frame.to_dict("list") == {"标签": ["是", "否"], "分数": [0.5, 0.25]}


def test_a_row_with_only_unread_cells_is_missing_and_not_empty(saved):
    path = saved(CLEAN + ",,\n04,,\n")
    assert read(path, labels="y", numbers="p").isna().sum().tolist() == [1, 1]
    with pytest.raises(InputError, match=r"line 6, column 'y'.*1 of 4.*nan_policy=\"omit\""):
        read(path, labels="y", numbers="p", missing="raise")


def test_a_file_has_one_decimal_mark(saved):
    path = saved("p\tn\n0,9\t1.000\n0,25\t2\n")
    assert read(path, numbers=["n", "p"]).to_dict("list") == {"n": [1000, 2], "p": [0.9, 0.25]}
    assert read(path)["n"].tolist() == [1000, 2]
    with pytest.raises(InputError, match=r"line 2, column 'n'.*with decimal"):
        read(path, numbers="n")
    assert read(saved('p,n\n0.9,"1,000"\n'), numbers=["p", "n"])["n"].tolist() == [1000]
    with pytest.raises(InputError, match=r"column 'q'.*the file's decimal mark"):
        read(saved("p;q\n0.5;0,5\n"), numbers=["p", "q"])


def test_wrapped_cells_and_stray_quotes_across_blocks(saved):
    rows = "y,p,note\n" + f'1,0.5,"{"x" * 100}\n0,0.25,{"y" * 100}"\n' * 12_000
    assert read(saved(rows), numbers="p")["p"].tolist() == [0.5] * 12_000
    with pytest.raises(InputError, match="line 2: a quoted cell"):
        read(saved('y,p,note\n1,0.5,"a\n' + f"0,0.25,{'y' * 200}\n" * 12_000), numbers="p")


def test_a_row_may_be_longer_than_a_block(saved):
    names = ",".join(f"feature_{at:040}" for at in range(25_000))
    assert read(saved(f"p,{names}\n0.5,{names}\n"), numbers="p")["p"].tolist() == [0.5]


def test_names(saved):
    path = saved("Report,2024\nlabel,score,a,A\n1,0.5,1,2\n")
    assert read(path, ["A", "a", "Label"]).to_dict("list") == {"A": [2], "a": [1], "Label": [1]}
    with pytest.raises(InputError, match=r"no column 'scoer'\. Did you mean 'score'"):
        read(path, ["label", "scoer"])
    with pytest.raises(OptionError, match="same column"):
        read(path, numbers=["score", "Score"])


def test_standard_input_can_be_opened_once_and_read_twice(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    source = open_source("-")
    assert list(read(source)) == ["id", "y", "p"]
    assert read(source).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    "option", [{"sheet": "a"}, {"encoding": "hex"}, {"decimal": ";"}, {"missing": "omit"}]
)
def test_an_option_that_cannot_be_honoured_is_refused(saved, option):
    with pytest.raises(OptionError, match=next(iter(option))):
        read(saved(CLEAN), **option)


@given(
    st.lists(
        st.tuples(st.floats(allow_nan=False), st.text(',;"\n\t ab', max_size=6)), min_size=1, max_size=5
    ),
    st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes_comes_back(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("score", "note"), *rows])
    frame = read(Source("text", content=text.getvalue().encode()), numbers="score", decimal=".")
    assert frame["score"].tolist() == [score for score, _ in rows]


def test_the_outside_examples(shared):
    roles = {"labels": "label", "numbers": ["old", "new"]}
    folder = shared / "files"
    with (folder / "clean.csv").open() as text:
        clean = [[float(cell) for cell in row[1:]] for row in list(csv.reader(text))[1:]]
    same = (
        "clean semicolons_decimal_commas title_and_empty_rows sep_line header_case_and_spaces percent_scores"
    )
    for name in same.split():
        assert read(folder / f"{name}.csv", **roles).to_numpy().tolist() == clean
    for name, encoding in [("chinese_utf8", None), ("chinese_gbk", "gbk")]:
        frame = read(folder / f"{name}.csv", ["标签", "旧模型", "新模型"], encoding=encoding)
        assert frame.to_numpy().tolist() == clean
    typed = read(folder / "typed_labels.csv", **roles)["label"]
    assert (typed == match_label("yes", typed)).tolist() == [row[0] == 1 for row in clean]
    for name, line in [("totals_row", 14), ("spreadsheet_error", 4), ("repeated_header", 8)]:
        with pytest.raises(InputError, match=f"line {line}, column 'old'"):
            read(folder / f"{name}.csv", **roles)
