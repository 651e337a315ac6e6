"""Repeated looks at a growing test set.

Each kind of look only changes the normal deviate that a test must pass. So it wraps any interval, and
margins, adjustments and verdicts follow. The p-value is the *repeated* one: the least overall error rate at
which this look would reject (Jennison and Turnbull 2000).
"""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import special

from compare_auc.arrays import Array
from compare_auc.inference.intervals import SMALLEST_P, Interval, Test
from compare_auc.settings import Settings

_REACH = 6  # standard deviations, beyond which a path of the sum is too rare to count
_SOLVED = (0.6, 6.0)  # bounds are solved for error rates whose z, of half the rate, lies in this range
_NODES = 10


class Boundary(Protocol):
    """Converts between a one-sided error rate over all the looks and the nominal one at this look."""

    def nominal(self, tail: Any) -> Any: ...

    def overall(self, p: Array) -> Array: ...


@dataclass(frozen=True)
class RepeatedInterval:
    single: Interval
    boundary: Boundary

    def limits(self, tail: Any) -> Array:
        return self.single.limits(self.boundary.nominal(tail))

    def test(self, null: Any) -> Test:
        greater, less = self.single.test(null)
        p = np.clip(self.boundary.overall(np.minimum(greater, less)), SMALLEST_P, 0.5)
        return Test(np.where(greater < less, p, 1 - p), np.where(greater < less, 1 - p, p))


@functools.lru_cache(maxsize=64)
def _legendre(count: int) -> tuple[Array, Array]:
    return special.roots_legendre(count)


class _Paths(NamedTuple):
    """The density of a running sum of normal steps, over the paths that have not yet crossed."""

    sums: Array  # error rates x quadrature points
    masses: Array


def _recursion(z: Array, look: int, n_looks: int) -> tuple[Array, list[_Paths]]:
    """Each look's bound on the sum, and the paths that reach that look, for the error rates 2 Phi(-z).

    This is the recursive integration of Armitage, McPherson and Rowe (1969). By the share t of the looks, Lan
    and DeMets' (1983) O'Brien-Fleming function has spent 2 Phi(-z / sqrt(t)).
    """
    paths, bounds = [_Paths(np.zeros((len(z), 1)), np.ones((len(z), 1)))], []
    spent = 2 * special.ndtr(-z[:, None] / np.sqrt(np.arange(1, look + 1) / n_looks))
    for k in range(1, look + 1):
        before, earlier = paths[-1], spent[:, k - 2] if k > 1 else 0
        bound = -special.ndtri(np.maximum(spent[:, k - 1], SMALLEST_P)) * np.sqrt(k)
        matters = earlier > 1e-9 * spent[:, k - 1]  # otherwise this look is as if it were the first
        for _ in range(5):  # Newton's method on the log of the chance of crossing now
            gaps = before.sums - bound[:, None]
            crossing = (before.masses * special.ndtr(gaps)).sum(axis=1)
            density = (before.masses * np.exp(-gaps * gaps / 2)).sum(axis=1) / np.sqrt(2 * np.pi)
            with np.errstate(divide="ignore", invalid="ignore"):
                bound = bound + np.where(
                    matters, np.log(crossing / (spent[:, k - 1] - earlier)) * crossing / density, 0
                )
        bounds.append(bound)
        if k < look:
            # The paths that can matter lie on the way to a later bound, or within reach of 0.
            top = np.minimum(bound, z * k / np.sqrt(n_looks) + 2 * _REACH * np.sqrt(k))[:, None]
            bottom = np.maximum(-_REACH * np.sqrt(k), np.minimum(top, 0) - _REACH * np.sqrt(look - k))
            points, weights = _legendre(8 * int((top - bottom).max() / 4 + 2))
            sums = bottom + (top - bottom) * (points + 1) / 2
            steps = np.exp(-((sums[:, :, None] - before.sums[:, None, :]) ** 2) / 2) / np.sqrt(2 * np.pi)
            paths.append(
                _Paths(sums, (steps @ before.masses[:, :, None])[:, :, 0] * weights * (top - bottom) / 2)
            )
    return np.array(bounds), paths


@dataclass(frozen=True)
class OBrienFleming:
    """One of several equally spaced looks, as a table from the overall deviate to the nominal one."""

    deviates: Array
    bounds: Array

    @staticmethod
    @functools.lru_cache(maxsize=256)
    def of(look: int, n_looks: int) -> OBrienFleming:
        """A bound differs little from that of the error spent so far, so only a few rates are solved."""

        def first(z: Array) -> Array:
            return -special.ndtri_exp(np.log(2) + special.log_ndtr(-z * np.sqrt(n_looks / look)))

        def excess(z: Array) -> Array:
            solved = _recursion(z, look, n_looks)[0][-1] / np.sqrt(look)
            return np.where(first(z) < -special.ndtri(SMALLEST_P), solved - first(z), 0)

        z = np.linspace(_SOLVED[0], 38, 3741)
        bounds = first(z) + Chebyshev.interpolate(excess, _NODES - 1, _SOLVED)(np.minimum(z, _SOLVED[1]))
        return OBrienFleming(-special.ndtri_exp(np.log(2) + special.log_ndtr(-z)), bounds)

    def nominal(self, tail: Any) -> Any:
        return np.maximum(
            special.ndtr(-np.interp(-special.ndtri(tail), self.deviates, self.bounds)), SMALLEST_P
        )

    def overall(self, p: Array) -> Array:
        return special.ndtr(-np.interp(-special.ndtri(p), self.bounds, self.deviates))


@functools.lru_cache(maxsize=256)
def _power_table(tail: float, n_looks: int) -> tuple[Array, Array]:
    """The probits of the chances of crossing at the last look and at any look, over a range of effects."""
    bounds, paths = _recursion(-special.ndtri(np.array([tail / 2])), n_looks, n_looks)
    last = np.linspace(-4, 4, 81)
    drift = ((bounds[-1, 0] / np.sqrt(n_looks) + last) / np.sqrt(n_looks))[:, None]  # of each step
    chance = sum(
        (
            own.masses * np.exp(drift * own.sums - k * drift**2 / 2) * special.ndtr(own.sums + drift - bound)
        ).sum(axis=1)
        for k, (own, bound) in enumerate(zip(paths, bounds[:, 0], strict=True))
    )
    return last, special.ndtri(np.minimum(chance, 1 - 1e-12))


def power_at_any_look(power_at_last: Array, tail: Array, n_looks: int) -> Array:
    """The chance of crossing at some look, from the chance of being past the last look's bound."""
    probit = special.ndtri(power_at_last)
    for own in np.unique(tail).tolist():
        last, any_look = _power_table(own, n_looks)
        probit = np.where(
            tail == own, probit + np.interp(probit, last, np.maximum(any_look - last, 0)), probit
        )
    return special.ndtr(probit)


@dataclass(frozen=True)
class ConfidenceSequence:
    """The asymptotic confidence sequence of Waudby-Smith and others (2024), valid at any time.

    With u the rows over those planned, and r the root of alpha^2 = (1 + r) exp(-r), the deviate's square is
    (1 + 1 / (u r)) log((1 + u r) / alpha^2). That choice of r makes it tightest at u = 1.
    """

    progress: Array  # u, for each result row

    def _square(self, r: Any) -> Array:
        return (1 + 1 / (self.progress * r)) * (np.log1p(self.progress * r) + r - np.log1p(r))

    def nominal(self, tail: Any) -> Any:
        r = -special.lambertw(-((2 * tail) ** 2) / np.e, -1).real - 1
        return np.maximum(special.ndtr(-np.sqrt(self._square(r))), SMALLEST_P)

    def overall(self, p: Array) -> Array:
        square = special.ndtri(p) ** 2
        low, high = (
            np.zeros(len(p)),
            2 * square + 10,
        )  # the deviate's square rises with r, and is above r - log(1 + r)
        for _ in range(50):
            middle = (low + high) / 2
            is_past = self._square(middle) > square
            low, high = np.where(is_past, low, middle), np.where(is_past, middle, high)
        return np.exp((np.log1p(high) - high) / 2) / 2


def boundary_of(settings: Settings, rows: Array) -> Boundary | None:
    """The boundary that the settings ask for, for result rows that rest on so many rows of data."""
    if settings.planned_n is not None:
        return ConfidenceSequence(np.maximum(rows, 1) / settings.planned_n)
    if settings.look is None or settings.n_looks is None or settings.n_looks == 1:
        return None
    return OBrienFleming.of(settings.look, settings.n_looks)


def at_this_look(
    interval: Interval, settings: Settings, rows: Array, tail: float
) -> tuple[Interval, Any, dict[str, Any]]:
    """The interval that allows for any looks, the nominal error rate for `tail`, and the columns."""
    boundary, given = boundary_of(settings, rows), ("look", "n_looks", "planned_n")
    columns = {name: value for name in given if (value := getattr(settings, name)) is not None}
    if boundary is not None:
        interval, tail = RepeatedInterval(interval, boundary), boundary.nominal(tail)
    return interval, tail, columns and columns | {"critical_value": -special.ndtri(tail)}
