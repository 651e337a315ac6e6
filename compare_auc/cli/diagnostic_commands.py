"""The smaller commands: further tests, curves, operating points and stability."""

from typing import Any

import click

import compare_auc as ca
from compare_auc.cli import flags
from compare_auc.cli.commands import analyse
from compare_auc.cli.flags import (
    BY,
    CLUSTER,
    LEVEL,
    METHOD,
    METRIC,
    PLOT,
    REFERENCE,
    RESAMPLING,
    Flag,
    FlagValues,
    missing_of,
)
from compare_auc.cli.program import command
lazy from compare_auc.cli.loading import InputFiles
lazy from compare_auc.cli.output import Output
lazy from compare_auc.engines.sources import pick_columns
lazy from compare_auc.files.table import fold
lazy from compare_auc.inputs.run_scores import get_column_role
lazy from compare_auc.inputs.unlabelled import written_as_numbers
lazy from compare_auc.presentation.findings import comparison_lead, heterogeneity_sentences, omnibus_sentences

_ROWS = (*flags.ROWS, BY)
_FILES = (*flags.READING, *flags.OUTPUT)
_LARGE_FILES = (*flags.ENGINE, *_FILES)


@command(*_ROWS, CLUSTER, *METRIC, METHOD, *RESAMPLING, *_LARGE_FILES)
def omnibus(given: FlagValues) -> None:
    """One test that all the models are equal."""
    analyse(ca.omnibus, given, lead=omnibus_sentences)


@command(
    *(*_ROWS, CLUSTER, *METRIC, METHOD, LEVEL, REFERENCE),
    flags.choice("--weighting", "size|inverse-variance|random", "How to pool the segments (default: size)."),
    *(*RESAMPLING, *_LARGE_FILES),
)
def heterogeneity(given: FlagValues) -> None:
    """Whether a difference varies over segments, and its mean."""
    analyse(ca.heterogeneity, given, lead=heterogeneity_sentences)


@command(*_ROWS, CLUSTER, *METRIC, REFERENCE, *RESAMPLING, *_FILES, *PLOT)
def bootstrap(given: FlagValues) -> None:
    """Every resample's estimates and differences, as CSV."""
    analyse(ca.bootstrap, given, plot=ca.plot_bootstrap, default="csv")


@command(
    *_ROWS,
    CLUSTER,
    *(*flags.SURVIVAL, flags.HORIZON),
    Flag("--bands", None, "Add pointwise confidence bands."),
    LEVEL,
    flags.WORKERS,
    *_LARGE_FILES,
    *PLOT,
    flags.choice("--view", "roc|cap|ks", "Plot the ROC curve (default), the CAP curve or the KS chart."),
)
def roc(given: FlagValues) -> None:
    """ROC curves, as CSV."""
    if "view" in given and "plot" not in given:
        raise click.UsageError("--view chooses what --plot draws, so it needs --plot.")
    plot = getattr(ca, f"plot_{given.pop('view', 'roc')}")
    analyse(ca.roc_curve, given, plot=plot, default="csv")


@command(
    *_ROWS,
    Flag("--iou", "VALUE", "For boxes, the IoU of a match (default: the mean over COCO's ten).", float),
    flags.choice("--average", "macro|none", "For boxes, none gives a curve for each class."),
    *(*_LARGE_FILES, *PLOT),
)
def pr(given: FlagValues) -> None:
    """Precision-recall curves, as CSV."""
    analyse(ca.pr_curve, given, plot=ca.plot_pr, default="csv")


@command(
    *_ROWS, Flag("--n-bands", "N", "The number of equally large bands (default 10).", int), *_LARGE_FILES
)
def bands(given: FlagValues) -> None:
    """A gains table: positive rate, capture and lift by band."""
    analyse(ca.score_bands, given)


@command(
    *(*_ROWS, CLUSTER),
    flags.choice("--criterion", "youden|closest|cost", "Youden's index, unless costs are given."),
    Flag("--cost-fp", "COST", "The cost of a false positive.", float),
    Flag("--cost-fn", "COST", "The cost of a false negative.", float),
    *(LEVEL, *RESAMPLING, *_FILES),
)
def threshold(given: FlagValues) -> None:
    """Each model's best cut-off, with its uncertainty."""
    analyse(ca.best_threshold, given)


def _cut_off(text: str) -> tuple[str, float]:
    model, _, value = text.rpartition("=")
    return model, int(value) if value.lstrip("+-").isdigit() else float(value)


@command(
    *_ROWS,
    Flag("--threshold", "[MODEL=]VALUE", "A cut-off, in the score's units.", _cut_off, many=True),
    flags.LABELS,
    *_LARGE_FILES,
)
def confusion(given: FlagValues) -> None:
    """Counts and rates at given cut-offs, or the matrix of predicted classes."""
    cuts: dict[str, Any] = {}
    for model, value in given.get("threshold", []):
        cuts.setdefault(model, []).append(value)
    if "" in cuts and len(cuts) > 1:
        raise click.UsageError("Name the model in every --threshold, or in none.")
    analyse(ca.confusion_matrix, given | {"threshold": cuts.get("", cuts) or None})


@command(
    Flag("files", "EXPECTED ACTUAL", "", many=True, required=True),
    Flag("--score", "COLUMN", "A model's scores or grades, in both files.", many=True),
    Flag("--category", "COLUMN", "A column of categories, even if they are numbers.", many=True),
    flags.N_BINS,
    Flag(
        "--edges", "A,B,...", "Fixed edges between the bins, such as 0.1,0.2,0.5.", flags.numbers, many=True
    ),
    Flag("--per-bin", None, "Give each bin's contribution to the index."),
    flags.NAN_POLICY,
    *_LARGE_FILES,
)
def psi(given: FlagValues) -> None:
    """The population stability index between two files of scores."""
    if len(given["files"]) != 2:
        raise click.UsageError("psi takes two files: the earlier scores, then the later ones.")
    scores, categories = given.pop("score", []), given.pop("category", [])
    if not scores and not categories:
        raise click.UsageError("Name the columns to compare with --score or --category.")
    if "edges" in given:
        given["edges"] = [edge for listed in given["edges"] for edge in listed]
    inputs = InputFiles.take(given)
    output = Output.take(given, inputs.sources)
    if engine := flags.take(given, flags.ENGINE):
        if categories:
            raise click.UsageError(
                "With --engine, only columns of text are categories. Name them in --score."
            )
        with inputs.on_engine(engine, 2) as frames:
            output.show(ca.psi(*(pick_columns(frame, scores) for frame in frames), **given))
        return
    reading = inputs.reading | {"missing": missing_of(given)}
    samples = [_read_scores(source, scores, categories, reading) for source in inputs.sources]
    output.show(ca.psi(*samples, **given))


def _read_scores(source: Any, scores: list[str], categories: list[str], reading: FlagValues) -> Any:
    """Read the columns for `psi` from one file.

    A `--score` column is read as grades if none of its cells is a number. A mixture of text and numbers is an
    error.
    """
    numbers = [name for name in scores if name not in categories]
    try:
        frame = ca.read(source, numbers=numbers, keys=categories, **reading)
    except ca.InputError:
        cells = ca.read(source, numbers, keys=categories, **reading)
        grades = [name for name in numbers if not written_as_numbers(cells[name].dropna().unique()).any()]
        numbers = [name for name in numbers if name not in grades]
        frame = ca.read(source, numbers=numbers, keys=[*grades, *categories], **reading)
    # As text, grade 1 in a file of whole numbers is the same as in a file that also has a grade 1A.
    return frame.assign(
        **{
            name: frame[name].astype("category").cat.rename_categories(str)
            for name in frame
            if name not in numbers
        }
    )


@command(
    flags.FILES,
    Flag(
        "--run",
        "COLUMN",
        "Names each data set, whose rows are averaged, or each seed or split of one data set.",
        many=True,
    ),
    Flag("--model", "COLUMN", "The model's name, if each row holds one model's score."),
    Flag("--score", "COLUMN", "The scores; without --model, a column for each model.", many=True),
    REFERENCE,
    flags.choice("--method", "wilcoxon|nadeau-bengio", "Wilcoxon's test, unless the runs are splits."),
    Flag("--n-train", "N", "Training rows in each repeated split.", float),
    Flag("--n-test", "N", "Test rows in each repeated split.", float),
    Flag(
        "--higher-is-better/--lower-is-better",
        None,
        "The scores' direction (default: that of a known metric, or higher if none is named).",
        renamed="higher_is_better",
    ),
    flags.choice(
        "--layout", "pairs|wide|benchmark", "Show a row for each pair (default), metric or data set."
    ),
    *(BY, flags.P_ADJUST, LEVEL, *_FILES, *PLOT),
)
def runs(given: FlagValues) -> None:
    """Compare models across data sets, seeds or repeated splits."""
    inputs = InputFiles.take(given)
    output, scores = Output.take(given, inputs.sources), given.get("score", [])
    keys = [*given.get("run", []), *given.get("by", []), *([given["model"]] if "model" in given else [])]
    assigned = set(map(fold, keys + scores))
    others = [name for name in inputs.columns(keys + scores) if fold(name) not in assigned]
    if scores and ("model" in given or len(scores) > 1):
        others = [name for name in others if get_column_role(name)]
    results = inputs.read(columns=others, keys=keys, numbers=scores)
    given |= {"score": scores[0]} if len(scores) == 1 else {}
    layout = given.pop("layout", "pairs")
    frame = ca.compare_runs(results, **given)
    output.draw(ca.plot_ranks, frame)
    if layout == "pairs":
        output.show(frame, comparison_lead(frame))
        return
    shared = {"run", "model", "score", "higher_is_better", "confidence_level"}
    if given.keys() - shared or output.style.keys() - {"digits", "caption", "label"}:
        raise click.UsageError(
            "--layout benchmark takes only --run, --model, --score, the scores' direction,"
            " --confidence-level, --digits, --caption and --latex-label."
        )
    output.write(ca.benchmark_table(results, output.format, **given, **output.style))  # type: ignore[arg-type]
