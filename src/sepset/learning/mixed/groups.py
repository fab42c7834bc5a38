"""The groups in the training rows, and what is the same throughout each."""

import numpy as np

from sepset.data.measured import group_codes, levels_of
from sepset.data.observed import Observed, present
from sepset.errors import DataError
from sepset.inference.mixed.inputs import Groups, any_entry
from sepset.model.mixed import MixedModel


def groups_in(model: MixedModel, rows: Observed) -> Groups:
    levels = {}
    for per in model.groupings:
        if not rows.seen(model.variables[per]).any():
            raise DataError(f"the training data needs the column {per!r}, to say each row's group")
        levels[per] = levels_of(per, rows.values[per])
    inputs = {}
    for name, node in model.inputs.items():
        if node.per:
            codes = group_codes(rows.values[node.per], levels[node.per])
            column = rows.column(node.variable)
            given = np.flatnonzero(~any_entry(~present(column)) & (codes >= 0))[::-1]
            inputs[name] = Observed.of(len(levels[node.per].states), {}).column(node.variable)
            inputs[name][codes[given]] = column[given]
    return Groups(levels, inputs, False)
