"""The command that writes the whole review."""

from dataclasses import replace
from typing import Any

import click

import compare_auc as ca
from compare_auc.cli import flags
from compare_auc.cli.flags import (
    BETWEEN,
    BY,
    CLUSTER,
    ENGINE,
    INFERENCE,
    METRIC,
    PLOT,
    QUESTION,
    READING,
    RESAMPLING,
    ROWS,
    Flag,
    FlagValues,
)
from compare_auc.cli.program import command
lazy from compare_auc.cli.box_loading import take_inputs
lazy from compare_auc.cli.gate import announce_decision, take_requirement
lazy from compare_auc.cli.output import check_target, choose_format, emit, take_plot, tell
lazy from compare_auc.files.source import Source, open_source
lazy from compare_auc.presentation.saving import write_whole
lazy from compare_auc.review.result import EXTENSIONS


def _take_named_values(given: FlagValues, flag: str) -> list[tuple[str, str]]:
    """Remove the repeated `HEADING=VALUE` flag from `given`, and return its pairs."""
    pairs = []
    for heading, separator, value in (text.partition("=") for text in given.pop(flag, ())):
        if not separator:
            raise click.UsageError(f"--{flag} takes a heading first, as in --{flag} Scope={heading}.")
        pairs.append((heading, value))
    return pairs


def _take_content(given: FlagValues) -> tuple[FlagValues, list[Source]]:
    """Remove `--words`, `--text` and `--table` from `given`. Return their options, and the files read."""
    texts = _take_named_values(given, "text")
    tables = [(heading, open_source(path)) for heading, path in _take_named_values(given, "table")]
    extra: dict[str, list[Any]] = {}
    for heading, content in [*texts, *((heading, ca.read(source)) for heading, source in tables)]:
        extra.setdefault(heading, []).append(content)
    words = flags.by_name("--words", given.pop("words", ()))
    return {"extra": extra, "words": words}, [source for _, source in tables]


@command(
    *(*ROWS, *QUESTION, BY, BETWEEN, CLUSTER, *METRIC, *INFERENCE, *RESAMPLING, *ENGINE, *READING),
    *(*flags.COPIES, *flags.LOOKS, flags.NULL, flags.GRADE),
    Flag(
        "--delta",
        "VALUE",
        "A difference to plan for (default: two just too small to detect now).",
        float,
        many=True,
    ),
    Flag("--title", "TEXT", "The review's title."),
    Flag(
        "--section",
        "NAME",
        "Include only these, such as verdict, estimates, curves or methods.",
        many=True,
        renamed="sections",
    ),
    Flag("--text", "HEADING=TEXT", "Add a paragraph of your own.", many=True),
    Flag("--table", "HEADING=FILE", "Add a table of your own.", many=True),
    flags.WORDS,
    *PLOT,
    flags.choice("--format", "markdown|html", "The format on standard output (default markdown)."),
    Flag("--output", "PATH", "Write to a .html, .md, .docx or .xlsx file.", many=True),
)
def report(given: FlagValues) -> bool:
    """The whole review: verdict, tables, plots and methods.

    --plot draws the ROC, calibration and decision curves as one figure.

    \b
      compare-auc report preds.parquet --label y --score a --score b --by region --output review.html
    """
    requirement = take_requirement(given)
    asked = given.pop("format", None)
    inputs, arguments = take_inputs(given)
    content, table_sources = _take_content(given)
    sources = [*inputs.sources, *table_sources]
    plot, resolution = take_plot(given, sources)
    paths = [None if path == "-" else path for path in given.pop("output", ["-"])]
    formats = {path: choose_format(path, asked, EXTENSIONS, "markdown") for path in paths}
    for path in filter(None, paths):
        check_target(path, sources)
    with arguments(inputs, given) as options:
        review = replace(
            ca.report(**options, **content, **requirement),
            origin=inputs.origin(click.get_current_context().obj),
        )
    documents = {path: review.render(format) for path, format in formats.items()}
    if plot is not None:
        review.save_figure(plot, **resolution)
    for path, document in documents.items():
        if path is None:
            emit(document.decode().rstrip("\n"))
        else:
            write_whole(path, document)
    if None not in paths:
        tell([*review.verdict, *(f"Wrote {path}" for path in formats)])
    return announce_decision(review.gate)
