"""Descriptions that several public calls share, to be filled into their docstrings."""

import inspect
from collections.abc import Callable
from string import Template
from typing import Any

_DESCRIPTIONS = {
    "table_frame": """
        frame : pandas.DataFrame, list or mapping
            The result of any call. It may have been filtered, concatenated or read back from a CSV file,
            and it may have columns of your own. A list of frames, or a mapping from captions to frames, gives
            several tables, which in a workbook are sheets.
        """,
    "table_options": """
        layout : {"long", "wide"}, default "long"
            The wide layout has a row for each metric and a column for each model, and then the differences.
            For each model's own interval too, concatenate the results of `estimate` and `compare`.
        digits : int, optional
            The number of decimals, from 0 to 15, in everything but counts, thresholds and p-values. By
            default each number gets as many as its uncertainty calls for, and usually three.
        stars : bool, default False
            Whether to mark p-values below 0.05, 0.01 and 0.001 with one, two and three stars. The adjusted
            p-values are marked where there are any.
        details : bool, default False
            Whether to show the columns that are otherwise hidden, such as standard errors, test statistics
            and the tests against chance, with a fuller footnote.
        caption : str, optional
            A title for the table.
        label : str, optional
            The name by which LaTeX refers to the table, such as ``"tab:auc"``.
        words : mapping, optional
            Your own words for "rows", "positives", "negatives" and "clusters", and the unit of "time", as in
            ``{"rows": "patients", "positives": "deaths", "time": "years"}``.
        """,
    "verdict_frame": """
        frame : pandas.DataFrame
            The result of `compare` or `compare_groups`.
        """,
    "ax": """
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default a new pyplot figure is made.
        """,
    "returns_axes": """
        matplotlib.axes.Axes
            The axes that were drawn on. Save the plot with ``ax.figure.savefig(path)``.
        """,
}


def with_shared_parameters[Call: Callable[..., Any]](call: Call) -> Call:
    """Replace each `$name` in a call's docstring with the description of that name."""
    if call.__doc__:  # python -OO removes docstrings
        descriptions = {name: inspect.cleandoc(text) for name, text in _DESCRIPTIONS.items()}
        call.__doc__ = Template(inspect.cleandoc(call.__doc__)).substitute(descriptions)
    return call
