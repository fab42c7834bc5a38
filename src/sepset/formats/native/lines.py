"""A linear-Gaussian node, to the document and back."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sepset.arrays import MAX_AXES
from sepset.formats.native.entries import Entry
from sepset.formats.native.nodes import Head, Kind
from sepset.model.gaussian import Conjugate, LinearGaussian, Lines
from sepset.model.normal_gamma import NormalInverseGamma
from sepset.model.probabilities import shape_of
from sepset.model.quantity import is_discrete
from sepset.model.variable import Variable


def _write(node: LinearGaussian, parents: Sequence[Variable]) -> dict[str, Any]:
    lines = node.conditional(parents)
    if lines.prior is None:
        return {"numbers": "fixed", "coefficients": lines.coefficients, "sd": lines.sd}
    if lines.unscaled:
        return {"numbers": "unscaled"}
    return {"numbers": "conjugate", "prior": lines.prior._asdict()}


def _read(entry: Entry, head: Head) -> LinearGaussian:
    discrete = list(filter(is_discrete, head.parents))
    if len(discrete) > MAX_AXES - 2:
        raise entry["parents"].fault(f"must have at most {MAX_AXES - 2} that are discrete")
    name, parents = head.variable.name, head.parent_names
    rest: dict[str, Any] = {"latent": head.latent, "about": head.about}
    read = entry.chosen({"fixed": _fixed, "conjugate": _conjugate, "unscaled": None}, "numbers")
    if read is None:
        return LinearGaussian(name, parents=parents, prior=NormalInverseGamma(), **rest)
    continuous = tuple(parent.name for parent in head.parents if not is_discrete(parent))
    blank = Lines(tuple(parent.name for parent in discrete), continuous, np.empty(0), np.empty(0))
    lines = read(entry, blank, (*shape_of(discrete), 1 + len(continuous)))
    return LinearGaussian.of_lines(name, parents, lines, **rest)


def _fixed(entry: Entry, blank: Lines, shape: tuple[int, ...]) -> Lines:
    coefficients, sd = entry["coefficients"].reals(shape), entry["sd"].amounts(shape[:-1])
    return blank._replace(coefficients=coefficients, sd=sd)


def _conjugate(entry: Entry, blank: Lines, shape: tuple[int, ...]) -> Lines:
    prior = entry["prior"]
    mean, root = prior["mean"].reals(shape), prior["root"].reals((*shape, shape[-1]))
    amounts = (prior[part].amounts(shape[:-1]) for part in ("shape", "rate"))
    return blank.with_prior(Conjugate(mean, root, *amounts))


def _entries(head: Head) -> int:
    """A prior with no scale yet takes no room in the file, and a matrix a row in memory."""
    discrete = list(filter(is_discrete, head.parents))
    return math.prod(shape_of(discrete[:MAX_AXES])) * (1 + len(head.parents) - len(discrete)) ** 2


LINES = Kind(LinearGaussian, _write, _read, _entries)
