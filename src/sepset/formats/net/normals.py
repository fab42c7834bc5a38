"""A continuous node's `normal ( 2 + 1.5 * C, VARIANCE )`, for each row of its discrete parents."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sepset.formats.braces.families import Declared
from sepset.formats.braces.fields import Fields
from sepset.formats.draft import check_implied
from sepset.formats.faults import excerpt
from sepset.model.gaussian import Lines

_NUMBER = r"(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?+"
_NAME = r"[^\W\d][\w.]*+"
_TERM = re.compile(
    rf"([-+\s]*+)(?:({_NUMBER})(?:\s*+\*\s*+({_NAME}))?|({_NAME})(?:\s*+\*\s*+([-+]?{_NUMBER}))?)"
    r"\s*+(?=[-+]|\Z)"
)
_NORMAL = re.compile(rf"(?i:normal)\s*+\(([^(),]*+),\s*+([-+]?{_NUMBER})\s*+\)|[^\s(),]")


def read_lines(fields: Fields, parents: Sequence[Declared]) -> Lines:
    discrete = [parent for parent in parents if parent.states]
    continuous = tuple(parent.name for parent in parents if not parent.states)
    rows, normals = [len(parent.states) for parent in discrete], list(_normals(fields))
    if len(normals) != math.prod(rows):
        message = f"{fields.owner!r} has {len(normals)} normal distributions but needs "
        raise fields.fault("data", message + str(math.prod(rows)))
    fields.check_nesting("data", rows)
    check_implied(len(normals) * len(continuous), fields.owner)
    columns = _columns(fields, continuous)
    coefficients = np.zeros((len(normals), 1 + len(continuous)))
    for row, normal in zip(coefficients, normals, strict=True):
        for column, weight in _terms(fields, normal, columns):
            row[column] += weight
    sd = np.sqrt([_variance(fields, normal) for normal in normals])
    names = tuple(parent.name for parent in discrete)
    return Lines(names, continuous, coefficients.reshape(*rows, -1), sd.reshape(rows))


def rendered_normals(lines: Lines) -> Iterator[str]:
    rows = lines.coefficients.reshape(lines.sd.size, -1).tolist()
    for (intercept, *weights), sd in zip(rows, lines.sd.ravel().tolist(), strict=True):
        terms = "".join(
            f" {'-' if weight < 0 else '+'} {abs(weight)!r} * {parent}"
            for weight, parent in zip(weights, lines.continuous, strict=True)
        )
        yield f"normal ( {intercept!r}{terms}, {_square(sd)!r} )"


def _normals(fields: Fields) -> Iterator[re.Match[str]]:
    for found in _NORMAL.finditer(data := fields.raw("data")):
        if found[1] is None:
            message = f"expected normal ( MEAN, VARIANCE ) for {fields.owner!r}, not "
            raise fields.fault("data", message + excerpt(data[found.start() :]), found.start())
        yield found


def _columns(fields: Fields, continuous: Sequence[str]) -> dict[str | None, int]:
    """Each parent's place among the coefficients, after the intercept's."""
    for name in continuous:
        if not re.fullmatch(_NAME, name):
            message = f"the parent {name!r} of {fields.owner!r} could be misread in a mean; "
            raise fields.block.fault(message + "give it a plain name that starts with a letter")
    return {name: column for column, name in enumerate((None, *continuous))}


def _terms(
    fields: Fields, normal: re.Match[str], columns: Mapping[str | None, int]
) -> Iterator[tuple[int, float]]:
    mean, at, owner = normal[1], 0, f"the mean of {fields.owner!r}"
    while at == 0 or at < len(mean):
        if not (term := _TERM.match(mean, at)):
            message = f"{owner} must be a sum such as 2 - 1.5 * PARENT, not {excerpt(mean)}"
            raise fields.fault("data", message, normal.start())
        if (name := term[3] or term[4]) not in columns:
            message = f"{owner} uses {name!r}, which is none of its continuous parents"
            raise fields.fault("data", message, normal.start())
        yield columns[name], (-1) ** term[1].count("-") * float(term[2] or term[5] or 1)
        at = term.end()


def _variance(fields: Fields, normal: re.Match[str]) -> float:
    if (variance := float(normal[2])) <= 0:
        message = f"the variance of {fields.owner!r} is {variance:g}, but must be above 0"
        hint = "; give an exact relation a small one" * (variance == 0)
        raise fields.fault("data", message + hint, normal.start())
    return variance


def _square(sd: float) -> float:
    """A variance whose root is `sd` to the bit, and a round one if there is one."""
    rounded = float(f"{sd * sd:.15g}")
    return rounded if math.sqrt(rounded) == sd else sd * sd
