"""The single columns of a model's variables, which are what a plot can show."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from sepset.data.observed import Observed
from sepset.errors import DataError, UnknownName, suggest
from sepset.model.quantity import Quantity
from sepset.model.variable import Variable, Variables


class Column(NamedTuple):
    variable: Variable
    entry: int
    """Its place in an array variable, counted flat."""

    def within(self, rows: Observed) -> NDArray[Any]:
        flat = rows.column(self.variable).reshape(len(rows), len(column_names(self.variable)))
        return flat[:, self.entry]


def column_names(variable: Variable) -> tuple[str, ...]:
    return variable.columns if isinstance(variable, Quantity) else (variable.name,)


def column(variables: Variables, name: str) -> Column:
    columns = {
        title: Column(variable, entry)
        for variable in variables.in_order
        for entry, title in enumerate(column_names(variable))
    }
    if isinstance(name, str) and name in columns:
        return columns[name]
    if isinstance(name, str) and name in variables:
        example = column_names(variables[name])[0]
        raise DataError(f"{name!r} is an array; name one of its columns, such as {example!r}")
    raise UnknownName(f"the model has no variable {name!r}; {suggest(name, columns)}")


def read(variables: Variables, data: Any) -> Observed:
    from sepset.learning.mixed.reading import rows_of
    from sepset.learning.training import Reading

    return rows_of(variables, data, Reading())
