"""Any result frame as a table, in a string or a file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, cast

import pandas as pd

from compare_auc.errors import OptionError, check_choice, option
from compare_auc.presentation.csv_and_json import to_csv, to_json
from compare_auc.presentation.display import display
from compare_auc.presentation.displayed import DisplayedTable
from compare_auc.presentation.latex import to_latex
from compare_auc.presentation.markup import to_html, to_markdown, to_text
from compare_auc.presentation.office import to_docx, to_xlsx
from compare_auc.presentation.saving import format_of, write_whole
from compare_auc.presentation.shared_parameters import with_shared_parameters

type Frames = pd.DataFrame | Sequence[pd.DataFrame] | Mapping[str, pd.DataFrame]
type TextFormat = Literal["text", "markdown", "latex", "html", "csv", "json"]

MARKUP = {"text": to_text, "markdown": to_markdown, "latex": to_latex, "html": to_html}
_RECORDS = {"csv": to_csv, "json": to_json}
_OFFICE = {"xlsx": to_xlsx, "docx": to_docx}
FORMATS = (*MARKUP, *_RECORDS)
EXTENSIONS = {".txt": "text", ".md": "markdown", ".tex": "latex", ".htm": "html"} | {
    f".{name}": name for name in ("html", *_RECORDS, *_OFFICE)
}
_PAGE = """<!DOCTYPE html>
<meta charset="utf-8">
<title>Results</title>
<style>
table { border-collapse: collapse; font-family: sans-serif }
th, td, caption { padding: 0.25em 0.6em }
thead, tbody { border-bottom: 1px solid }
tfoot { font-size: smaller }
</style>
"""


@with_shared_parameters
def table(
    frame: Frames,
    format: TextFormat = "text",
    *,
    layout: Literal["long", "wide"] = "long",
    digits: int | None = None,
    stars: bool = False,
    details: bool = False,
    caption: str | None = None,
    label: str | None = None,
    words: Mapping[str, str] | None = None,
) -> str:
    """Format a result as a table for a terminal, a pull request or a paper.

    Parameters
    ----------
    $table_frame
    format : {"text", "markdown", "latex", "html", "csv", "json"}, default "text"
        The first four round the numbers and add a footnote on the methods. CSV and JSON keep every column
        unrounded, and refuse the options below.
    $table_options

    Returns
    -------
    str
        The table. Names are escaped, so that the format shows them as text.

    Examples
    --------
    >>> import pandas as pd
    >>> import compare_auc as ca
    >>> result = pd.DataFrame(
    ...     {"model": ["cand"], "estimate": [0.68284], "conf_low": [0.66213], "conf_high": [0.70297]}
    ... )
    >>> print(ca.table(result))
    Model         Estimate [CI]
    -----  --------------------
    cand   0.683 [0.662, 0.703]
    """
    if isinstance(format, str) and format in _OFFICE:
        raise OptionError(f"{format} is not text. Write it with save_table(frame, 'results.{format}').")
    check_choice("format", format, FORMATS)
    options: dict[str, Any] = {
        "layout": layout,
        "digits": digits,
        "stars": stars,
        "details": details,
        "caption": caption,
        "words": words,
    }
    if format in MARKUP:
        return marked_up(_displayed(frame, options), format, label)
    given = [
        name
        for name, value in (options | {"label": label}).items()
        if value is not None and value is not False and value != "long"
    ]
    if given or isinstance(frame, list | tuple | Mapping):
        problem = t"{option(given[0])} does not apply" if given else "it holds only one frame"
        raise OptionError(
            t"{format} keeps the frame whole and unrounded, so {problem}. Choose another format."
        )
    return _RECORDS[format](frame)


def _displayed(frames: Frames, options: dict[str, Any]) -> list[DisplayedTable]:
    if not isinstance(frames, list | tuple | Mapping) or not frames:
        return [display(frames, **options)]
    if options["caption"] is not None and len(frames) > 1:
        raise OptionError(
            t"For several tables, map each caption to its frame, and leave out {option('caption')}."
        )
    pairs = frames.items() if isinstance(frames, Mapping) else ((options["caption"], own) for own in frames)
    return [display(own, **dict[str, Any](options, caption=caption)) for caption, own in pairs]


def _refuse_label(label: str | None, format: str) -> None:
    if label is not None and format != "latex":
        raise OptionError(t"{option('label')} is for LaTeX, and the format is {format}. Leave it out.")


def marked_up(tables: Sequence[DisplayedTable], format: str, label: str | None) -> str:
    """The tables one after another. Several share a label by taking numbers after it."""
    _refuse_label(label, format)
    if label is not None:
        endings = [f"-{number}" for number in range(1, len(tables) + 1)] if len(tables) > 1 else [""]
        tables = [replace(one, label=f"{label}{ending}") for one, ending in zip(tables, endings, strict=True)]
    return "\n\n".join(map(MARKUP[format], tables))


@with_shared_parameters
def save_table(
    frame: Frames,
    path: str | os.PathLike[str],
    *,
    layout: Literal["long", "wide"] = "long",
    digits: int | None = None,
    stars: bool = False,
    details: bool = False,
    caption: str | None = None,
    label: str | None = None,
    words: Mapping[str, str] | None = None,
) -> None:
    """Write a result, or several, to a file as tables.

    Parameters
    ----------
    $table_frame
    path : str or os.PathLike
        The file to write. Its extension chooses the format: .txt, .md, .tex, .html, .csv, .json, .xlsx or
        .docx. The last two need the ``office`` extra. CSV and JSON refuse the options below.
    $table_options

    Returns
    -------
    None
        The file is written whole or not at all. If writing fails, an earlier file is left as it was.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import compare_auc as ca
    >>> result = ca.estimate("late", "boosted", data=ca.load_demo())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "results.md")
    ...     ca.save_table(result, path, caption="Late arrivals")
    ...     print(path.read_text().splitlines()[0])
    Late arrivals
    """
    format = format_of(path, EXTENSIONS)
    options: dict[str, Any] = {
        "layout": layout,
        "digits": digits,
        "stars": stars,
        "details": details,
        "caption": caption,
        "words": words,
    }
    if format in _OFFICE:
        _refuse_label(label, format)
        write_whole(path, _OFFICE[format](_displayed(frame, options | {"split_intervals": format == "xlsx"})))
    else:
        text = table(frame, cast(TextFormat, format), label=label, **options)
        write_whole(path, (_PAGE if format == "html" else "") + text + "\n")
