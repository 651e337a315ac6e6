"""The commands that read the scores as risks: calibration, decisions, grades and recalibration."""

from dataclasses import replace
from functools import partial
from typing import Any

import click
lazy from scipy import stats

import compare_auc as ca
from compare_auc.cli import flags
from compare_auc.cli.commands import analyse
from compare_auc.cli.flags import BY, CLUSTER, LEVEL, PLOT, Flag, FlagValues, missing_of
from compare_auc.cli.program import command
lazy from compare_auc.cli.loading import InputFiles, arguments
lazy from compare_auc.cli.output import Output
lazy from compare_auc.files.source import open_source
lazy from compare_auc.presentation.findings import grade_sentences

_RISKS = (*(flag for flag in flags.ROWS if flag.key != "reverse"), BY)
_FILES = (*flags.READING, *flags.OUTPUT)


@command(
    *(*flags.ROWS, BY, CLUSTER, *flags.SURVIVAL, flags.HORIZON, flags.N_BINS),
    flags.choice(
        "--strategy",
        "quantile|uniform|smooth|isotonic",
        "Bins of equal shares (default) or of equal widths, or a curve with a band, as CSV.",
    ),
    *(LEVEL, *flags.ENGINE, *_FILES, *PLOT),
)
def calibration(given: FlagValues) -> None:
    """Predicted probabilities against observed rates."""
    is_curve = given.get("strategy") in ("smooth", "isotonic")
    analyse(ca.calibration_curve, given, plot=ca.plot_calibration, default="csv" if is_curve else "text")


@command(*_RISKS, *_FILES)
def brier(given: FlagValues) -> None:
    """The Brier score, split into its three parts."""
    analyse(ca.brier_decomposition, given)


@command(
    *(*_RISKS, CLUSTER, *flags.SURVIVAL, flags.HORIZON),
    Flag(
        "--thresholds", "A,B,...", "The risk thresholds (default: 99 equal steps).", flags.numbers, many=True
    ),
    Flag("--reference", "MODEL", "Add, and plot, each curve's difference from this model or 'treat all'."),
    *(LEVEL, flags.WORKERS, *flags.ENGINE, *_FILES, *PLOT),
)
def decision(given: FlagValues) -> None:
    """Net benefit over risk thresholds, as CSV unless they are listed."""
    if "thresholds" in given:
        given["thresholds"] = [threshold for listed in given["thresholds"] for threshold in listed]
    plot = partial(ca.plot_decision, difference="reference" in given)
    analyse(ca.decision_curve, given, plot=plot, default="text" if "thresholds" in given else "csv")


@command(*_RISKS, replace(flags.GRADE, required=True), CLUSTER, LEVEL, *_FILES)
def backtest(given: FlagValues) -> None:
    """Test the probabilities in each rating grade, and overall."""
    analyse(ca.backtest, given, lead=grade_sentences)


@command(
    *(replace(flag, required=flag.key in ("files", "label")) for flag in flags.ROWS if flag.key != "images"),
    *(BY, CLUSTER),
    flags.choice("--method", "platt|isotonic", "Platt scaling (default) or isotonic regression."),
    Flag("--new", "FILE", "Recalibrate this file's scores, and not the same rows."),
    Flag("--keep", "COLUMN", "A column to copy to the output, such as an id or the label.", many=True),
    Flag("--fold", "COLUMN", "Your own folds for cross-fitting.", many=True),
    Flag("--n-folds", "N", "The number of folds for cross-fitting (default 10).", int),
    *(flags.SEED, *_FILES),
)
def recalibrate(given: FlagValues) -> None:
    """Calibrated probabilities, as CSV: cross-fitted, or for new rows.

    \b
      compare-auc recalibrate dev.csv --label bad --score gbm --new live.csv --keep id --output pd.csv
    """
    inputs, kept = InputFiles.take(given), given.pop("keep", [])
    reading = {name: value for name, value in inputs.reading.items() if name != "omit_labels"}
    target = InputFiles([("", open_source(given.pop("new")))], [], reading) if "new" in given else None
    output = Output.take(given, [*inputs.sources, *(target.sources if target else [])], "csv")
    with arguments(inputs, given) as options:
        if clash := set(kept) & set(options["scores"]):
            raise click.UsageError(
                f"To keep {clash.pop()!r}, give its model another name with --score NAME=COLUMN."
            )
        if target is not None:
            roles: dict[str, Any] = {
                "numbers": list(options["scores"].values()),
                "segments": options.get("by", []),
            }
            options["new"] = target.read(**roles, missing=missing_of(options))
        probabilities = ca.recalibrate(**options)
    if kept:
        copied = replace(target or inputs, reading=reading).read(columns=kept, missing="keep")
        probabilities = copied[kept].join(probabilities)
    output.show(probabilities)


def _number(name: str, text: str, *, required: bool = False) -> Flag:
    return Flag(name, "VALUE", text, float, required=required)


@command(
    _number("--prevalence", "The expected share of positives.", required=True),
    _number("--auc", "The expected AUC.", required=True),
    Flag("--beta", "A,B", "The risks follow this beta distribution.", flags.numbers, renamed="risks"),
    Flag("--normal", "MEAN,SD", "Their log odds follow this normal one.", flags.numbers, renamed="log_odds"),
    _number("--threshold", "A risk threshold, which adds the criterion for net benefit."),
    _number("--sensitivity", "The sensitivity expected at the threshold."),
    _number("--specificity", "The specificity expected at the threshold."),
    _number("--oe-width", "The width wanted of the O:E ratio's interval (default 0.2)."),
    _number("--slope-width", "The same for the calibration slope (default 0.2)."),
    _number("--auc-width", "The same for the AUC (default 0.1)."),
    _number("--net-benefit-width", "The same for net benefit over the prevalence (default 0.2)."),
    *(LEVEL, *flags.OUTPUT),
)
def validation(given: FlagValues) -> None:
    """The rows needed to validate a risk model, by Riley's criteria."""
    output = Output.take(given, [])
    for name, family in {"risks": stats.beta, "log_odds": stats.norm}.items():
        if name in given:
            if len(given[name]) != 2:
                raise click.UsageError("--beta and --normal each take two numbers, such as 1.3,1.8.")
            given[name] = family(*given[name])
    frame = ca.plan_validation(**given)
    output.show(frame, ca.plan_sentences(frame))
