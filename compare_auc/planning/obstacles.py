"""Why a plan cannot be made."""

from collections.abc import Iterator
from string.templatelib import Interpolation, Template
from typing import Any, NamedTuple

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import CompareAucError, InputError, Message, OptionError, option, render_options
from compare_auc.limits import MAX_PLANNED_ROWS
from compare_auc.planning.pilot import Pilot
from compare_auc.planning.plans import Aim, Plans
from compare_auc.planning.solve import FEWEST


class Obstacle(NamedTuple):
    """A reason why some plans cannot be made.

    `plans` marks those plans. An array that `message` interpolates has one value for each plan.
    """

    plans: Array
    message: Message
    error: type[CompareAucError] = OptionError

    def explain(self, row: int) -> Template:
        """Return `message` with the values of the plan at index `row`."""
        parts = [self.message] if isinstance(self.message, str) else self.message
        return Template(*(_select_value(part, row) for part in parts))


def _select_value(part: str | Interpolation[Any], row: int) -> str | Interpolation[Any]:
    if isinstance(part, str) or not isinstance(part.value, np.ndarray):
        return part
    return format(part.value[row], part.format_spec)


def in_pilot(pilot: Pilot, plans: Plans) -> Iterator[Obstacle]:
    variance = pilot.variance[plans.pilot]
    yield Obstacle(
        np.isnan(variance),
        "The pilot gives no variance to plan from: the metric must be defined on it, with two or more rows"
        " (or clusters) of each class.",
        InputError,
    )
    cause = (
        "its two models are identical, or differ alike on every row"
        if pilot.is_paired
        else "no row stands out"
    )
    yield Obstacle(
        variance == 0,
        t"The pilot shows no variance: {cause}. Use a larger pilot, or plan from an assumed {option('auc')}.",
        InputError,
    )


def in_request(plans: Plans, aim: Aim, room: Array) -> Iterator[Obstacle]:
    yield Obstacle(
        plans.power <= plans.alpha,
        t"{option('power')}={plans.power:g} is not above the significance level, {plans.alpha:g}. Ask for"
        t" more, such as 0.8.",
    )
    for side, beyond in (("above", plans.delta >= room[1]), ("below", plans.delta <= room[0])):
        yield Obstacle(
            beyond,
            t"There is no room for {option('delta')}={plans.delta:g} {side} {plans.auc:g}."
            t" Use a smaller one.",
        )
    for null in {"non-inferiority": [-aim.gain], "equivalence": [-1, 1]}.get(aim.goal, []):
        yield Obstacle(
            (null * plans.margin <= room[0]) | (null * plans.margin >= room[1]),
            t"There is no room for {option('margin')}={plans.margin:g} beside {plans.auc:g}."
            t" Use a smaller one.",
        )
    yield Obstacle(
        np.where(plans.prevalence == 1, plans.n, plans.whole_class_sizes().min(axis=1)) < FEWEST * aim.groups,
        t"{option('n')}={plans.n:.0f} at a prevalence of {plans.prevalence:g} leaves a class with"
        t" fewer than two rows. Raise {option('n')}.",
    )
    yield from _beside_the_goal(plans, aim)


def _beside_the_goal(plans: Plans, aim: Aim) -> Iterator[Obstacle]:
    if aim.goal == "superiority":
        yield Obstacle(
            plans.delta == 0,
            t"No study can detect a {option('delta')} of zero. To show that a model is no worse, give a"
            t" {option('margin')}.",
        )
        yield Obstacle(
            (aim.direction * plans.delta < 0) & (aim.alternative != "two-sided"),
            t"{option('alternative', aim.alternative)} looks the other way from"
            t" {option('delta')}={plans.delta:g}. Change one.",
        )
    elif aim.goal != "precision":
        loss = np.abs(plans.delta) if aim.goal == "equivalence" else -aim.gain * plans.delta
        yield Obstacle(
            loss >= plans.margin,
            t"{option('delta')}={plans.delta:g} is not within {option('margin')}={plans.margin:g},"
            t" so no study can show {aim.goal}.",
        )


def in_solution(plans: Plans, aim: Aim, has_copies: bool) -> Iterator[Obstacle]:
    message: dict[str, Message] = {
        "n": f"This plan needs more than {MAX_PLANNED_ROWS:,} rows. Plan for a larger difference or width.",
        "power": (
            t"{option('n')}={plans.n:.0f} is too few to test: each class needs two or more rows, or"
            t" clusters. Raise {option('n')}."
        ),
        "delta": (
            t"With {option('n')}={plans.n:.0f}, no possible delta reaches {option('power')}={plans.power:g}."
            t" Raise {option('n')}, or lower {option('power')}."
        ),
    }
    if has_copies:
        message["n"] = t"No number of rows is enough with so few copies. Raise {option('n_copies')}."
    yield Obstacle(np.isnan(getattr(plans, aim.unknown)), message[aim.unknown])


def excuse(obstacles: list[Obstacle], plans: Plans) -> Array:
    """Return the reason why each plan cannot be made, or "" if it can.

    A plan that fails for only some of a pilot's segments or pairs gets its reason as a note. If it fails
    for all of them, or there is only one, the reason is raised as an error.
    """
    reasons = np.full(len(plans.n), "", object)
    for obstacle in reversed(obstacles):
        for row in np.flatnonzero(obstacle.plans).tolist():
            reasons[row] = render_options(obstacle.explain(row))
    failed = (reasons != "").reshape(int(plans.pilot[-1]) + 1, -1)
    is_trade = len(np.unique(plans.n_copies)) > 1 and not failed.all()  # that some counts fail is its answer
    if failed.all(axis=0).any() and not is_trade:
        row = int(failed.all(axis=0).argmax())
        first = next(obstacle for obstacle in obstacles if obstacle.plans[row])
        raise first.error(first.explain(row))
    return reasons
