"""Errors about the data that every engine words alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from compare_auc.errors import InputError, Message, listing, option, suggestion


def _where(count: int, row: int | None) -> str:
    first = "" if row is None else f", the first in row {row} (counting from 0)"
    return f"{count:,} {{}}{'' if count == 1 else 's'}{first}"


def no_such_column(name: Any, known: Sequence[Any]) -> InputError:
    return InputError(
        f"There is no column {name!r}.{suggestion(name, known)} The columns are {listing(known, 20)}."
    )


def repeated_names(names: Sequence[Any]) -> InputError:
    return InputError(
        f"The name {listing(names)} is used more than once. Give each column and model its own."
    )


def no_rows() -> InputError:
    return InputError("There are no rows to analyse.")


def missing_values(column: str, count: int, row: int | None = None) -> InputError:
    return InputError(
        t"{column!r} has {_where(count, row).format('missing value')}. Fill them in, or pass"
        t" {option('nan_policy', 'omit')} to drop those rows for all models."
    )


def missing_design(argument: str, column: str, count: int, row: int | None = None) -> InputError:
    return InputError(
        t"{column!r} has {_where(count, row).format('missing value')}. Every row needs its"
        t" {option(argument)}, whatever {option('nan_policy')} says: fill them in or remove those"
        t" rows."
    )


def bad_weights(argument: str, column: str, count: int, row: int | None = None) -> InputError:
    rule = "whole numbers, 0 or more" if argument == "counts" else "finite and not negative"
    return InputError(
        t"{option(argument)} must be {rule}, but {column!r} has {_where(count, row).format('other value')}."
    )


def not_numbers(column: str, example: Any, *, scores: bool = True) -> InputError:
    hint = " or an ordered categorical. Are the labels and scores in each other's place?" if scores else "."
    return InputError(f"{column!r} holds {example}, but must be numeric{hint}")


def one_class(column: str, label: Message) -> InputError:
    return InputError(
        t"Only one class is left to analyse in {column!r} ({label}). Both positives and negatives are needed."
    )


def stacked_rows() -> InputError:
    return InputError(
        t"The same cases seem to occur several times, as with stacked seeds or repeated"
        t" cross-validation, and repeats are not more data. For training seeds, give each model as Runs"
        t" with a column for each seed, or describe this layout with Long(score, case=, run=); the command"
        t" takes --case and --run. Otherwise pass {option('cluster')} with each case's id, so that a case"
        t" counts once however often it was predicted."
    )


def check_distinct(names: Iterable[Any]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise repeated_names(repeated)
