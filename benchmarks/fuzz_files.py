"""Damage small files at random, and check that each read ends in a frame or in one of our errors.

python benchmarks/fuzz_files.py 120
"""

import argparse
import faulthandler
import gzip
import io
import lzma
import random
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from compare_auc.datasets import load_demo
from compare_auc.errors import CompareAucError
from compare_auc.files import join, read

PIECES = [
    *",;\t|\"'\n\r\0 %.-+e{}[]:\\\ufeff\u00a0\u2212年٣",
    *["\r\n", '""', "NA", "inf", "1e999", "true", "null", "#DIV/0!", "sep=;\n", "1,234", "1.234", "0x1F"],
    *["9" * 19, "9" * 40, "01/02/2013", "31/02/13", "1 Oct 2013", "2013-13", "T25:61", " 10:00+99", "late"],
    *["\\ud800", "id", "date", "boosted", "\n\n", ",,,,,,,\n", "41548", "20131001", "Oct 2013", "1.2E+18"],
]
ROLES = {"ids": "id", "keys": ["date", "origin"], "labels": "late", "numbers": ["logistic", "boosted"]}
OPTIONS = {
    "encoding": ["utf-16", "cp1252", "gbk", "utf-8"],
    "decimal": [".", ","],
    "date_order": ["dmy", "mdy"],
    "key_case": ["keep", "ignore"],
    "na_keys": ["name", "missing"],
    "omit_labels": [0, "NA"],
    "missing": ["raise"],
    "multi_class": [True],
}


def damage(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice([0, 1, 1, 2, 4, 12])):
        at = rng.randrange(len(data) + 1)
        start = rng.randrange(len(data) + 1)
        piece = rng.choice(
            [rng.choice(PIECES).encode()] * 6 + [rng.randbytes(1), data[start : start + 60], b""]
        )
        data[at : at + rng.choice([0, 0, 1, len(piece), 10, 200])] = piece
    return bytes(data)


def sample(table, rng):
    """A file with a few odd cells, in one of the formats."""
    table = table.head(rng.choice([1, 3, 12])).copy()
    for name in rng.sample(list(table), rng.randrange(3)):
        cells = table[name].astype(str).tolist()
        for _ in range(rng.choice([1, 3, 30])):
            at = rng.randrange(len(cells))
            cells[at] = rng.choice(["", cells[at]]) + rng.choice(PIECES)
        table[name] = cells
    stream = io.BytesIO()
    kind = rng.choice(["csv"] * 6 + ["jsonl", "json", "parquet", "feather", "npz", "dta", "xlsx"])
    if kind == "csv":
        table.to_csv(stream, index=False, sep=rng.choice(",;\t"), decimal=rng.choice("..,"), escapechar="\\")
    elif kind == "jsonl":
        table.to_json(stream, orient="records", lines=True)
    elif kind == "json":
        table.to_json(stream, orient=rng.choice(["records", "columns", "split", "table"]))
    elif kind == "feather":
        table.to_feather(stream)
    elif kind == "npz":
        np.savez(stream, **{name: np.array(values.tolist()) for name, values in table.items()})
    elif kind == "dta":
        table.to_stata(stream, version=118)
    elif kind == "parquet":
        table.to_parquet(stream)
    else:
        table.to_excel(stream, index=False, engine="xlsxwriter")
    content = damage(stream.getvalue(), rng)
    return (
        damage(rng.choice([partial(gzip.compress, mtime=0), lzma.compress])(content), rng)
        if rng.random() < 0.1
        else content
    )


def use(path, rng):
    options = {name: rng.choice(values) for name, values in OPTIONS.items() if rng.random() < 0.1}
    rng.choice(
        [
            *[lambda: read(path, **ROLES, **options)] * 4,
            lambda: read(path, **options),
            lambda: read(path, keys=["date", "id"], labels="origin", multi_class=True),
            lambda: join(path, {"again": path}, on=rng.choice(["id", ["id", "date"]]), **options),
        ]
    )()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float)
    parser.add_argument("--seed", type=int, default=0, help="of the first input; each later one adds 1")
    arguments = parser.parse_args()
    warnings.simplefilter("error")
    table, outcomes = load_demo().sample(12, random_state=0), Counter()
    seed, end = arguments.seed, time.monotonic() + arguments.seconds
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        while time.monotonic() < end:
            rng = random.Random(seed)
            path.write_bytes(sample(table, rng))
            faulthandler.dump_traceback_later(20, exit=True)
            try:
                use(path, rng)
                outcomes["read"] += 1
            except CompareAucError:
                outcomes["refused"] += 1
            except Exception:
                outcomes["crashed"] += 1
                print(f"--seed {seed}\n{traceback.format_exc(-3)}")
            seed += 1
    faulthandler.cancel_dump_traceback_later()
    print(dict(outcomes))
    return 1 if outcomes["crashed"] else 0


if __name__ == "__main__":
    sys.exit(main())
