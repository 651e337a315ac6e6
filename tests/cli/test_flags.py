"""An error or a note names an option, and the command shows the flag that it has for that option."""

import ast
import pickle
import re
from pathlib import Path

import click
import pytest

from compare_auc import errors
from compare_auc.cli import main
from compare_auc.cli.flags import with_flags
from compare_auc.errors import option, register_note_template, restore_note_templates


def shown_by(command, template):
    with click.Context(main.commands[command]):
        return with_flags(template)


@pytest.mark.parametrize(
    ("command", "named", "typed"),
    [
        ("compare", option("rng"), "--seed"),
        ("compare", option("nan_policy", "omit"), "--nan-policy omit"),
        ("compare", option("pos_label", "very late"), "--pos-label 'very late'"),
        ("compare", option("pos_label", 'a"b'), "--pos-label 'a\"b'"),
        ("compare", option("average", None), "--average none"),
        ("compare", option("margin", float("inf")), "--margin inf"),
        ("compare", option("fold", ["repeat", "fold"]), "--fold repeat --fold fold"),
        ("compare", option("stratify", True), "--stratify"),
        ("runs", option("higher_is_better", False), "--lower-is-better"),
        ("compare", option("max_fpr", 0.1), "max_fpr=0.1"),
        ("compare", option("files"), "files"),
        ("compare", option("n_bins"), "n_bins"),
        ("calibration", option("n_bins"), "--n-bins"),
    ],
)
def test_an_option_is_a_flag_only_where_the_command_has_one(command, named, typed):
    assert shown_by(command, t"Pass {named}.") == f"Pass {typed}."


def test_only_advice_is_rewritten_in_a_note():
    note = "'n_resamples' by=x \ue000 is odd. " + register_note_template(
        t"Try more {option('n_resamples')} here."
    )
    assert (
        shown_by("compare", restore_note_templates(note))
        == "'n_resamples' by=x \ue000 is odd. Try more --n-resamples here."
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--confidence-level 2", "Error: --confidence-level must be a number"),
        ("--n-resamples 1", "Error: --n-resamples must be a whole number"),
        ("--method delong --interval bca", "Error: --interval, with --method delong, must be one of"),
        ("--metric 'partial_auc(max_fpr=2)'", " max_fpr must be a number"),
    ],
)
def test_checks_name_flags(run, data, flags, message):
    assert message in run(f"compare d.csv --label y --score old --score good {flags}", 2).stderr


def test_a_phrase_is_not_taken_for_an_option():
    with pytest.raises(errors.OptionError) as caught:
        errors.check_choice("group_auc's weighting", "none", ["equal"])
    assert shown_by("heterogeneity", caught.value.template).startswith("group_auc's weighting must be")


@pytest.mark.parametrize("kind", [errors.InputError, errors.UnknownOptionError, errors.MissingExtraError])
def test_an_error_keeps_its_options_when_pickled(kind):
    error = pickle.loads(pickle.dumps(kind(t"Pass {option('rng', 0)}.")))
    assert (type(error), str(error), error.options) == (kind, "Pass rng=0.", ["rng"])
    assert shown_by("compare", error.template) == "Pass --seed 0."


def test_option_is_never_formatted_by_f_string():
    """An f-string would discard the `Option`, so the command would show the Python spelling."""
    offenders = [
        f"{path.name}:{node.lineno}"
        for path in Path(errors.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.FormattedValue) and re.search(r"\boption\(", ast.unparse(node.value))
    ]
    assert offenders == []


def test_user_text_in_error_is_not_rendered_as_option():
    text = "{x} " + register_note_template(t"Raise {option('n_resamples')}.")
    error = errors.InputError(t"{text!r} has {1234:,} rows. Pass {option('rng')}.")
    assert shown_by("compare", error.template) == "'{x} Raise n_resamples.' has 1,234 rows. Pass --seed."
