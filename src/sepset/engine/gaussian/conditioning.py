"""Conditioning a linear-Gaussian network, in square-root information form.

Each variable gives an equation, (value - mean given its parents) / sd = standard noise. With
children first, the gaps' own equations are already a triangle R. Rotations fold the observed
variables' equations into it. No variance is ever subtracted from another, so narrow noise and wide
priors can sit side by side. A run of like rows shares the rotations, and is the innermost axis.
"""

import math
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.jit import helper, hot, inlined, kernel

RUN = 256
"""The most rows in a run."""

_LOG_ROOT_TAU = math.log(2 * math.pi) / 2


class Equations(NamedTuple):
    """Variable v's parents are `parents[parent_start[v] : parent_start[v + 1]]`, and so on."""

    parent_start: Ints
    parents: Ints
    switch_start: Ints
    switches: Ints
    """The discrete parents, whose states times their `strides` add up to the line that holds."""
    strides: Ints
    line_start: Ints
    coefficient_start: Ints
    coefficients: Floats
    """(draws, all the lines' terms)"""
    sd: Floats
    """(draws, all the lines)"""


class Given(NamedTuple):
    values: Floats
    """(continuous variables, rows) With NaN for gaps."""
    codes: Codes
    """(discrete variables, rows)"""
    first_draw: Ints
    """(rows,)"""
    run_start: Ints
    """(runs + 1,) The rows of a run have the same gaps, codes and draws."""
    scope: Ints
    """The discrete variables that take each row of `outcomes` in turn, whatever their codes."""
    outcomes: Codes
    noise: Floats
    """(members, rows) Standard normals that turn the means into samples; or empty."""


class Found(NamedTuple):
    logs: Floats
    """(rows, draws, outcomes) The log density of the observed members."""
    wanted: Ints
    means: Floats
    """(wanted, rows, draws, outcomes)"""
    pairs: Ints
    """(pairs, 2)"""
    covariances: Floats
    """(pairs, runs, draws, outcomes) It starts as zeros."""


class _Work(NamedTuple):
    place: Ints
    """(continuous variables,) A gap's row of the triangle, or -1."""
    states: Codes
    triangle: Floats
    """(gaps + 1, gaps) The last row holds the equation that is being folded in."""
    sides: Floats
    """(gaps + 1, run) The right-hand sides."""
    own: Floats
    """(gaps,) The diagonal before any rotation."""
    squares: Floats
    inverse: Floats


@kernel
def condition(equations: Equations, members: Ints, given: Given, found: Found) -> None:
    """`members` lists variables, parents first. Any other parent is known, or 0 if it is a gap."""
    work = _work_for(members, given, len(found.pairs) > 0)
    for run in range(len(given.run_start) - 1):
        first, count = given.run_start[run], given.run_start[run + 1] - given.run_start[run]
        gaps = _place_gaps(members, given, first, work)
        for outcome in range(len(given.outcomes)):
            for i, variable in enumerate(given.scope):
                work.states[variable] = given.outcomes[outcome, i]
            for draw in range(found.logs.shape[1]):
                own_draw = given.first_draw[first] + draw
                constant = _fold(equations, members, given, own_draw, first, count, gaps, work)
                for row in range(count):
                    found.logs[first + row, draw, outcome] = constant - work.squares[row] / 2
                if len(found.wanted):
                    _solve(members, given, first, count, gaps, work)
                    _write(given, run, gaps, work, found, draw, outcome)


@kernel
def standard_normals(random: np.random.Generator, rows: int, columns: int) -> Floats:
    """Compiled, the same generator takes a third of the time."""
    return random.standard_normal((rows, columns))


@helper
def _work_for(members: Ints, given: Given, inverse: bool) -> _Work:
    most = longest = 0
    for run in range(len(given.run_start) - 1):
        gaps = 0
        for variable in members:
            gaps += math.isnan(given.values[variable, given.run_start[run]])
        most = max(most, gaps)
        longest = max(longest, given.run_start[run + 1] - given.run_start[run])
    return _Work(
        np.full(len(given.values), -1),
        np.zeros(len(given.codes), np.int32),
        np.empty((most + 1, most)),
        np.empty((most + 1, longest)),
        np.empty(most),
        np.empty(longest),
        np.empty((most * inverse, most)),
    )


@hot
def _place_gaps(members: Ints, given: Given, row: int, work: _Work) -> int:
    gaps = 0
    for variable in members[::-1]:
        hidden = math.isnan(given.values[variable, row])
        work.place[variable] = gaps if hidden else -1
        gaps += hidden
    for variable in range(len(work.states)):
        work.states[variable] = max(given.codes[variable, row], 0)
    return gaps


@hot
def _fold(
    equations: Equations,
    members: Ints,
    given: Given,
    draw: int,
    first: int,
    count: int,
    gaps: int,
    work: _Work,
) -> float:
    """Make the triangle. Returns the part of the log density that the run's rows share."""
    constant = 0.0
    for row in range(count):
        work.squares[row] = 0.0
    for variable in members:  # An equation involves ancestors only, whose rows are in place.
        scale = _write_equation(equations, variable, given, draw, first, count, gaps, work)
        if work.place[variable] >= 0:
            work.own[work.place[variable]] = scale
            continue
        constant += math.log(scale) - _LOG_ROOT_TAU
        for pivot in range(gaps):
            if work.triangle[gaps, pivot] != 0:
                _rotate(work, pivot, gaps, count)
        for row in range(count):
            work.squares[row] += work.sides[gaps, row] ** 2
    for pivot in range(gaps):
        if work.triangle[pivot, pivot] != work.own[pivot]:
            constant -= math.log(work.triangle[pivot, pivot] / work.own[pivot])
    return constant


@inlined
def _write_equation(
    equations: Equations,
    variable: int,
    given: Given,
    draw: int,
    first: int,
    count: int,
    gaps: int,
    work: _Work,
) -> float:
    """Into a gap's own row, or else the spare one. Returns 1 / sd."""
    line, place = 0, work.place[variable]
    for i in range(equations.switch_start[variable], equations.switch_start[variable + 1]):
        line += equations.strides[i] * work.states[equations.switches[i]]
    start, end = equations.parent_start[variable], equations.parent_start[variable + 1]
    at = equations.coefficient_start[variable] + line * (1 + end - start)
    scale = 1 / equations.sd[draw, equations.line_start[variable] + line]
    left, side = (
        work.triangle[gaps if place < 0 else place],
        work.sides[gaps if place < 0 else place],
    )
    left[max(place, 0) : gaps] = 0.0
    side[:count] = equations.coefficients[draw, at]
    for i, parent in enumerate(equations.parents[start:end]):
        weight = equations.coefficients[draw, at + 1 + i]
        if work.place[parent] >= 0:
            left[work.place[parent]] = -weight * scale
        elif not math.isnan(given.values[parent, first]):
            _add(side[:count], weight, given.values[parent, first:])
    if place < 0:
        _add(side[:count], -1.0, given.values[variable, first:])
    else:
        left[place] = scale
    for row in range(count):
        side[row] *= scale
    return float(scale)


@inlined
def _rotate(work: _Work, pivot: int, spare: int, count: int) -> None:
    a, b = work.triangle[pivot, pivot], work.triangle[spare, pivot]
    length = math.hypot(a, b)
    cosine, sine = a / length, b / length
    _turn(work.triangle[pivot, pivot:spare], work.triangle[spare, pivot:spare], cosine, sine)
    _turn(work.sides[pivot, :count], work.sides[spare, :count], cosine, sine)


@inlined
def _turn(a: Floats, b: Floats, cosine: float, sine: float) -> None:
    for i in range(len(a)):
        a[i], b[i] = cosine * a[i] + sine * b[i], cosine * b[i] - sine * a[i]


@inlined
def _add(total: Floats, weight: float, values: Floats) -> None:
    for i in range(len(total)):
        total[i] += weight * values[i]


@hot
def _solve(members: Ints, given: Given, first: int, count: int, gaps: int, work: _Work) -> None:
    """Back-substitute: `sides` become the gaps' means, and `inverse` a root of their covariance."""
    for i in range(len(given.noise)):
        if work.place[members[i]] >= 0:
            _add(work.sides[work.place[members[i]], :count], 1.0, given.noise[i, first:])
    inverting = len(work.inverse) > 0
    for i in range(gaps - 1, -1, -1):
        side, scale = work.sides[i, :count], 1 / work.triangle[i, i]
        for row in range(count):
            side[row] *= scale
        if inverting:
            work.inverse[i, :gaps] = 0.0
            work.inverse[i, i] = scale
        for j in range(i + 1, gaps):
            if work.triangle[i, j] != 0:
                weight = -work.triangle[i, j] * scale
                _add(side, weight, work.sides[j])
                if inverting:
                    _add(work.inverse[i, j:gaps], weight, work.inverse[j, j:])


@hot
def _write(
    given: Given, run: int, gaps: int, work: _Work, found: Found, draw: int, outcome: int
) -> None:
    first, end = given.run_start[run], given.run_start[run + 1]
    for i, variable in enumerate(found.wanted):
        place = work.place[variable]
        means = given.values[variable, first:] if place < 0 else work.sides[place]
        for row in range(end - first):
            found.means[i, first + row, draw, outcome] = means[row]
    for i in range(len(found.pairs)):
        a, b = work.place[found.pairs[i, 0]], work.place[found.pairs[i, 1]]
        if min(a, b) >= 0:
            covariance = 0.0
            for j in range(max(a, b), gaps):
                covariance += work.inverse[a, j] * work.inverse[b, j]
            found.covariances[i, run, draw, outcome] = covariance
