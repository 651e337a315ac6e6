"""Make the plans that were asked for, by each method, from assumptions or from a pilot."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import (
    OptionError,
    check_choice,
    check_count,
    option,
)
from compare_auc.inference.contrasts import model_pairs
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inference.evidence import Study
from compare_auc.limits import MAX_RESAMPLES
from compare_auc.planning.formulas import FORMULAS
from compare_auc.planning.grid import Given, as_list
from compare_auc.planning.pilot import Pilot
from compare_auc.planning.plan_columns import assumed_rows, pilot_rows
from compare_auc.planning.plans import Aim
from compare_auc.planning.simulation import Simulation
from compare_auc.settings import Settings

_SIMULATIONS = 2000


def assumed_plans(
    given: Given, aim: Aim, method: str | None, simulation: Simulation | None
) -> tuple[Array, Columns]:
    """One method's plans from an assumed AUC. A simulation starts from the binormal formula."""
    simulated = method == "simulation"
    formula = "binormal" if simulated or method is None else method
    columns = assumed_rows(given, aim, formula, simulation if simulated else None)
    return np.zeros(len(columns["n"]), np.int64), columns


def pilot_plans(
    given: Given, aim: Aim, study: Study, reference: Any, simulation: Simulation | None
) -> list[tuple[Array, Columns]]:
    """One method's plans from a pilot, as a block of rows for each metric."""
    groups = study.copy_groups or []
    if "n_copies" in given and (not groups or any(group.fixed for group in groups)):
        raise OptionError(
            t"{option('n_copies')} needs a pilot with runs, imputations or readers that are not fixed."
        )
    if groups and (simulation is not None or aim.design == "unpaired"):
        raise OptionError("A pilot whose models come in copies is planned by formula, and on the same rows.")
    return [pilot_rows(given, aim, pilot, simulation) for pilot in _pilots(study, aim, reference)]


def read_methods(method: Any, has_pilot: bool) -> list[Any]:
    """The methods that were asked for, as a list in which None is the default."""
    methods, measured = as_list("method", method), ("delong", "influence", "bootstrap")
    own, case = (measured, "with a pilot") if has_pilot else (tuple(FORMULAS), "without a pilot")
    for name in methods:
        if name is not None:
            check_choice(t"{option('method')}, {case},", name, (*own, "simulation"))
    return methods


def read_simulation(methods: list[Any], count: int | None, aim: Aim, settings: Settings) -> Simulation | None:
    """The simulation to run, if any of the methods asks for one."""
    if "simulation" not in methods:
        if count is not None:
            raise OptionError(t"{option('n_simulations')} is for {option('method', 'simulation')}.")
        return None
    if aim.n_looks > 1 or aim.is_wald:
        raise OptionError(
            t"{option('method', 'simulation')} runs the default test once, so it takes no {option('n_looks')}"
            t" or {option('interval')}."
        )
    if aim.goal == "precision":
        raise OptionError(
            t"{option('method', 'simulation')} finds power, and a {option('width')} has none."
            t" Leave out {option('method')}."
        )
    count = _SIMULATIONS if count is None else check_count("n_simulations", count, 10, MAX_RESAMPLES)
    return Simulation(count, settings)


def _pilots(study: Study, aim: Aim, reference: Any) -> Iterator[Pilot]:
    """For each metric: the pairs that `compare` would make, or each model alone, in every segment."""
    if aim.design == "paired":
        first, second = model_pairs(study.models, reference)
    elif reference is not None:
        raise OptionError(
            t"{option('reference')} names one model of a pair, and {option('design')} is {aim.design!r}."
            t" Leave it out."
        )
    else:
        first, second = np.full(len(study.models), -1), np.arange(len(study.models))
    segment, pair = np.divmod(np.arange(len(study.segments) * len(first)), len(first))
    return (Pilot(study, evidence, segment, first[pair], second[pair]) for evidence in study.evidence)
