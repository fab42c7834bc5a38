"""The variables of a table for which there is no model yet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import partial

from sepset.data.cases import open_source
from sepset.data.files import is_typed
from sepset.data.kinds import Kinds, KindSurvey, surveyed_variables
from sepset.data.names import UNKNOWN
from sepset.data.partitioned import Partitioned
from sepset.data.roles import NO_HEADER, modelled_columns
from sepset.data.source import Column, Piece, Source
from sepset.data.states import fill_surveys, merged_surveys
from sepset.errors import DataError
from sepset.model.quantity import Quantity, is_discrete
from sepset.model.spelling import as_number
from sepset.model.variable import Variable, Variables

_REMEMBERED_PIECES = 32  # Each is about 2 MB of text.
_DASK_PLACEHOLDER = "__UNKNOWN_CATEGORIES__"  # An empty partition may have this category.


def table_variables(
    data: object,
    needed: Sequence[str],
    kinds: Kinds,
    left_out: Mapping[str, Sequence[str]],
    columns: Iterable[str] | None,
    only: bool,
) -> tuple[list[Variable], object, list[str]]:
    """One for each named column, in the table's order. The names `needed` must have a column.

    `left_out` holds the names of the columns that are no variables, by the option that lists them.
    With the variables comes the table to fit: `data`, or the same rows already read.
    With `only`, no column is a variable unless it is needed, and the rest are listed last.
    """
    names = list(dict.fromkeys([*needed, *kinds.names]))
    stated = {name: Variable(name, states) for name, states in kinds.states.items()}
    stated |= {name: Quantity(name) for name in kinds.continuous}
    known = Variables(stated.get(n) or Variable(n, [UNKNOWN]) for n in names or [UNKNOWN])
    source, _ = open_source(data.header if isinstance(data, Partitioned) else data, known, columns)
    positions = modelled_columns(source, known, names, left_out)
    rest = [source.names[at] for name, at in positions.items() if only and name not in needed]
    positions = {name: at for name, at in positions.items() if not only or name in needed}
    if source.names_from_row and not names:
        _check_is_header([Quantity(name) for name in positions], source.label)
    ordered = declares_unordered(data)
    surveys = {name: kinds.survey(name, ordered) for name in positions if name not in stated}
    if isinstance(data, Partitioned) and surveys:
        job = partial(_surveyed, known, names, left_out, surveys)
        surveys = surveys | data.reduced(job, merged_surveys)
    elif surveys:
        source = _remembering(source) if source.plain else source
        fill_surveys(surveys, source, positions)
    found = surveyed_variables(surveys, is_typed(data))
    variables = [found.get(name) or stated[name] for name in positions]
    if source.names_from_row and not names:
        _check_is_header(variables, source.label)
    if len(found) > 1 and all(name in variable.states for name, variable in found.items()):
        raise DataError(f"a row of {source.label} repeats the header; remove it")
    # How numbers are read depends on the kind of file.
    return variables, source if source.plain and all(map(is_discrete, variables)) else data, rest


def _surveyed(
    known: Variables,
    names: list[str],
    left_out: Mapping[str, Sequence[str]],
    blank: dict[str, KindSurvey],
    partition: object,
) -> dict[str, KindSurvey]:
    source, _ = open_source(partition, known, None)
    positions = modelled_columns(source, known, names, left_out)
    surveys = {name: deepcopy(blank[name]) for name in positions if name in blank}
    fill_surveys(surveys, source, positions)
    return {name: own for name, own in surveys.items() if not own.declares(_DASK_PLACEHOLDER)}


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
