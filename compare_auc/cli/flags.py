"""The definition of every shared flag, in groups that commands use together. The library checks values."""

import ast
import shlex
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import click

from compare_auc.errors import Message, Option, render_options

type FlagValues = dict[str, Any]  # the flags that were given, under the library's names for them


@dataclass(frozen=True)
class Flag:
    """A flag, or the positional arguments if its name has no dashes. `key` is the library's name for it."""

    name: str
    metavar: str | None  # None for a switch
    help: str
    type: Any = str
    many: bool = False
    required: bool = False
    default: Any = None
    renamed: str = ""

    @property
    def key(self) -> str:
        return self.renamed or self.name.removeprefix("--").replace("-", "_")

    def parameter(self) -> click.Parameter:
        """The click parameter. It collects a tuple, so that a repeated or an absent flag can be detected."""
        if not self.name.startswith("--"):
            return click.Argument([self.name], nargs=-1, required=self.required, metavar=self.metavar)
        names, text = [self.name, self.key], self.help + (" Repeatable." if self.many else "")
        if self.metavar is None:
            return click.Option(names, is_flag=True, multiple=True, default=(), help=text)
        default: Any = {} if self.default is None else {"default": [self.default]}
        return click.Option(
            names,
            type=self.type,
            metavar=self.metavar,
            help=text,
            multiple=True,
            required=self.required,
            **default,
        )

    def value(self, values: tuple[Any, ...]) -> Any:
        if not self.many and len(set(values)) > 1:
            raise click.UsageError(f"{self.name} takes one value, and was given {len(values)}.")
        return list(values) if self.many else values[0]


def choice(name: str, choices: str, text: str) -> Flag:
    return Flag(name, choices, text, click.Choice(choices.split("|")))


def take(given: FlagValues, flags: Iterable[Flag]) -> FlagValues:
    """Remove these flags' values from what was given, and return them."""
    return {flag.key: given.pop(flag.key) for flag in flags if flag.key in given}


FILES = Flag("files", "[NAME=]FILE...", "", many=True, required=True)
SCORE = Flag(
    "--score", "[NAME=]COLUMN", "A model's scores, such as gbm, rf=rf_{class} or sgd_{run}.", many=True
)
NAN_POLICY = choice(
    "--nan-policy", "raise|omit", "Stop at a missing label or score (default), or omit the row."
)
OMIT_LABEL = Flag(
    "--omit-label",
    "VALUE",
    "Leave out and count the rows with this label, such as drawn games.",
    many=True,
    renamed="omit_labels",
)
ROWS = (
    FILES,
    Flag("--label", "COLUMN", "The true outcome; several for multilabel data; none for boxes.", many=True),
    SCORE,
    Flag("--on", "COLUMN", "The id that joins several files.", many=True),
    Flag("--pos-label", "VALUE", "The positive class, unless labels are 0/1, -1/1 or true/false."),
    OMIT_LABEL,
    Flag("--reverse", "MODEL", "A model whose lower scores mean positive.", many=True),
    NAN_POLICY,
    Flag("--sample-weight", "COLUMN", "Sampling weights."),
    Flag("--counts", "COLUMN", "How many rows each row stands for."),
    Flag("--images", "PATH", "For boxes, a table of image_id and attributes, or the folder of pictures."),
)
SURVIVAL = (
    Flag(
        "--time",
        "COLUMN",
        "The follow-up time of a survival outcome, whose event is --label.",
        renamed="times",
    ),
    Flag(
        "--cause",
        "VALUE",
        "With --time, the event of interest. Other labels that do not mark censoring compete.",
    ),
    Flag("--censored", "VALUE", "With --time, a label that marks censoring (default: 0).", many=True),
    choice(
        "--censoring",
        "marginal|conditional",
        "With --time, estimate censoring weights from all rows, or within strata of each score.",
    ),
)
HORIZON = Flag("--horizon", "TIME", "With --time, the time by which the events count.", float, renamed="time")
OUTCOME = (
    *SURVIVAL,
    Flag(
        "--strata", "COLUMN", "With --time, a key that both rows of a pair share in the C index.", many=True
    ),
    Flag("--ordinal", None, "The label is a grade or any number, for the C index and Somers' D."),
)
BY = Flag("--by", "COLUMN", "Analyse each segment.", many=True)
BETWEEN = Flag("--between", "COLUMN", "Compare each model across these periods, sites or subgroups.")
CLUSTER = Flag("--cluster", "COLUMN", "The patient, user or day that rows share.", many=True)
LABELS = Flag("--labels", "A,B,...", "All the classes, if a model can call one that no row has.", many=True)
COPIES = (
    Flag(
        "--case", "COLUMN", "The case's id, if the file has a row for each case, model and copy.", many=True
    ),
    Flag("--model", "COLUMN", "With --case, the model, modality or recipe of each row."),
    Flag("--run", "COLUMN", "With --case, the training run or seed of each row."),
    Flag("--reader", "COLUMN", "With --case, the reader of each row."),
    Flag("--imputation", "COLUMN", "With --case, the imputation of each row."),
    Flag(
        "--alone",
        "NAME",
        "With --case, a reader that is a model of its own, such as an algorithm.",
        many=True,
    ),
    Flag(
        "--fixed-readers", None, "Speak of these readers only, and not of all such readers.", renamed="fixed"
    ),
)
N_LOOKS = Flag("--n-looks", "N", "The number of equally spaced looks that are planned.", int)
LOOKS = (
    Flag("--look", "N", "Which of the --n-looks at a growing test set this is.", int),
    N_LOOKS,
    Flag("--planned-n", "N", "With --interval anytime, the rows near which it is tightest.", int),
)
METRIC = (
    *OUTCOME,
    Flag("--fold", "COLUMN", "The cross-validation fold of out-of-fold scores.", many=True),
    choice("--multi-class", "ovr|ovo", "One-vs-rest or one-vs-one, for more than two classes."),
    LABELS,
    choice("--average", "macro|weighted|micro|none", "How to average classes; none gives a row for each."),
    Flag(
        "--metric",
        "NAME",
        "auc (default), accuracy, balanced_accuracy, f_score, mcc,"
        " gini, ks, average_precision, brier, log_loss, calibration_slope, oe_ratio, ici and"
        " others, or one with arguments, such as 'partial_auc(max_fpr=0.1)' or 'net_benefit(threshold=0.2)'.",
        many=True,
    ),
)


def _null(text: str) -> tuple[tuple[str, ...], float]:
    """Split `[MODEL:][METRIC=]VALUE`. A metric's own text may hold "=", and a model's name may hold ":"."""
    names, _, value = text.rpartition("=")
    return tuple(filter(None, names.rsplit(":", 1))), float(value)


def numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, text.split(",")))


NULL = Flag(
    "--null",
    "[NAME=]VALUE",
    "Test against this value, in place of chance or the ideal. NAME is a model, a metric, or model:metric.",
    _null,
    many=True,
)
GRADE = Flag("--grade", "COLUMN", "The rating grade, within which the probabilities are tested.")
METHOD = Flag(
    "--method",
    "NAME",
    "delong, hanley-mcneil, influence or bootstrap; for two models, also permutation, venkatraman or"
    " mcnemar.",
)
LEVEL = Flag("--confidence-level", "LEVEL", "The level of intervals and tests (default 0.95).", float)
ALTERNATIVE = choice("--alternative", "two-sided|greater|less", "The side tested (default two-sided).")
INFERENCE = (
    METHOD,
    Flag(
        "--interval",
        "NAME",
        "score, wald, anytime, logit or newcombe; for the bootstrap bca, percentile, basic or normal.",
    ),
    LEVEL,
    ALTERNATIVE,
)
SEED = Flag(
    "--seed", "N", "The seed of any resampling (default 0).", click.IntRange(0), default=0, renamed="rng"
)
WORKERS = Flag("--workers", "N", "Threads (default: all cores). Never changes a result.", int)
N_RESAMPLES = Flag("--n-resamples", "N", "Resamples or permutations (default 2000).", int)
RESAMPLING = (
    N_RESAMPLES,
    Flag("--stratify/--no-stratify", None, "Whether to resample within each class.", renamed="stratify"),
    SEED,
    WORKERS,
)
REFERENCE = Flag("--reference", "MODEL", "Compare with this one only.")
P_ADJUST = Flag("--p-adjust", "NAME", "holm (default), bonferroni, fdr_bh, max-t, none, and others.")
MARGIN = Flag(
    "--margin",
    "[METRIC=]SIZE",
    "The largest loss that does not matter, such as 0.005 or 1% of the reference.",
    many=True,
)
REQUIRE = Flag(
    "--require",
    "[METRIC=]VERDICT",
    "Exit with 1 unless every comparison is better, non-inferior or equivalent.",
    many=True,
)
ANY_MODEL = Flag("--any-model", None, "With --require, it is enough that one model meets it throughout.")
QUESTION = (REFERENCE, MARGIN, P_ADJUST, REQUIRE, ANY_MODEL)
READING = (
    Flag("--encoding", "NAME", "The encoding of text files (default UTF-8)."),
    Flag("--sheet", "NAME", "The sheet of a workbook."),
    choice("--decimal", ".|,", "The decimal mark, where a file is ambiguous."),
    choice("--date-order", "dmy|mdy", "The order within dates, where a file is ambiguous."),
    choice("--key-case", "keep|ignore", "Whether keys such as Aa and aa stay apart or are one key."),
    choice("--na-keys", "name|missing", "Whether a key such as NA is a name or a missing value."),
)
ENGINE = (
    choice("--engine", "duckdb|spark", "Work on Parquet files that do not fit in memory."),
    Flag("--memory-limit", "SIZE", "DuckDB's memory limit, such as 4GB."),
    Flag("--master", "URL", "Spark's master, such as local[4]."),
)
WORDS = Flag(
    "--words",
    "WORD=YOURS",
    "Your word for rows, positives, negatives or clusters, or the unit of time.",
    many=True,
)
OUTPUT = (
    choice("--format", "text|markdown|latex|html|csv|json", "csv and json hold every column, unrounded."),
    Flag("--output", "PATH", "Write to a .txt, .md, .tex, .html, .csv, .json, .xlsx or .docx file."),
    Flag("--digits", "N", "Decimals (default: as many as each number needs).", int),
    Flag("--stars", None, "Mark small p-values."),
    Flag("--details", None, "Also show standard errors and test statistics."),
    Flag("--caption", "TEXT", "The table's title."),
    Flag("--latex-label", "NAME", "The name by which LaTeX refers to the table."),
    WORDS,
)
N_BINS = Flag("--n-bins", "N", "The number of bins of the scores (default 10).", int)


def _size(text: str) -> tuple[float, ...]:
    return numbers(text.lower().replace("x", ","))


PLOT = (
    Flag("--plot", "PATH", "Draw the result in a .png, .svg or .pdf file."),
    Flag("--dpi", "N", "The plot's dots an inch (default 150; for a report, 300).", float),
    Flag("--size", "WIDTHxHEIGHT", "The plot's size in inches, such as 6x4.", _size),
)


def by_name(flag: str, texts: Iterable[str]) -> dict[str, str]:
    """The values of a repeated `[NAME=]VALUE` flag. A metric's name may itself hold "=", and "" names all."""
    pairs = [text.rpartition("=")[::2] for text in dict.fromkeys(texts)]
    if len(values := dict(pairs)) < len(pairs) or ("" in values and len(values) > 1):
        raise click.UsageError(f"{flag} takes one value, or one for each name, as in NAME=VALUE.")
    return values


def missing_of(given: FlagValues) -> str:
    """A file's missing values are kept if the call is to omit their rows, and are otherwise an error."""
    return "keep" if given.get("nan_policy") == "omit" else "raise"


def margin_of(texts: Iterable[str]) -> Any:
    """The library's `margin`, which checks any text that is not a number."""
    with suppress(ValueError):  # several numbers make a grid of plans
        sizes = list(dict.fromkeys(map(float, texts)))
        return sizes if len(sizes) > 1 else sizes[0]
    margins: dict[str, Any] = dict(by_name("--margin", texts))
    for metric, text in margins.items():
        with suppress(ValueError):
            margins[metric] = float(text)
    return margins.get("", margins)


def with_flags(message: Message) -> str:
    """Render `message`, with each option spelt as the running command's flag.

    An option for which this command has no flag, such as a metric's `max_fpr`, keeps its Python spelling.
    """
    parameters = click.get_current_context().command.params
    flags = {flag.name: flag for flag in parameters if isinstance(flag, click.Option)}
    return render_options(
        message,
        lambda one: _as_typed(flags[one.name], one) if one.name in flags else str(one),
    )


def _as_typed(flag: click.Option, named: Option) -> str:
    """What a user would type to give the option, with its value if the message has one."""
    name = flag.opts[0]
    if named.value is None:
        return name
    if flag.is_flag:
        return name if named.value == "True" else next(iter(flag.secondary_opts), str(named))
    try:
        value = ast.literal_eval(named.value)
    except ValueError, SyntaxError:  # a value such as inf is not a Python literal
        value = named.value
    values = value if isinstance(value, list | tuple) else [value]
    return " ".join(f"{name} {'none' if one is None else shlex.quote(str(one))}" for one in values)
