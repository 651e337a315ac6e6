"""Turns files and flags into the arguments of a public call."""

import glob
import hashlib
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import click
import pandas as pd

from compare_auc import files
from compare_auc.cli.call_columns import calls_wanted, check_patterns, typed_classes
from compare_auc.cli.copy_columns import layout_keys, scores_of, single_columns
from compare_auc.cli.flags import (
    COPIES,
    ENGINE,
    OMIT_LABEL,
    OUTCOME,
    READING,
    FlagValues,
    margin_of,
    missing_of,
    take,
)
from compare_auc.errors import OptionError, listing, suggestion
from compare_auc.files.categories import meaning
from compare_auc.files.joining import joined_columns
from compare_auc.files.reading import open_table
from compare_auc.files.source import open_source
from compare_auc.files.table import ReadingOptions, fold
from compare_auc.inputs.copies import CLASS, name_of_pattern
from compare_auc.inputs.outcomes.ordinal import Ordinal
from compare_auc.inputs.outcomes.survival import Survival
from compare_auc.inputs.scores import distinct_models
from compare_auc.metrics.text import implied_options
from compare_auc.presentation.words import plain
lazy from compare_auc.engines.sources import distinct_values, open_parquet


@dataclass
class InputFiles:
    """The files of one command. A file that was given as `name=path` is kept with that name."""

    tables: list[tuple[str, files.Source]]
    on: list[str]
    reading: FlagValues

    @classmethod
    def take(cls, given: FlagValues) -> InputFiles:
        named = [split_file(text) for text in given.pop("files", [])]
        if sum(path == "-" for _, path in named) > 1:
            raise OptionError("Only one file can come from standard input.")
        remote = given.get("engine") == "spark"  # only Spark can read a URL
        tables = [
            (name, files.Source(path) if remote and "://" in path else open_source(path))
            for name, path in named
        ]
        return cls(tables, given.pop("on", []), take(given, (*READING, OMIT_LABEL)))

    @property
    def sources(self) -> list[files.Source]:
        return [source for _, source in self.tables]

    @cached_property
    def parts(self) -> list[Any]:
        """The positional arguments for `join`, or an empty list if there is one file and nothing to join."""
        parts = [{name: source} if name else source for name, source in self.tables]
        return parts if len(parts) > 1 or self.on or self.tables[0][0] else []

    def columns(self, holding: Sequence[str]) -> list[str]:
        if self.parts:
            return joined_columns(*self.parts, on=self.on, options=ReadingOptions(**self.reading))
        return open_table(self.sources[0], holding, ReadingOptions(**self.reading)).column_names

    def read(self, **roles: Any) -> pd.DataFrame:
        if self.parts:
            return files.join(*self.parts, on=self.on, **roles, **self.reading)
        return files.read(self.sources[0], **roles, **self.reading)

    @contextmanager
    def on_engine(self, engine: FlagValues, count: int = 1) -> Iterator[list[Any]]:
        """This many files, each as a frame on the engine that the flags name."""
        if "engine" not in engine:
            raise OptionError("--memory-limit goes with --engine duckdb, and --master with --engine spark.")
        if len(self.tables) != count or self.on or self.reading or any(name for name, _ in self.tables):
            raise OptionError(
                "--engine reads a Parquet file, folder or pattern as it is: it joins nothing, and takes no"
                " --encoding, --sheet, --decimal, --date-order, --key-case, --na-keys or --omit-label."
            )
        if any(source.content for source in self.sources):
            raise OptionError("--engine reads files on a disk, and not a pipe.")
        with open_parquet(*(source.name for source in self.sources), **engine) as frames:
            yield frames

    def origin(self, typed: Sequence[str]) -> dict[str, str]:
        """The command line and each file's checksum. A folder's checksum covers its files, concatenated."""
        facts = {"Command": shlex.join(["compare-auc", *typed])}
        for source in self.sources:
            digest = hashlib.sha256(source.content)
            for path in source.paths:
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, digest.copy)
            facts[f"SHA-256 of {source.name}"] = digest.hexdigest()
        return facts


def split_file(text: str) -> tuple[str, str]:
    """Split `name=path` in two, unless the whole text is a path, as `year=2020/part.parquet` may be."""
    name, _, path = text.partition("=")
    is_path = (
        not name
        or not path
        or os.path.dirname(name)
        or os.path.exists(text)
        or glob.glob(text, recursive=True)
    )
    return ("", text) if is_path else (name, path)


def name_scores(texts: Sequence[str], columns: Sequence[str]) -> list[tuple[str, str]]:
    """Each `--score` as a model's name and its column. A column may have "=" in its own name."""
    known, pairs = set(map(fold, columns)), []
    for text in texts:
        name, _, column = text.partition("=")
        if not name or not column or fold(text) in known:
            name, column = name_of_pattern(text), text
        pairs.append((name or "score", column))
    return pairs


def _models(
    inputs: InputFiles, texts: list[str], labels: list[str], taken: list[str], classes: bool
) -> FlagValues:
    """Each model's column: first those of `--score`, then one for each named file that no flag uses."""
    columns = inputs.columns(labels) if inputs.parts or any("=" in text for text in texts) else []
    pairs = name_scores(texts, columns)
    used = {fold(column) for column in [*labels, *taken, *(column for _, column in pairs)]}
    for name, source in inputs.tables:
        if not name or fold(name) in used:
            continue
        if name in columns:
            pairs.append((name, name))
        elif not any(column.startswith(fold(f"{name}_")) for column in used):
            if not classes:
                own = next(column for column in reversed(columns) if column.startswith(f"{name}_"))
                raise OptionError(
                    f"{source.name} has several columns besides the id. Say which holds the scores,"
                    f" as in --score {name}={own}."
                )
            pairs.append((name, f"{name}_{CLASS}"))
    if not pairs:
        raise OptionError("Name each model's column with --score, or each model's file as name=path.")
    return distinct_models(pairs)


def _score_columns(
    inputs: InputFiles, models: FlagValues, options: FlagValues, labels: list[str], classes: bool
) -> list[str]:
    for name, column in models.items():
        if (CLASS in column) != classes:
            raise OptionError(
                f"With several classes a model is a pattern, as in --score rf=rf_{CLASS}; {name!r} is not."
                if classes
                else f"The pattern {column!r} needs --multi-class, or several --label columns."
            )
    names = labels
    if classes and len(labels) == 1:
        found = inputs.read(labels=labels, multi_class=True)[labels[0]].dropna().unique().tolist()
        found = typed_classes(options["labels"], found) if "labels" in options else found
        names = [plain(value) if isinstance(value, float) else str(value) for value in found]
    return list(dict.fromkeys(column.replace(CLASS, name) for column in models.values() for name in names))


def match_label(text: str, labels: Any) -> Any:
    """The value in a column of labels that typed text stands for, whatever its case and type.

    >>> match_label("yes", ["Yes", "No"]), match_label("1", [0, 1])
    ('Yes', 1)
    """
    known = pd.Series(labels).dropna().unique().tolist()
    for spell in (str, fold, meaning):
        found = [value for value in known if spell(value) == spell(text)]
        if len(found) == 1:
            return found[0]
    raise OptionError(
        f"{text!r} is not one of the labels, which are {listing(known)}.{suggestion(text, known)}"
    )


def _listed(given: FlagValues, *names: str) -> list[str]:
    values = [given.get(name, []) for name in names]
    return [column for value in values for column in ([value] if isinstance(value, str) else value)]


def parse_values(options: FlagValues) -> None:
    """Turn the typed values of `--average`, `--margin` and `--null` into the library's."""
    if "margin" in options:
        options["margin"] = margin_of(options["margin"])
    if options.get("average") == "none":
        options["average"] = None
    options |= implied_options(options)
    if "null" in options:
        if len(dict(options["null"])) < len(options["null"]):
            raise OptionError(
                "--null gives two values for the same estimates. Name a model or metric in each."
            )
        options["null"] = dict(options["null"])


@contextmanager
def arguments(inputs: InputFiles, given: FlagValues) -> Iterator[FlagValues]:
    """The keyword arguments of a call that takes `y_true, scores, data`."""
    options = dict(given)
    labels, engine = options.pop("label"), take(options, ENGINE)
    outcome, layout = _take_outcome(options, labels, engine), take(options, COPIES)
    roles = {
        "numbers": _listed(options | outcome, "sample_weight", "counts", "times"),
        "keys": _listed(options | outcome, "cluster", "fold", "strata") + layout_keys(layout),
        "segments": _listed(options, "by", "between", "grade"),
    }
    parse_values(options)
    calls = calls_wanted(options)
    several = "multi_class" in options or calls == "only"
    classes = several or len(labels) > 1
    models = _models(inputs, options.pop("score", []), labels, _listed(roles, *roles), classes)
    options |= {"y_true": labels if len(labels) > 1 else labels[0], "scores": scores_of(models, layout)}
    if engine:
        with inputs.on_engine(engine) as (frame,):
            yield options | {"data": frame} | _lazy_label(frame, options)
        return
    models = single_columns(
        models, lambda: inputs.columns(labels), [*labels, *inputs.on, *_listed(roles, *roles)]
    )
    predicted = [column for column in models.values() if calls == "only" and CLASS not in column]
    if predicted and inputs.reading.get("omit_labels"):
        raise OptionError("--omit-label does not go with predicted labels. Remove those rows from the file.")
    if scored := {name: column for name, column in models.items() if column not in predicted}:
        roles["numbers"] += _score_columns(inputs, scored, options, labels, classes)
    if calls and "labels" not in options:
        check_patterns(
            models, inputs.columns(labels), [*labels, *predicted, *inputs.on, *_listed(roles, *roles)]
        )
    missing = missing_of(options)
    many_labels = several or bool(outcome)  # an outcome checks its own values
    data = inputs.read(labels=labels + predicted, **roles, multi_class=many_labels, missing=missing)
    if omitted := inputs.reading.get("omit_labels"):
        options["nan_policy"] = "omit"  # those labels are now missing, and any other gap has been refused
        reason = listing(omitted) + (" or missing" if missing == "keep" else "")
        count = data[labels].isna().any(axis=1).sum()
        click.echo(f"Left out {count:,} row(s) whose label is {reason}.", err=True)
    if "labels" in options:
        found = [label for name in labels + predicted for label in data[name].dropna().unique().tolist()]
        options["labels"] = typed_classes(options["labels"], found[::-1])
    if "pos_label" in options:
        options["pos_label"] = match_label(options["pos_label"], data[labels[0]])
    if "ordinal" in outcome:
        options["y_true"] = Ordinal(labels[0])
    elif outcome:
        options["y_true"] = _build_survival(outcome, labels[0], data[labels[0]])
    yield options | {"data": data}


def _build_survival(flags: FlagValues, event: str, labels: Any) -> Survival:
    """Build the outcome from its flags. `--censored 0` is valid even if no row has that label."""
    censored = [0 if text == "0" else match_label(text, labels) for text in flags.get("censored", [])]
    return Survival(
        flags["times"],
        event,
        cause=match_label(flags["cause"], labels) if "cause" in flags else None,
        censored=censored or None,
        censoring=flags.get("censoring"),
        strata=flags.get("strata"),
    )


def _take_outcome(options: FlagValues, labels: list[str], engine: FlagValues) -> FlagValues:
    """The flags that make the label a survival or an ordinal outcome."""
    outcome = take(options, OUTCOME)
    if "times" not in outcome and outcome.keys() - {"ordinal"}:
        raise OptionError(
            "--cause, --censored, --censoring and --strata describe a survival outcome, so they need --time."
        )
    if outcome and (len(labels) > 1 or engine or {"times", "ordinal"} <= outcome.keys()):
        raise OptionError(
            "--time and --ordinal each take one --label, and go with neither each other nor --engine."
        )
    return outcome


def _lazy_label(data: Any, options: FlagValues) -> FlagValues:
    """Convert `--pos-label` to the type of the labels. Invalid labels are left for the call to report."""
    if "pos_label" not in options or options["y_true"] not in data.columns:
        return {}
    values = distinct_values(data, options["y_true"], 4)
    return {"pos_label": match_label(options["pos_label"], values)} if len(values) < 4 else {}
