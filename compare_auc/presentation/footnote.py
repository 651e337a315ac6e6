"""The layout of a table's footnote.

The settings and the note of each row are turned into sentences. A sentence that holds for every row is stated
once, and so is one that holds for whole metrics. Any other is given a letter, which also appears beside the
rows that it applies to.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from string import ascii_lowercase
from typing import Any, NamedTuple

from compare_auc.presentation.method_text import SELF_CONTAINED, setting_sentences
from compare_auc.presentation.metric_labels import metric_name
from compare_auc.presentation.result_frames import Row, shared_value
from compare_auc.presentation.words import counted, joined, percent, plain, sample_size

SIZES = {
    "n_pos": "positive",
    "n_neg": "negative",
    "n_boxes": "truth box",
    "n_clusters": "cluster",
    "n_folds": "fold",
    "n_classes": "class",
    "n_runs": "run",
}
DROPPED_COUNTS = {
    "n_dropped": ("row", "with missing or omitted values"),
    "n_cells_dropped": ("single label", "with missing values"),
    "n_clusters_dropped": ("cluster", "with one class"),
}
SETTINGS = (
    *("baseline", "null_value", "margin", "average", "weighted", "higher_is_better", "method", "n_resamples"),
    *("interval", "confidence_level", "alternative", "p_adjust", "n_comparisons", "simultaneous", "note"),
    *(
        "widened",
        "within_margin",
        "relative_margin",
        "are_risks",
        "design",
        "goal",
        "solved_for",
        "n_simulations",
        "look",
        "n_looks",
        "planned_n",
        "critical_value",
        "copies",
        "ideal",
        "strategy",
        "time",
        "outcome",
        "censoring",
    ),
    *("model_warning", "reference_warning"),
    *("hosmer_lemeshow", "p_hosmer_lemeshow", "spiegelhalter", "p_spiegelhalter"),
)
_OUTCOMES = {"estimate", "difference", "p_value", "p_adjusted"}


class Footnote(NamedTuple):
    """The sentences for the whole table, the lettered notes for some rows, and the letters of each row."""

    general: list[str]
    marked: list[str]
    markers: list[str]


def footnote(rows: Sequence[Row], columns: Collection[str], details: bool) -> Footnote:
    """The settings and notes of the rows. A row that could not be analysed has only its note."""
    has_outcomes = not _OUTCOMES.isdisjoint(columns)
    analysed = [i for i, row in enumerate(rows) if not has_outcomes or not _OUTCOMES.isdisjoint(row)]
    settings: dict[str, list[int]] = defaultdict(list)
    levels_differ = (
        len({rows[i].get("confidence_level") for i in analysed} - {None}) > 1
    )  # else a heading has it
    for i in analysed:
        level = rows[i].get("confidence_level") if levels_differ and not details else None
        own = [
            *setting_sentences(rows[i], details),
            *([f"Confidence level: {percent(level)}."] if level else []),
        ]
        for sentence in dict.fromkeys(own):
            settings[sentence].append(i)
    notes: dict[str, list[int]] = defaultdict(list)
    for i, row in enumerate(rows):
        if "note" in row:
            notes[full_stop(plain(row["note"]))].append(i)

    if details:
        general = [sentence for sentence, where in settings.items() if where == analysed]
        partial = [(sentence, where) for sentence, where in settings.items() if where != analysed]
    else:
        general, partial = _by_metric(settings, {i: rows[i] for i in analysed})
    general += [f"Note: {note}" for note, where in notes.items() if len(where) == len(rows)]
    partial += [(note, where) for note, where in notes.items() if len(where) < len(rows)]
    return Footnote(general, *_mark(partial, len(rows)))


def _by_metric(
    settings: dict[str, list[int]], rows: dict[int, Row]
) -> tuple[list[str], list[tuple[str, list[int]]]]:
    """The general sentences, which name the metrics that they hold for, and those that need a letter.

    In a table of estimates and differences, a sentence about one kind need only hold for all of that kind.
    """
    kinds = {i: ("reference" in row, metric_name(row)) for i, row in rows.items()}
    sizes, metrics = Counter(kinds.values()), {name for _, name in kinds.values()}
    values: dict[str, dict[str, list[str]]] = defaultdict(dict)
    partial = []
    for sentence, where in settings.items():
        own = Counter(kinds[i] for i in where)
        names = list(dict.fromkeys(name for _, name in own))
        subject, _, value = sentence.removesuffix(".").partition(": ")
        if sentence.startswith(SELF_CONTAINED):
            values[subject][value] = list(metrics)
        elif all(count == sizes[kind] for kind, count in own.items()):
            values[subject][value] = names
        else:
            partial.append((sentence, where))
    return [_merged(subject, own, len(metrics)) for subject, own in values.items()], partial


def _merged(subject: str, values: dict[str, list[str]], n_metrics: int) -> str:
    """One sentence for a setting, such as `Method: DeLong for AUC; otherwise influence function.`"""
    ordered = sorted(values.items(), key=lambda item: len(item[1]))
    parts = [value + f" for {joined(names)}" * (len(names) < n_metrics) for value, names in ordered]
    if len(ordered) > 1 and len(ordered[-1][1]) > 1 and sum(map(len, values.values())) == n_metrics:
        parts[-1] = f"otherwise {ordered[-1][0]}"
    return f"{subject}{': ' * any(values)}{'; '.join(parts)}."


def shared_sizes(rows: Sequence[Row]) -> dict[str, Any]:
    """The sample sizes that are the same in every row that has them, and so can move to the footnote."""
    counted_rows = [row for row in rows if "n_pos" in row] or rows
    sizes = {name: shared_value(counted_rows, name) for name in (*SIZES, *DROPPED_COUNTS, "outcome", "time")}
    return {name: size for name, size in sizes.items() if size is not None}


def _mark(partial: list[tuple[str, list[int]]], n_rows: int) -> tuple[list[str], list[str]]:
    """The lettered notes, and each row's letters. Sentences that apply to the same rows share a letter."""
    together: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for sentence, where in partial:
        together[tuple(where)].append(sentence)
    lines = []
    markers: list[list[str]] = [[] for _ in range(n_rows)]
    for number, marked in enumerate(sorted(together)):
        lines.append(f"({_letters(number)}) {' '.join(together[marked])}")
        for i in marked:
            markers[i].append(_letters(number))
    return lines, [", ".join(letters) for letters in markers]


def _letters(number: int) -> str:
    return (_letters(number // 26 - 1) if number >= 26 else "") + ascii_lowercase[number % 26]


def full_stop(text: str) -> str:
    """The text, ending as a sentence does."""
    return text if text.endswith((".", "?", "!")) else text + "."


def sample_sentences(sizes: Row) -> Iterator[str]:
    """The sample sizes that all rows share."""
    parts = [counted(sizes[name], noun) for name, noun in SIZES.items() if name in sizes]
    if {"n_pos", "n_neg", "n_classes"} <= set(sizes):  # then the positives are the rarest class
        rows = counted(sizes["n_pos"] + sizes["n_neg"], "row")
        parts[:2] = [f"{rows} ({sizes['n_pos']:,.0f} in the rarest class)"]
    elif {"n_pos", "n_neg", "outcome"} <= set(sizes):
        parts[:2] = [sample_size(sizes)]
    elif "outcome" in sizes and sizes.get("n_neg") == 0:  # as when every image has objects
        del parts[0]
    if parts:
        yield f"Sample: {joined(parts)}."
    for name, (noun, reason) in DROPPED_COUNTS.items():
        if sizes.get(name):
            yield f"Left out: {counted(sizes[name], noun)} {reason}."
