"""The main commands."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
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
    OUTPUT,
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
lazy from compare_auc.cli.loading import parse_values
lazy from compare_auc.cli.output import Output
lazy from compare_auc.presentation.decision import decide
lazy from compare_auc.presentation.findings import comparison_lead, estimate_sentences, group_sentences
lazy from compare_auc.presentation.recommendation import format_warnings
lazy from compare_auc.presentation.time_plot import horizons_of

_ANALYSIS = (*ROWS, *flags.COPIES, BY, CLUSTER, *METRIC, *INFERENCE, *flags.LOOKS, *RESAMPLING)


def analyse(
    call: Callable[..., Any],
    given: FlagValues,
    *,
    lead: Callable[[Any], Iterable[str]] = lambda frame: (),
    plot: Any = None,
    layout: Callable[[Any], Any] = lambda frame: frame,
    default: str = "text",
) -> Any:
    """Read the files, pass them to a public call, show its result and return it, as most commands do."""
    plot_alone = default == "csv" and "plot" in given and not any(flag.key in given for flag in OUTPUT)
    inputs, arguments = take_inputs(given)
    output = Output.take(given, inputs.sources, default)
    with arguments(inputs, given) as options:
        frame = call(**options)
    shown = layout(frame)
    paragraphs = list(lead(frame))  # before anything is written, as it may raise
    output.draw(plot, frame)
    if not plot_alone:
        output.show(shown, paragraphs)
    return frame


def _verdicts(frame: Any, **requirement: Any) -> list[str]:
    across = group_sentences(frame) if "p_omnibus" in frame and len(frame) > 1 else []
    return [*across, *comparison_lead(frame, decide(frame, **requirement))]


def _plot_result(frame: Any, **options: Any) -> Any:
    """A line over time if every row is one metric at one of several horizons, and otherwise a forest plot."""
    is_over_time = horizons_of(frame) > 2 and frame["time"].notna().all() and "group" not in frame
    return (ca.plot_over_time if is_over_time else ca.plot_forest)(frame, **options)


@command(*OUTPUT)
def demo(given: FlagValues) -> None:
    """Compare three real models of flight delays."""
    output = Output.take(given, [])
    frame = ca.compare("late", ["schedule", "logistic", "boosted"], data=ca.load_demo())
    story = "Three real models predict which of 20,000 flights from New York arrive an hour late."
    output.show(frame, [story, *_verdicts(frame)])


@command(
    *(*_ANALYSIS, flags.NULL),
    flags.choice("--layout", "long|wide", "Show a row for each model (default), or a column."),
    *(*ENGINE, *READING, *OUTPUT, *PLOT),
)
def estimate(given: FlagValues) -> None:
    """Each model's AUC, or other metrics, with an interval.

    FILE is CSV, Excel, JSON, Parquet, Delta, Feather, NumPy, Stata, SPSS or SAS; - is standard input.
    """
    if given.get("layout") == "long":
        del given["layout"]
    analyse(
        ca.estimate,
        given,
        lead=lambda frame: [*format_warnings(frame), *estimate_sentences(frame)],
        plot=_plot_result,
    )


@command(
    *(*ROWS, *QUESTION, BY, BETWEEN, CLUSTER, *METRIC, *INFERENCE, *RESAMPLING, *ENGINE, *READING, *OUTPUT),
    *(*flags.COPIES, *flags.LOOKS),
    flags.choice(
        "--layout",
        "pairs|wide|leaderboard|matrix",
        "Show a row for each pair (default), a column or a row for each model, or a matrix of p-values.",
    ),
    *PLOT,
)
def compare(given: FlagValues) -> bool:
    """Whether one model is better than another, with a verdict.

    Each later model is set against each earlier one, so name the incumbent first. FILE is CSV, Excel,
    JSON, Parquet, Delta, Feather, NumPy, Stata, SPSS or SAS; - is standard input. With --between,
    --reference names a group.

    \b
      compare-auc compare preds.csv --label bad --score champion --score challenger
      compare-auc compare labels.csv prod=prod.csv cand=cand.csv --on id --label late \\
          --margin 0.005 --require non-inferior
      compare-auc compare truth.json old=old.json new=new.json --metric coco
    """
    requirement = take_requirement(given)
    layouts = {"pairs": lambda frame: frame, "leaderboard": ca.leaderboard, "matrix": ca.significance_matrix}
    layout: Any = layouts["pairs" if given.get("layout") == "wide" else given.pop("layout", "pairs")]
    if "between" in given and any(flag.key in given for flag in flags.LOOKS):
        raise click.UsageError("--between does not allow for repeated looks.")
    call = ca.compare_groups if "between" in given else ca.compare
    frame = analyse(call, given, lead=partial(_verdicts, **requirement), plot=_plot_result, layout=layout)
    return announce_decision(decide(frame, **requirement))


def _numbers(name: str, text: str, kind: type = float) -> Flag:
    return Flag(name, "N" if kind is int else "VALUE", text, kind, many=True)


_PLAN = (
    _numbers("--auc", "The reference model's AUC; for one sample, the null value."),
    _numbers("--delta", "The true difference from --auc."),
    _numbers("--n", "The number of rows, of both classes together.", int),
    _numbers("--power", "The chance of showing the gain (default 0.8)."),
    _numbers("--width", "The full width wanted of the interval."),
    _numbers("--prevalence", "The share of positives."),
    _numbers("--correlation", "The correlation of the two models' scores within a class."),
    _numbers("--spread", "The positives' SD over the negatives' (default 1), without a pilot."),
    flags.MARGIN,
    flags.choice("--goal", "superiority|non-inferiority|equivalence", "What the study is to show."),
    flags.choice("--design", "paired|unpaired|one-sample", "Paired, unless the pilot has one model."),
    Flag(
        "--method",
        "NAME",
        "binormal (default), hanley-mcneil, obuchowski or simulation; with a pilot delong, influence,"
        " bootstrap or simulation.",
        many=True,
    ),
    flags.ALTERNATIVE,
    _numbers("--confidence-level", flags.LEVEL.help),
    _numbers("--alpha", "One minus the confidence level."),
    _numbers("--n-comparisons", "Comparisons that share the significance level.", int),
    _numbers("--cluster-size", "Rows in a cluster, without a pilot."),
    _numbers("--icc", "The intraclass correlation, without a pilot."),
    _numbers("--n-copies", "The runs, readers or imputations that each model will have.", int),
    flags.N_LOOKS,
    flags.choice("--interval", "score|wald", "With a pilot, wald plans for the textbook test."),
    Flag("--n-simulations", "N", "Studies to simulate (default 2000).", int),
)


@command(
    *_PLAN,
    replace(flags.FILES, metavar="[[NAME=]FILE]...", required=False),
    *(*ROWS[1:], *flags.COPIES, flags.REFERENCE, BY, CLUSTER, *METRIC, *RESAMPLING),
    *(*ENGINE, *READING, *OUTPUT, *PLOT),
)
def plan(given: FlagValues) -> None:
    """How many rows are needed, or what a given number can detect.

    Solves for whichever of --n, --power and --delta is left out, from a pilot in FILE or from
    assumptions. Repeated values give a grid.

    \b
      compare-auc plan --auc 0.80 --delta 0.02 --correlation 0.7 --prevalence 0.1
      compare-auc plan pilot.csv --label late --score prod --score cand --delta 0.005
    """
    if "files" in given:
        if "label" not in given and len(given["files"]) < 2:
            raise click.UsageError("A pilot needs --label, the column of true outcomes.")
        analyse(ca.plan, given, lead=ca.plan_sentences, plot=ca.plot_power)
        return
    of_pilot = (*ROWS, *flags.COPIES, flags.REFERENCE, BY, CLUSTER, *METRIC[:-1], *ENGINE, *READING)
    if unused := [flag.name for flag in of_pilot if flag.key in given]:
        raise click.UsageError(f"{unused[0]} describes a pilot, and no file was given.")
    output = Output.take(given, [])
    parse_values(given)
    frame = ca.plan(**given)
    output.draw(ca.plot_power, frame)
    output.show(frame, ca.plan_sentences(frame))
