"""Coordinates for a parameter with a location and a scale, in which there is no funnel.

A parameter that the data says little about samples best as `location + scale × free`, and one that
the data pins down samples best as it is. Between the two, the data acts like one Gaussian reading
of the parameter. Standardising by the prior and that reading together suits every case, also when
the scale ranges over both.
"""

from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats

_HALVINGS = 14
_DRAWS = 400


class Reading(NamedTuple):
    """Shaped like the parameter. A precision of 0 leaves it not centred."""

    value: Any
    precision: Any

    def combined(self, location: Any, scale: Any) -> tuple[Any, Any]:
        """The location and the scale given this reading."""
        left = 1 / (1 + self.precision * scale**2)
        return self.value + left * (location - self.value), scale * left**0.5


def fitted_reading(values: Floats, location: Floats, scale: Floats) -> Reading:
    """The likeliest, given draws along the first axis. Its precision is found by bisection."""
    step = -(-len(values) // _DRAWS)
    centre, variance = values.mean(axis=0), scale[::step] ** 2
    values, location = values[::step] - centre, location[::step] - centre
    squares = np.maximum((values**2).mean(axis=0), 1e-300)
    least = np.log(0.01 / np.median(variance, axis=0))
    low, high = least, np.maximum(np.log(1e4 / squares), least)
    for _ in range(_HALVINGS):
        precision = np.exp(middle := (low + high) / 2)
        left = 1 / (1 + precision * variance)
        value = (values - left * location).mean(axis=0) / (1 - left).mean(axis=0)
        too_wide = ((value + left * (location - value)) ** 2 + left * variance).mean(
            axis=0
        ) > squares
        low, high = np.where(too_wide, middle, low), np.where(too_wide, high, middle)
    informed = low > least
    return Reading(np.where(informed, centre + value, 0.0), np.where(informed, precision, 0.0))
