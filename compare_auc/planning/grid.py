"""The numbers that the user gave, checked and crossed into a grid of plans."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, check_choice, check_count, check_number, option
from compare_auc.levels import significance_level
from compare_auc.limits import MAX_PLANNED_ROWS, MAX_PLANS
from compare_auc.planning.plans import GOALS, USUAL_POWER, Aim, Plans

type Given = dict[str, list[float]]

_share = partial(check_number, low=0, high=1)
_any = partial(check_number, low=-np.inf, high=np.inf)
_positive = partial(check_number, low=0, high=np.inf)
_CHECKS: dict[str, Callable[[str, Any], float]] = {
    "auc": _any,  # its range is the metric's
    "delta": _any,
    "n": partial(check_count, low=4, high=MAX_PLANNED_ROWS),
    "power": _share,
    "width": _positive,
    "prevalence": _share,
    "correlation": partial(check_number, low=-1, high=1),
    "spread": partial(check_number, low=0.01, high=100, closed=True),
    "margin": _positive,
    "alpha": _share,
    "confidence_level": _share,
    "n_comparisons": partial(check_count, low=1, high=10**9),
    "cluster_size": partial(check_number, low=1, high=10**9, closed=True),
    "n_copies": partial(check_count, low=2, high=10**6),
    "icc": partial(_share, closed=True),
}


def as_list(name: str, value: Any) -> list[Any]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
    if not values:
        raise OptionError(t"{option(name)} is an empty list. Give one or more values, or leave it out.")
    return values


def read_numbers(**numbers: Any) -> Given:
    """Each argument that was given, as a list, with the level as `alpha`."""
    given = {
        name: [_CHECKS[name](name, one) for one in as_list(name, value)]
        for name, value in numbers.items()
        if value is not None
    }
    if "alpha" in given and "confidence_level" in given:
        raise OptionError(
            t"{option('alpha')} is one minus {option('confidence_level')}. Give only one of them."
        )
    if ("icc" in given) != ("cluster_size" in given):
        raise OptionError(
            t"A design effect needs both {option('cluster_size')} and {option('icc')}. Give both, or neither."
        )
    levels = given.pop("confidence_level", [0.95])
    given.setdefault("alpha", [significance_level(level) for level in levels])
    if max(given["alpha"]) >= 0.5:
        raise OptionError(
            t"A plan needs {option('alpha')} below 0.5, which is a {option('confidence_level')} above 0.5."
        )
    return given


def read_aim(given: Given, design: str, goal: str | None, alternative: str, pilot: bool) -> tuple[Aim, Given]:
    """What is to be shown and solved for, and the numbers with their defaults."""
    check_choice("alternative", alternative, ("two-sided", "greater", "less"))
    check_choice("goal", goal, (None, *GOALS))
    if "width" in given:
        if goal or alternative != "two-sided" or given.keys() & {"n", "power", "margin"}:
            raise OptionError(
                t"{option('width')} asks for the n that gives a two-sided interval of that width. Leave out"
                t" {option('n')}, {option('power')}, {option('margin')}, {option('goal')} and"
                t" {option('alternative')}."
            )
        return Aim(design, "precision", alternative, "n"), {"delta": [0.0]} | given
    goal = _goal(goal, "margin" in given, alternative)
    known = given.keys() & {"n", "power", "delta"}
    if len(known) == 3:
        raise OptionError(
            t"{option('n')}, {option('power')} and {option('delta')} are all given. Leave out the one to"
            t" solve for."
        )
    if "margin" in given and known != {"n", "power"}:
        given, known = {"delta": [0.0]} | given, known | {"delta"}
    if not pilot and not known - {"power"}:
        raise OptionError(
            t"Give {option('delta')} to find the n needed, {option('n')} to find the delta detectable,"
            t" or a {option('width')}."
        )
    unknown = "delta" if "delta" not in known else "power" if "n" in known else "n"
    return Aim(design, goal, alternative, unknown), given if unknown == "power" else {
        "power": [USUAL_POWER]
    } | given


def _goal(goal: str | None, has_margin: bool, alternative: str) -> str:
    goal = goal or ("non-inferiority" if has_margin else "superiority")
    if has_margin == (goal == "superiority"):
        raise OptionError(
            t"{option('goal', goal)} {'takes no' if has_margin else 'needs a'} {option('margin')}."
        )
    if goal == "equivalence" and alternative != "two-sided":
        raise OptionError(
            t"A one-sided test never shows equivalence. To test each margin at 5%, keep it two-sided and"
            t" set {option('confidence_level', 0.9)}."
        )
    return goal


def cross(given: Given, n_pilots: int = 1) -> Plans:
    """Make a plan for every combination of the numbers, for each of a pilot's comparisons in turn."""
    names = [field.name for field in fields(Plans)][1:]
    axes = [np.array(given.get(name, [np.nan]), np.float64) for name in names]
    if (count := n_pilots * math.prod(map(len, axes))) > MAX_PLANS:
        raise OptionError(f"The lists make {count:,} plans, over the limit of {MAX_PLANS:,}. Shorten them.")
    columns: list[Array] = [axis.ravel() for axis in np.meshgrid(np.arange(n_pilots), *axes, indexing="ij")]
    return Plans(*columns)
