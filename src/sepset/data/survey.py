"""The variables of a table for which there is no model yet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from sepset.data.cases import open_source
from sepset.data.files import is_typed
from sepset.data.partitioned import Partitioned
from sepset.data.roles import NO_HEADER, modelled_columns
from sepset.data.source import Column, Piece, Source
from sepset.data.states import Survey, column_states, column_surveys, merged_surveys
from sepset.errors import DataError
from sepset.model.spelling import as_number
from sepset.model.variable import State, Variable, Variables

_REMEMBERED_PIECES = 32  # Each is about 2 MB of text.
_UNKNOWN = "\0"  # Stands in for names and states that are still to be found. No table holds it.


def table_variables(
    data: object,
    needed: Sequence[str],
    states: Mapping[str, Iterable[State]],
    left_out: Mapping[str, Sequence[str]],
    columns: Iterable[str] | None,
) -> tuple[list[Variable], object]:
    """One for each named column, in the table's order. The names `needed` must have a column.

    `left_out` holds the names of the columns that are no variables, by the option that lists them.
    With the variables comes the table to fit: `data`, or the same rows already read.
    """
    names = list(dict.fromkeys([*needed, *states]))
    known = Variables(Variable(name, states.get(name, [_UNKNOWN])) for name in names or [_UNKNOWN])
    source, _ = open_source(data.header if isinstance(data, Partitioned) else data, known, columns)
    positions = modelled_columns(source, known, names, left_out)
    unstated = {name: position for name, position in positions.items() if name not in states}
    if source.plain and unstated:
        source = _remembering(source)
    if isinstance(data, Partitioned) and unstated:
        job = partial(_surveyed, known, names, left_out, set(unstated))
        surveys = data.reduced(job, merged_surveys)
        found = {name: surveys.get(name, Survey(name, True)).states(True) for name in unstated}
    else:
        found = column_states(source, unstated, is_typed(data), declares_unordered(data))
    variables = [
        Variable(name, found[name]) if name in found else known[name] for name in positions
    ]
    if source.names_from_row and not names:
        _check_is_header(variables, source.label)
    if len(found) > 1 and all(name in own for name, own in found.items()):
        raise DataError(f"a row of {source.label} repeats the header; remove it")
    return variables, source if source.plain else data


def _surveyed(
    known: Variables,
    names: list[str],
    left_out: Mapping[str, Sequence[str]],
    unstated: set[str],
    partition: object,
) -> dict[str, Survey]:
    source, _ = open_source(partition, known, None)
    if source.rows == 0:  # Its categories may be a placeholder.
        return {}
    positions = modelled_columns(source, known, names, left_out)
    return column_surveys(source, {n: at for n, at in positions.items() if n in unstated}, True)


def declares_unordered(data: object) -> bool:
    """A Polars Categorical, unlike its Enum, lists whatever values the process has met so far."""
    return not type(data).__module__.startswith("polars")


def _remembering(source: Source) -> Source:
    """The same table, which keeps what it has read for a second pass if that is little."""
    held: dict[int, list[Column]] = {}
    frames: list[Piece] = []

    def first_pass(wanted: Sequence[int], rows: int) -> Iterator[Piece]:
        pieces: list[Piece] = []
        for count, piece in enumerate(source.read(wanted, rows), 1):
            pieces = [*pieces, piece] if count <= _REMEMBERED_PIECES else []
            yield piece
        if pieces:
            held.update({p: [piece.columns[i] for piece in pieces] for i, p in enumerate(wanted)})
            frames[:] = pieces

    def read(wanted: Sequence[int], rows: int) -> Iterator[Piece]:
        if not held:
            return first_pass(wanted, rows)
        if not held.keys() >= set(wanted):
            return source.read(wanted, rows)
        return (
            frame._replace(columns=[held[position][index] for position in wanted])
            for index, frame in enumerate(frames)
        )

    return source._replace(read=read)


def _check_is_header(variables: list[Variable], label: str) -> None:
    """With no names to look for, the only sign of a case is a name that could be a value."""
    for variable in variables:
        if variable.find(variable.name) is not None or as_number(variable.name) is not None:
            raise DataError(
                f"the first row of {label} may be a case, since {variable.name!r} could be a value "
                f"in its column; {NO_HEADER}; if it has one, name a column as the `target`"
            )
