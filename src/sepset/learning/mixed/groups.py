"""The groups in the training rows, and what is the same throughout each."""

import numpy as np

from sepset.arrays import Codes
from sepset.data.measured import group_codes, levels_of
from sepset.data.observed import Observed, present
from sepset.data.states import natural_order
from sepset.errors import DataError
from sepset.inference.mixed.inputs import Groups, any_entry, not_nested
from sepset.model.mixed import MixedModel
from sepset.model.nesting import nesting_key, nestings
from sepset.model.variable import Variable


def groups_in(model: MixedModel, rows: Observed) -> Groups:
    levels = {}
    for per in model.groupings:
        if not rows.seen(model.variables[per]).any():
            raise DataError(f"the training data needs the column {per!r}, to say each row's group")
        found = levels_of(per, rows.values[per]).states
        levels[per] = Variable(per, sorted(found, key=natural_order))
    inputs = {}
    for name, node in model.inputs.items():
        if node.per:
            codes = group_codes(rows.values[node.per], levels[node.per])
            column = rows.column(node.variable)
            given = np.flatnonzero(~any_entry(~present(column)) & (codes >= 0))[::-1]
            inputs[name] = Observed.of(len(levels[node.per].states), {}).column(node.variable)
            inputs[name][codes[given]] = column[given]
    for inner, outer in nestings(model):
        inputs[nesting_key(inner, outer)] = _around(rows, levels[inner], levels[outer])
    return Groups(levels, inputs, False)


def _around(rows: Observed, inner: Variable, outer: Variable) -> Codes:
    """The outer group of each inner one, by the first row that has both."""
    own, around = (group_codes(rows.values[per.name], per) for per in (inner, outer))
    both = np.flatnonzero((own >= 0) & (around >= 0))[::-1]
    codes = np.full(len(inner.states), -1, np.int32)
    codes[own[both]] = around[both]
    if (codes < 0).any():
        raise not_nested(inner, int(codes.argmin()), outer.name)
    return codes
