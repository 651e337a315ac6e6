"""Data with a row for each case and copy, as reader studies and experiment trackers write them."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, listing, option
from compare_auc.inputs.columns import Reader, column_names, is_array
from compare_auc.inputs.copies import KINDS, Readers
from compare_auc.inputs.keys import dense, group_codes, read_keys
from compare_auc.inputs.request import Request


@dataclass(frozen=True, eq=False)
class Long:
    """Scores in the long layout, with a row for each case, model and copy, to pass as ``scores``.

    Every argument names a column of ``data``. The labels, and any clusters, weights or segments, must be
    columns too, and must be the same in all of a case's rows. Every copy of every model must score every case
    once.

    Parameters
    ----------
    score : str
        The scores.
    case : str or list
        The id of the case.
    model : str, optional
        The model, modality or recipe. The models are taken in the order in which they first appear.
    run, reader, imputation : str, optional
        At most one of these, which tells the copies apart and says what kind they are. A model with one copy
        is taken as a plain model.
    alone : scalar or list, optional
        Values of that column that are models of their own, such as an algorithm among the readers.
    fixed : bool, default False
        Whether to take the readers as fixed.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ratings = {"case": [1, 2, 3, 4] * 2, "truth": [0, 0, 1, 1] * 2, "who": [*"aaaabbbb"]}
    >>> ratings["rating"] = [1, 2, 3, 4, 1, 3, 2, 4]
    >>> result = ca.estimate("truth", ca.Long("rating", case="case", reader="who"), data=ratings)
    >>> float(result.loc[0, "estimate"]), int(result.loc[0, "n_copies"])
    (0.875, 2)
    """

    score: str
    _: KW_ONLY
    case: Any
    model: str | None = None
    run: str | None = None
    reader: str | None = None
    imputation: str | None = None
    alone: Any = None
    fixed: bool = False


def _series(data: Any, name: Any) -> pd.Series:
    column = Reader(data).lookup(name)
    return column.to_pandas() if hasattr(column, "to_pandas") else pd.Series(column).reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class _ByCase(Mapping[Any, pd.Series]):
    """The data with one row for each case. A column is checked only if it is used."""

    data: Any
    names: list[Any]
    case: Array
    first: Array  # each case's first row

    def __getitem__(self, name: Any) -> pd.Series:
        column = _series(self.data, name)
        codes = pd.factorize(column)[0]
        if (differs := codes != codes[self.first][self.case]).any():
            row = int(differs.argmax())
            raise InputError(
                f"{name!r} must be the same in all of a case's rows, but is {listing([column[row]])} at row"
                f" {row:,} and {listing([column[self.first[self.case[row]]]])} in the same case's first row."
            )
        return column[self.first].reset_index(drop=True)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


def _text(reader: Reader, argument: str, name: Any) -> Array:
    (column,) = (keys := read_keys(argument, name, reader)).values()
    return np.array([str(level) for level in column.coded()[1]], object)[group_codes(argument, keys)]


def widened(request: Request) -> Request:
    """The same request with a row for each case, and a column for each model or copy."""
    layout, reader = request.scores, Reader(request.data)
    words = [word for word in KINDS if getattr(layout, word) is not None]
    if len(words) > 1 or not (words or layout.model) or (layout.fixed and words != ["reader"]):
        raise OptionError(
            t"The long layout needs {option('model')}, or one of {option('run')}, {option('reader')} and"
            t" {option('imputation')}, or both. Only readers can be fixed."
        )
    cases = read_keys("case", layout.case, reader)
    case, values = dense(group_codes("case", cases)), _series(request.data, layout.score)
    first = np.unique(case, return_index=True)[1]
    copy = _text(reader, words[0], getattr(layout, words[0])) if words else np.full(len(case), "", object)
    model = (
        np.full(len(case), f"{words[0]}s", object)
        if layout.model is None
        else _text(reader, "model", layout.model)
    )
    alone = (
        []
        if layout.alone is None
        else list(map(str, layout.alone if is_array(layout.alone) else [layout.alone]))
    )
    if absent := set(alone) - set(copy):
        raise InputError(
            t"{option('alone')} names {listing(sorted(absent))}, and the copies are"
            t" {listing(pd.unique(copy))}."
        )
    models: dict[Any, dict[str, pd.Series]]
    keys, models = (
        pd.DataFrame({"model": np.where(pd.Series(copy).isin(alone), copy, model), "copy": copy}),
        {},
    )
    for (name, own), members in keys.groupby(["model", "copy"], sort=False):
        rows = members.index.to_numpy()
        if ((times := np.bincount(case[rows], minlength=len(first))) != 1).any():
            wrong = int((times != 1).argmax())
            shown = listing(_series(request.data, key)[first[wrong]] for key in cases)
            raise InputError(
                f"The design is not fully crossed: {name!r} has {times[wrong]} scores for the case {shown}"
                + (f" from the {words[0]} {own!r}." if words else ".")
                + " Every one must score every case once."
            )
        models.setdefault(name, {})[own] = values[rows[np.argsort(case[rows])]].reset_index(drop=True)
    kind: Any = (
        (lambda columns: Readers(columns, fixed=True)) if layout.fixed else KINDS[words[0]] if words else None
    )
    # A model with a single reader stands alone, unless that reader also reads for another model.
    shared = {copy for own in models.values() if len(own) > 1 for copy in own}
    panels = {frozenset(own) for own in models.values() if shared & own.keys()}
    scores = {name: kind(own) if len(own) > 1 else own.popitem()[1] for name, own in models.items()}
    if len(panels) > 1 and words != ["run"]:
        raise InputError(
            t"The design is not fully crossed: the models have different {words[0]}s. If they are"
            t" independent, name their column in {option('run')}."
        )
    names = list(dict.fromkeys([*cases, *column_names(request.data)]))
    return replace(request, scores=scores, data=_ByCase(request.data, names, case, first))
