"""Real predictions to try the package on. README.md, beside this file, gives their source."""

from importlib.resources import files

import pandas as pd


def load_demo() -> pd.DataFrame:
    """Load 20,000 flights out of New York in late 2013, with three models' predictions of a late arrival.

    Returns
    -------
    pandas.DataFrame
        A row for each flight, with its ``id``, ``date`` (as text, such as 2013-10-01), ``origin`` and
        ``carrier``. The label ``late`` is 1 if the flight arrived at least an hour late. ``schedule``,
        ``logistic`` and ``boosted`` are the probabilities given by three models fitted on earlier months.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.load_demo().shape
    (20000, 8)
    """
    with (files(__name__) / "flights.csv.gz").open("rb") as stream:
        return pd.read_csv(stream, compression="gzip")
