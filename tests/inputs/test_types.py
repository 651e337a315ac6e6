"""Every kind of array, frame and Arrow type ends in the right result or in one of our errors."""

import datetime as dt
import functools
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx  # noqa: PT013
from scipy import sparse
from sklearn.metrics import roc_auc_score

import compare_auc as ca
from tests.oracles import row

RNG = np.random.default_rng(0)
Y, SCORES = np.arange(24) % 2, RNG.random(24)
CLASSES, MATRIX = np.arange(24) % 3, RNG.dirichlet([1, 1, 1], 24)
MASK = np.outer(np.arange(24) == 3, [False, True, False])
DAY = dt.date(2020, 1, 1)


def spelt(spell, build):
    """A column from small whole numbers, among which None is a missing value."""
    return lambda codes: build([None if code is None else spell(code) for code in codes])


def in_numpy(dtype):
    def build(codes):
        values = np.array([code or 0 for code in codes]).astype(dtype)
        return np.ma.array(values, mask=[code is None for code in codes]) if None in codes else values

    return build


def in_pandas(spell, dtype):
    return spelt(spell, lambda values: pd.Series(values, dtype=dtype))


def day(code):
    return DAY + dt.timedelta(code)


def moment(code):
    return dt.datetime(2020, 1, 1, code)


def as_bytes(code):
    return bytes([200 + code])


ARROW = [
    *[(int, kind) for kind in (pa.int8(), pa.uint64(), pa.float32(), pa.date32(), pa.time64("ns"))],
    *[(int, kind) for kind in (pa.timestamp("ns", "UTC"), pa.duration("ns"))],
    *[(str, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())],
    *[(as_bytes, kind) for kind in (pa.binary(), pa.binary(1), pa.binary_view())],
    *[(Decimal, kind) for kind in (pa.decimal128(9, 2), pa.decimal256(50, 2))],
    *[(str, pa.json_()), (Decimal, pa.decimal32(5, 1))],
    *[(str, pa.dictionary(pa.int8(), pa.string(), ordered)) for ordered in (False, True)],
    *[(lambda code: [code], kind) for kind in (pa.list_(pa.int8()), pa.list_(pa.int8(), 1))],
    (int, pa.dictionary(pa.uint8(), pa.int64())),
    (np.float16, pa.float16()),
    (day, pa.date64()),
    (int, pa.run_end_encoded(pa.int32(), pa.int64())),
    (lambda code: as_bytes(code) * 16, pa.uuid()),
    (lambda code: {"a": code}, pa.struct({"a": pa.int8()})),
    (lambda code: [("a", code)], pa.map_(pa.string(), pa.int8())),
    (lambda code: (code, 0, 0), pa.month_day_nano_interval()),
    (lambda code: None, pa.null()),
]
CONTAINERS = {
    "array": lambda array: array,
    "chunked": lambda array: pa.chunked_array([array[:5], array[5:]]),
    "table": lambda array: pa.table({"x": array}),
    "pandas": lambda array: pd.Series(pd.arrays.ArrowExtensionArray(array)),
}
PYTHON = [int, float, str, complex, Decimal, Fraction, as_bytes, day, moment, dt.timedelta, dt.time]
PYTHON += [lambda code: (code, code), lambda code: {code}, lambda code: {"a": code}, lambda code: [0] * code]
PYTHON += [lambda code: code if code % 2 else str(code), lambda code: day(code) if code % 2 else code]
NUMPY = [
    "i1",
    ">i4",
    "u8",
    "f2",
    ">f8",
    "g",
    "c16",
    "S3",
    "U3",
    "T",
    "O",
    "M8[D]",
    "M8[M]",
    "M8[ps]",
    "m8[D]",
]
NUMPY += ["m8[Y]", "m8[ns]", ">M8[s]", "V8", "i4,f4"]
PANDAS = [(int, kind) for kind in ("Int8", "Float32", "category", "Sparse[float]", "timedelta64[ns]")]
PANDAS += [(str, "string"), (str, "Sparse[object]"), (day, "period[D]"), (moment, "datetime64[s, UTC]")]
PANDAS += [(lambda code: pd.Interval(code, code + 1), "interval"), (day, "category")]
POLARS = [(int, kind) for kind in (pl.Int128, pl.Float32, pl.Date, pl.Time, pl.Duration)]
POLARS += [(str, kind) for kind in (pl.String, pl.Categorical, pl.Enum(list("0123")))]
POLARS += [(as_bytes, pl.Binary), (Decimal, pl.Decimal(9, 2)), (lambda code: [code], pl.Array(pl.Int8, 1))]
POLARS += [(lambda code: {"a": code}, None), (lambda code: None, pl.Null)]
COLUMNS = {
    **{f"numpy {kind}": in_numpy(kind) for kind in NUMPY},
    **{f"list {i}": spelt(spell, list) for i, spell in enumerate(PYTHON)},
    **{f"objects {i}": in_pandas(spell, object) for i, spell in enumerate(PYTHON)},
    **{f"pandas {i} {kind}": in_pandas(spell, kind) for i, (spell, kind) in enumerate(PANDAS)},
    **{
        f"polars {kind}": spelt(spell, lambda values, kind=kind: pl.Series(values, dtype=kind))
        for spell, kind in POLARS
    },
    **{
        f"arrow {name} of type {kind}": spelt(
            spell, lambda values, kind=kind, hold=hold: hold(pa.array(values, kind))
        )
        for spell, kind in ARROW
        for name, hold in CONTAINERS.items()
    },
    "arrow dictionary with a null": lambda codes: pa.DictionaryArray.from_arrays(
        [4 if code is None else code for code in codes], pa.array([*"0123", None], pa.string_view())
    ),
    "polars objects": spelt(Fraction, lambda values: pl.Series(values, dtype=pl.Object)),
    "multi-index": spelt(int, lambda values: pd.MultiIndex.from_arrays([values, values])),
    "matrix": lambda codes: np.array(codes, float)[:, None].view(np.matrix),
    "sparse": lambda codes: sparse.csr_array(np.array(codes, float)[:, None]),
    "scalar array": lambda codes: np.array(1),
    "iterator": iter,
    "lazy frame": lambda codes: pl.LazyFrame({"x": codes}),
    "arrow scalar": lambda codes: pa.scalar(codes),
    "polars expression": lambda codes: pl.col("x"),
}


def summary(frame):
    return sorted(frame[["estimate", "std_error"]].fillna(-1).round(12).values.tolist())


def estimate(y=Y, scores=SCORES, **options):
    return summary(ca.estimate(y, scores, nan_policy="omit", interval="wald", **options))


# Each role's number of distinct values, and a result that does not depend on how they are spelt.
ROLES = {
    "labels": (2, lambda x: estimate(x)),
    "scores": (4, lambda x: estimate(scores={"a": x})),
    "classes": (3, lambda x: estimate(x, MATRIX, multi_class="ovr", labels=[0, 1, 2])),
    "class scores": (4, lambda x: estimate(CLASSES, {"a": dict.fromkeys(range(3), x)}, multi_class="ovr")),
    "psi": (4, lambda x: sorted(ca.psi({"a": x}, {"a": x}, per_bin=True, nan_policy="omit")["n_actual"])),
    "runs": (4, lambda x: row(ca.compare_runs({"a": SCORES, "b": Y, "dataset": x}))["p_value"]),
    **{
        option: (4, lambda x, option=option: estimate(**{option: x}))
        for option in ("sample_weight", "counts", "cluster", "fold", "by")
    },
}


@functools.cache
def in_whole_numbers(role, codes):
    return ROLES[role][1](list(codes))


@pytest.mark.parametrize("kind", COLUMNS)
def test_any_type_in_any_role_gives_what_whole_numbers_give_or_our_error(kind):
    for role, (count, call) in ROLES.items():
        # The values first appear in order, which is the order that Arrow gives to a dictionary.
        codes = [*range(count), *np.random.default_rng(0).integers(count, size=24 - count).tolist()]
        for own in (codes, [*codes[:-1], None]):
            try:
                found = call(COLUMNS[kind](own))
            except ca.CompareAucError:
                continue
            all_missing = kind.endswith(("Null", "type null"))
            assert found == in_whole_numbers(role, (None,) * 24 if all_missing else tuple(own)), role


@pytest.mark.parametrize("kind", ["S3", "M8[D]", "M8[M]", "m8[D]", "T"])
def test_bytes_and_dates_are_labels_and_keys(kind):
    labels, keys = Y.astype(kind), (np.arange(24) // 4).astype(kind)
    assert estimate(labels, pos_label=labels[1]) == estimate(Y.astype("S1"), pos_label="1") == estimate()
    for option in ("cluster", "fold", "by"):
        assert estimate(**{option: keys}) == estimate(**{option: np.arange(24) // 4})


def test_a_masked_class_score_is_missing():
    masked, given = np.ma.array(MATRIX, mask=MASK), {"multi_class": "ovr", "labels": [0, 1, 2]}
    kept = np.arange(24) != 3
    for scores in (masked, list(masked)):
        with pytest.raises(ca.InputError, match="missing value"):
            ca.estimate(CLASSES, scores, **given)
        result = row(ca.estimate(CLASSES, scores, nan_policy="omit", **given))
        assert result["estimate"] == approx(roc_auc_score(CLASSES[kept], MATRIX[kept], multi_class="ovr"))


def test_a_masked_multilabel_target_is_missing():
    targets = np.ma.array(np.eye(3)[CLASSES], mask=MASK)
    with pytest.raises(ca.InputError, match="missing value"):
        ca.estimate(targets, MATRIX)


def test_labels_are_never_ignored_beside_a_frame_with_numbered_columns():
    def auc(y, scores, labels):
        return row(ca.estimate(y, scores, multi_class="ovr", labels=labels))["estimate"]

    expected = approx(roc_auc_score(CLASSES, MATRIX, multi_class="ovr"))
    names, frame = np.array(["cat", "dog", "fox"]), pd.DataFrame(MATRIX[:, [2, 0, 1]])
    assert auc(names[CLASSES], frame, names[[2, 0, 1]]) == expected
    assert auc(CLASSES + 1, frame, [3, 1, 2]) == expected
    assert auc(CLASSES, frame.set_axis([2, 0, 1], axis=1), [1, 2, 0]) == expected
    for y, scores in [(CLASSES, frame), (pd.DataFrame(np.eye(3)[CLASSES]), MATRIX)]:
        with pytest.raises(ca.OptionError, match="unclear which class"):
            auc(y, scores, [2, 0, 1])


MATRICES = {
    "lists": lambda x: x.tolist(),
    "ragged": lambda x: [*x[1:].tolist(), [1]],
    "matrix": lambda x: x.view(np.matrix),
    "sparse": sparse.csr_array,
    "objects": lambda x: x.astype(object),
    "three axes": lambda x: x[:, :, None],
    "records": lambda x: np.rec.fromarrays(x.T),
    "pandas": pd.DataFrame,
    "pandas rows": lambda x: pd.Series(list(x)),
    "polars": lambda x: pl.DataFrame(x, schema=list("012"), orient="row"),
    "polars rows": pl.Series,
    "arrow": lambda x: pa.table(list(x.T), list("012")),
    "arrow batch": lambda x: pa.record_batch(list(x.T), list("012")),
    "arrow rows": lambda x: pa.array(x.tolist()),
}


@pytest.mark.parametrize("kind", MATRICES)
def test_any_matrix_gives_what_numpy_gives_or_our_error(kind):
    calls = [
        lambda hold: estimate(CLASSES, hold(MATRIX), multi_class="ovr", labels=[0, 1, 2]),
        lambda hold: estimate(np.eye(3)[CLASSES], hold(MATRIX), average="micro"),
        lambda hold: estimate(hold(np.eye(3)[CLASSES]), MATRIX, labels=[0, 1, 2]),
    ]
    for call in calls:
        try:
            found = call(MATRICES[kind])
        except ca.CompareAucError:
            continue
        assert found == call(np.asarray)
