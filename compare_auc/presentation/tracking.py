"""A result as the flat dictionary that an experiment tracker logs."""

import hashlib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

import pandas as pd

from compare_auc.glossary import COLUMNS
from compare_auc.presentation.decision import MEETS
from compare_auc.presentation.result_frames import Row, is_numeric, rows_of, segment_keys, without_index
from compare_auc.presentation.words import plain

_LONGEST_KEY = 250  # MLflow's limit
_MAX_STATISTIC_LENGTH = 50  # reserved in every key, so that all of a row's keys have the same prefix
_WITHIN_A_MODEL = ("grade", "band", "bin", "resample", "criterion", "true_class", "predicted_class")
_SHOWN = {"is_better": ("better",), "is_worse": ("worse",), "is_non_inferior": MEETS["non-inferior"]}

type Path = tuple[str, ...]


def flatten(frame: pd.DataFrame) -> dict[str, float]:
    """Turn a result into a flat dictionary of floats, for MLflow, Weights & Biases and other trackers.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of any call.

    Returns
    -------
    dict of str to float
        Every finite number, under a key of its segment, metric, models and column. Keys hold only ASCII
        letters, digits, underscores and slashes, and are distinct ignoring case. A checksum precedes the
        column if a name had to be changed or shortened, and rows that no name tells apart are numbered. Flags
        are 0 or 1, and so is the verdict, as ``is_better``, ``is_worse`` and, with a margin,
        ``is_non_inferior``.

    Examples
    --------
    >>> import compare_auc as ca
    >>> logged = ca.flatten(ca.compare("late", ["schedule", "boosted"], data=ca.load_demo()))
    >>> round(logged["auc/boosted_vs_schedule/difference"], 3), logged["auc/boosted_vs_schedule/is_better"]
    (0.09, 1.0)
    """
    frame = without_index(frame)
    keys = [*segment_keys(frame), *(name for name in _WITHIN_A_MODEL if name in frame)]
    keys = list(dict.fromkeys([*keys, *(["index"] if "index" in frame else [])]))
    named = {*keys, "model", "reference", "group", "metric"}
    numbers = [name for name in frame if name not in named and _holds_numbers(name, frame[name])]
    rows = rows_of(frame)
    paths = [_path(row, keys) for row in rows]
    repeats, seen = Counter(paths), Counter[Path]()
    values: dict[Path, float] = {}
    for row, path in zip(rows, paths, strict=True):
        seen[path] += 1
        start = (*path, str(seen[path])) if repeats[path] > 1 else path
        values |= {(*start, name): value for name, value in _numbers(row, numbers) if math.isfinite(value)}
    path_counts = Counter(_format_key(path).lower() for path in values)
    return {
        _format_key(path, is_ambiguous=path_counts[_format_key(path).lower()] > 1): value
        for path, value in values.items()
    }


def _holds_numbers(name: str, column: pd.Series) -> bool:
    is_flag = name in COLUMNS and COLUMNS[name].kind == "flag"
    return is_flag or is_numeric(column) or pd.api.types.infer_dtype(column, skipna=True) == "boolean"


def _path(row: Row, keys: list[str]) -> Path:
    sides = [plain(row[name]) for name in ("model", "group", "reference") if name in row and name not in keys]
    compared = ["_vs_".join(sides[-2:])] if "reference" in row else sides[-2:]
    metric = [plain(row["metric"])] if "metric" in row else []
    return *(f"{key}_{plain(row.get(key))}" for key in keys), *metric, *sides[:-2], *compared


def _numbers(row: Row, columns: list[str]) -> Iterator[tuple[str, float]]:
    yield from ((name, float(row[name])) for name in columns if name in row)
    for name, verdicts in _SHOWN.items() if "verdict" in row else ():
        if name != "is_non_inferior" or "margin" in row:
            yield name, float(row["verdict"] in verdicts)


def _encode_name(name: str) -> str:
    """Return `name` with accents dropped, and underscores for anything but ASCII letters and digits."""
    if re.fullmatch(r"\w+", name, re.ASCII):
        return name
    signed = re.sub(r"(?<![^\W_])-(?=\d)", "minus_", name)
    unaccented = unicodedata.normalize("NFKD", signed).encode("ascii", "ignore").decode()
    return re.sub(r"\W+", "_", unaccented).strip("_") or "_"


def _format_key(path: Path, *, is_ambiguous: bool = False) -> str:
    """Return the key for `path`, whose last element is the statistic.

    Any lossy encoding gets a checksum, so that a key does not change when a similar name joins the result.
    """
    parts = tuple(map(_encode_name, path[:-1]))
    prefix = "/".join(parts)
    statistic = _encode_name(path[-1])[:_MAX_STATISTIC_LENGTH]
    max_prefix_length = _LONGEST_KEY - _MAX_STATISTIC_LENGTH - 1
    if is_ambiguous or len(prefix) > max_prefix_length or (*parts, statistic) != path:
        names = path[:-1] if statistic == path[-1] == path[-1].lower() else path
        checksum = "_" + hashlib.blake2b(ascii(names).encode(), digest_size=5).hexdigest()
        prefix = prefix[: max_prefix_length - len(checksum)] + checksum
    return f"{prefix}/{statistic}" if prefix else statistic
