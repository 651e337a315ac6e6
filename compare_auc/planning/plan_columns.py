"""Solve the plans that were asked for, and build the columns of `plan`'s result."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, check_number, option, register_note_template
from compare_auc.inference import notes
from compare_auc.inference.estimate_columns import Columns, copy_columns
from compare_auc.inference.intervals import SIDES
from compare_auc.inference.plausibility import find_warnings
from compare_auc.inputs.sample import smaller_class
from compare_auc.limits import MAX_PLANNED_ROWS
from compare_auc.metrics.areas import Auc
from compare_auc.metrics.base import Metric
from compare_auc.planning import obstacles
from compare_auc.planning.formulas import FORMULAS
from compare_auc.planning.grid import Given, cross
from compare_auc.planning.pilot import Pilot
from compare_auc.planning.plans import USUAL_POWER, Aim, Plans, round_up
from compare_auc.planning.simulation import Simulation
from compare_auc.planning.solve import Solver

SMALL = 50  # rows of the smaller class, below which the formulas have not been shown to hold
_CORRELATIONS = [0.5, 0.7, 0.9]
_SPREADS = np.geomspace(0.5, 2, 5)


@np.errstate(all="ignore")
def assumed_rows(given: Given, aim: Aim, method: str, simulation: Simulation | None) -> Columns:
    """Plans from an assumed AUC."""
    if "auc" not in given:
        raise OptionError(
            t"Give a pilot ({option('y_true')} and {option('scores')}), or the {option('auc')} that you"
            t" expect of the reference."
        )
    if "correlation" in given and aim.design != "paired":
        raise OptionError(
            t"{option('correlation')} is between two models on the same rows; {option('design')} is"
            t" {aim.design!r}."
        )
    if "spread" in given and method != "binormal":
        raise OptionError(
            t"{option('method', method)} assumes its own shape for the scores. With {option('spread')},"
            t" leave out {option('method')}."
        )
    defaults = {"prevalence": [0.5], "n_comparisons": [1.0], "spread": [1.0]}
    plans = cross(defaults | ({"correlation": _CORRELATIONS} if aim.design == "paired" else {}) | given)
    _check_auc(given, (0, 1))
    plans = _with_margins(plans, aim, Auc(), [Auc()])
    solver = Solver(FORMULAS[method], aim, np.array([-plans.auc, 1 - plans.auc]))
    plans, columns, remarks = _solve(solver, plans, None, simulation)
    if method == "binormal":
        columns |= {"spread": plans.spread, **_over_spreads(solver, plans)}
    if "icc" in given:
        columns |= {"cluster_size": plans.cluster_size, "icc": plans.icc}
        columns["n_clusters"] = _counts(aim.groups * round_up(plans.n / aim.groups / plans.cluster_size))
    everywhere = np.ones(len(plans.n), np.bool_)
    if "prevalence" not in given:
        text = t"Half the rows are taken as positive: give {option('prevalence')} if they are not."
        remarks.append((everywhere, register_note_template(text)))
    if "correlation" not in given and aim.design == "paired":
        text = t"No {option('correlation')} was given, so three are shown; a pilot measures it."
        remarks.append((everywhere, register_note_template(text)))
    return {"method": method, **columns, "note": notes.join_notes(remarks, len(plans.n))}


@np.errstate(all="ignore")
def pilot_rows(given: Given, aim: Aim, pilot: Pilot, simulation: Simulation | None) -> tuple[Array, Columns]:
    """Make plans from a pilot, and return the segment of each result row with the columns."""
    study, evidence = pilot.study, pilot.evidence
    aim = replace(aim, gain=evidence.metric.gain)
    plans = _with_margins(
        _pilot_plans(given, aim, pilot), aim, evidence.metric, [one.metric for one in study.evidence]
    )
    values = pilot.estimates[plans.pilot] if pilot.is_paired else plans.auc[:, None]
    low, high = evidence.metric.bounds  # either model of a pair could be the reference
    room = np.array([low - values.max(axis=1), high - values.min(axis=1)])
    if pilot.plans_a_distance(aim):
        room = np.inf * SIDES + np.zeros(room.shape)
        if simulation is not None:
            raise OptionError(
                t"{option('method', 'simulation')} cannot plan a distance from the ideal, by which"
                t" {evidence.metric} is judged. Leave out {option('method')}."
            )
    solver = Solver(pilot.forecast, aim, room)
    plans, columns, remarks = _solve(solver, plans, pilot, simulation)
    segment, names = pilot.segment[plans.pilot], np.array(study.models, object)
    for side, model in (("model", pilot.model), ("reference", pilot.reference))[: 1 + pilot.is_paired]:
        columns[side] = names[model[plans.pilot]]
        remarks += notes.model_notes(
            study, evidence, segment, model[plans.pilot], find_warnings(study, evidence)
        )
    remarks += _pilot_notes(pilot, plans)
    reference = pilot.reference[plans.pilot] if pilot.is_paired else None
    if copies := copy_columns(study, evidence, segment, pilot.model[plans.pilot], reference):
        now = np.maximum(copies["n_copies"], copies.get("n_copies_reference", 0))
        columns = {"copies": copies["copies"], "n_copies": now} | columns
    return segment, {
        "metric": str(evidence.metric),
        "method": evidence.method,
        **({} if evidence.metric.ideal is None else {"ideal": float(evidence.metric.ideal)}),
        **{name: value for name, value in study.design.items() if isinstance(value, str | bool)},
        **columns,
        **_against_pilot(pilot, plans, solver),
        "note": notes.join_notes(remarks, len(segment)),
    }


def _with_margins(plans: Plans, aim: Aim, metric: Metric, metrics: list[Metric]) -> Plans:
    """The plans for one of the metrics, with its own margin or with one relative to the reference."""
    if aim.margins is None:
        return plans
    aim.margins.check_names(metrics)
    if (margin := aim.margins.for_metric(metric)) is None:
        raise OptionError(t"{option('margin')} has none for {metric}. Give it one, or plan it separately.")
    return replace(plans, margin=np.full(len(plans.auc), margin.size(plans.auc)))


def _over_spreads(solver: Solver, plans: Plans) -> Columns:
    """The least and the most rows that the same power, or width, takes as the positives' spread varies."""
    each = plans[np.tile(np.arange(len(plans.n)), len(_SPREADS))]
    for_rows = replace(solver, aim=replace(solver.aim, unknown="n"))
    rows = for_rows.solve(replace(each, spread=_SPREADS.repeat(len(plans.n)))).n.reshape(len(_SPREADS), -1)
    within = (_SPREADS[0] <= plans.spread) & (plans.spread <= _SPREADS[-1])
    rows = np.vstack([rows, np.where(within, plans.n, rows[0])])
    return {"n_low": _counts(rows.min(axis=0)), "n_high": _counts(rows.max(axis=0))}


def _check_auc(given: Given, bounds: tuple[float, float]) -> None:
    for value in given.get("auc", ()):
        check_number("auc", value, *bounds)


def _pilot_plans(given: Given, aim: Aim, pilot: Pilot) -> Plans:
    """The grid, with the pilot's own numbers for those not given."""
    for name in ("correlation", "spread", "cluster_size", *(["auc"] if pilot.is_paired else [])):
        if name in given:
            hint = t" Name the clusters in {option('cluster')}." if name == "cluster_size" else ""
            raise OptionError(t"The pilot measures what {option(name)} would assume, so leave it out.{hint}")
    if "prevalence" in given and pilot.fixed_prevalence:
        raise OptionError(t"{option('prevalence')} cannot differ from the pilot's: {pilot.fixed_prevalence}.")
    _check_auc(given, pilot.evidence.metric.bounds)
    own = {"auc": pilot.estimates[:, 0], "prevalence": pilot.prevalence}
    own["n_comparisons"] = np.ones(len(pilot.model))
    if aim.design == "one-sample" and aim.goal != "precision" and "auc" not in given:
        ideal, chance = pilot.evidence.metric.ideal, pilot.evidence.baseline[pilot.segment, pilot.model]
        own["auc"] = chance if ideal is None else np.full(len(chance), float(ideal))
        if aim.goal != "superiority" or (np.isnan(own["auc"]) & ~np.isnan(pilot.variance)).any():
            raise OptionError(t"Give {option('auc')}, the value that the model is to be tested against.")
    if aim.design != "one-sample" and aim.goal != "precision":  # as compare adjusts
        own["n_comparisons"] *= max(np.count_nonzero(~np.isnan(pilot.variance)), 1)
    if aim.unknown != "n":
        own["n"] = pilot.rows.sum(axis=1) * float(aim.groups)
    plans = cross(given, len(pilot.model))
    return replace(plans, **{name: values[plans.pilot] for name, values in own.items() if name not in given})


def _solve(
    solver: Solver, plans: Plans, pilot: Pilot | None, simulation: Simulation | None
) -> tuple[Plans, Columns, list[notes.Note]]:
    aim = solver.aim
    if aim.goal == "non-inferiority" and aim.direction != aim.gain:
        raise OptionError(
            t"{option('alternative', aim.alternative)} looks only for a loss, so it cannot show"
            t" non-inferiority."
        )
    found = [
        *(obstacles.in_pilot(pilot, plans) if pilot else ()),
        *obstacles.in_request(plans, aim, solver.room),
    ]
    solved, has_copies = solver.solve(plans), pilot is not None and pilot.evidence.copies is not None
    reasons = obstacles.excuse([*found, *obstacles.in_solution(solved, aim, has_copies)], plans)
    failed = reasons != ""
    solved = replace(solved, **{aim.unknown: np.where(failed, np.nan, getattr(solved, aim.unknown))})
    remarks: list[notes.Note] = [(failed, reasons)]
    if pilot is not None:
        remarks.append(
            (
                pilot.lacks_room(solved, aim),
                "The pilot's reference is too near the ideal for such a gain, so the plan assumes that it is"
                " as far from the ideal as the gain is large.",
            )
        )
    if simulation is not None:
        solved, simulated = simulation.check(solver, solved, pilot)
        return solved, _columns(solved, aim) | simulated, remarks
    small = ~failed & (smaller_class(solved.whole_class_sizes()) < SMALL * aim.groups)
    cure = (
        ""
        if aim.goal == "precision"
        else register_note_template(t": check it with {option('method', 'simulation')}")
    )
    remarks.append((small, f"With under {SMALL} rows in a class the formula is rough{cure}."))
    return solved, _columns(solved, aim), remarks


def _counts(values: Array) -> Array:
    return values if np.isnan(values).any() else values.astype(np.int64)


def _columns(plans: Plans, aim: Aim) -> Columns:
    n_neg, n_pos = plans.whole_class_sizes().T
    counts = {"n": plans.n, "n_pos": n_pos, "n_neg": n_neg, "n_comparisons": plans.n_comparisons}
    counts |= {} if np.isnan(plans.n_copies).all() else {"n_copies": plans.n_copies}
    counts |= {} if aim.n_looks == 1 else {"n_looks": np.full(len(plans.n), aim.n_looks)}
    optional = {"width": plans.width, "margin": plans.margin}
    return {
        **{name: _counts(values) for name, values in counts.items()},
        **{name: getattr(plans, name) for name in ("auc", "delta", "power", "prevalence", "correlation")},
        **{name: values for name, values in optional.items() if not np.isnan(values).all()},
        **({"interval": "wald"} if aim.is_wald else {}),
        "design": aim.design,
        "goal": aim.goal,
        "solved_for": aim.unknown,
        "confidence_level": np.round(1 - plans.alpha, 12),
        "alternative": aim.alternative,
    }


def _against_pilot(pilot: Pilot, plans: Plans, solver: Solver) -> Columns:
    """The columns that compare each plan with the data that the pilot already has."""
    aim, rows = solver.aim, pilot.rows[plans.pilot]
    n_low, n_high = round_up(plans.n * pilot.noise(plans))
    n_high = np.where(n_high <= MAX_PLANNED_ROWS, n_high, np.nan)
    counts = {"n_pilot": rows.sum(axis=1), "n_low": n_low, "n_high": n_high}
    lacking = np.maximum(plans.whole_class_sizes() - rows, 0)
    counts["n_more"] = lacking.sum(axis=1)
    if not np.allclose(plans.prevalence, rows[:, 1] / rows.sum(axis=1), equal_nan=True):
        counts["n_pos_more"] = lacking[:, 1]
    reported = pilot.evidence.reported_rows
    if reported is not None:
        share = (reported[:, 1] / reported.sum(axis=1))[pilot.segment[plans.pilot]]
        counts |= {"n_pos": round_up(plans.n * share), "n_neg": plans.n - round_up(plans.n * share)}
    if pilot.study.segments.n_dropped.any():
        counts["n_dropped"] = pilot.study.segments.n_dropped[pilot.segment[plans.pilot]]
    if pilot.n_clusters is not None:
        clusters = pilot.n_clusters[plans.pilot]
        counts["n_clusters"] = aim.groups * round_up(clusters * pilot.growth(plans, aim)[:, 2])
        counts["n_clusters_more"] = np.maximum(counts["n_clusters"] - clusters, 0)
    columns: Columns = {name: _counts(values) for name, values in counts.items()}
    if reported is not None:
        columns["prevalence"] = share
    if not pilot.fixed_prevalence:
        columns["positive_share"] = pilot.class_shares(plans, aim)[:, 1]
    if aim.goal != "precision":
        today = replace(
            plans,
            n=rows.sum(axis=1) * float(aim.groups),
            prevalence=pilot.prevalence[plans.pilot],
            power=np.full(len(rows), USUAL_POWER),
            margin=np.full(len(rows), np.nan),
            n_copies=np.full(len(rows), np.nan),
        )
        superiority = replace(aim, goal="superiority", unknown="delta", n_looks=1)
        today = replace(solver, aim=superiority).solve(today)
        columns["detectable"] = np.where(pilot.lacks_room(today, superiority), np.nan, today.delta)
    return columns


def _pilot_notes(pilot: Pilot, plans: Plans) -> Iterator[notes.Note]:
    units = smaller_class(pilot.evidence.sizes.units[pilot.segment[plans.pilot]])
    unit = "rows" if pilot.n_clusters is None else "clusters"
    yield (
        (units < notes.FEW) & (pilot.variance[plans.pilot] > 0),
        f"The pilot has under {notes.FEW} {unit} of a class, so its variance is rough.",
    )
    if pilot.evidence.copies is not None:
        yield (
            np.ones(len(units), np.bool_),
            "The variance between a few copies is rough, and so is this plan.",
        )
    if pilot.n_clusters is not None:
        yield (
            ~np.isclose(plans.prevalence, pilot.prevalence[plans.pilot], equal_nan=True),
            "The prevalence is reached by leaving out rows of one class from clusters like the pilot's.",
        )
