"""Which arguments and which sites have a value for each row."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import numpy as np

from sepset.errors import DataError, ModelError
from sepset.interop.numpyro.arguments import Call
from sepset.interop.numpyro.running import Site, Trace, blaming, outline

ROW_BY_ROW = (
    "A row must depend on no other row, nor on how many there are: do any centring, scaling or "
    "lagging beforehand, and pass all data as arguments, with the rows along the first axis. If "
    "an argument has as many entries as there are rows by chance, put it under `constants`"
)


class Survey(NamedTuple):
    call: Call
    trace: Trace
    size: int
    """The number of rows."""
    columns: tuple[str, ...]
    """The arguments with a value for each row."""
    opaque: tuple[str, ...]
    """Those of them that the function hands to NumPy or Python, so that they cannot be traced."""
    observed: Mapping[str, str]
    """Each observed site's argument."""

    def on_rows(self, places: Any) -> Call:
        data = self.call.data
        sizes = {n: len(places) for n, v in data.items() if type(v) is int and v == self.size}
        return self.call.with_data(sizes | {name: data[name][places] for name in self.columns})


def surveyed(call: Call) -> Survey:
    with blaming("the model failed on its data"):
        trace = outline(call)
    sites = [site for site in trace.sites.values() if site.observed is not None]
    if not sites:
        raise DataError("the model observes nothing; put the arguments that obs= takes in the data")
    observed = {site.name: _argument_of(site, call) for site in sites}
    first, *others = observed.values()
    count = len(call.data[first])
    for place, name in enumerate(others):
        if name in (first, *others[:place]):
            raise ModelError(f"two sites observe {name!r}; a column can have one distribution")
        if len(call.data[name]) != count:
            raise ModelError(f"{first!r} and {name!r} differ in length, but must be of one table")
    if count < 2:
        raise DataError("it takes at least two rows to tell what belongs to a row")
    columns = tuple(name for name, values in call.arrays.items() if len(values) == count)
    suspects = () if _can_trace(call, columns) else columns
    opaque = tuple(name for name in suspects if not _can_trace(call, (name,)))
    return Survey(call, trace, count, columns, opaque, observed)


def row_axes(survey: Survey, single: Call, grouped: Mapping[str, int]) -> dict[str, int]:
    """For each site that has one. `grouped` are the axes that shrink with the number of groups."""
    with blaming(f"the model failed on one row. {ROW_BY_ROW}"):
        alone = outline(single).sites
    if list(alone) != list(sites := survey.trace.sites):
        raise ModelError("the model's sites depend on its rows; use one plate in place of a loop")
    # A plate's size may be written into the function.
    plates = {
        plate
        for site in map(sites.__getitem__, survey.observed)
        for plate, axis in site.plates.items()
        if site.shape[axis] == survey.size and axis == site.shape.index(survey.size)
    }
    axes = {}
    for name, site in sites.items():
        found = {*changed_axes(site, alone[name]), *(site.plates.get(plate) for plate in plates)}
        for axis in (found := found - {None, grouped.get(name)}):
            assert axis is not None
            if len(found) > 1 or site.batch_shape[axis : axis + 1] != (survey.size,):
                raise ModelError(f"the site {name!r} ties the rows together. {ROW_BY_ROW}")
            axes[name] = axis
    for name in survey.observed.keys() - axes.keys():
        raise ModelError(f"the site {name!r} does not observe one value a row. {ROW_BY_ROW}")
    return axes


def changed_axes(site: Site, smaller: Site) -> list[int]:
    """They are aligned from the right, since a squeeze may drop the first ones."""
    padded = (1,) * len(site.shape) + smaller.shape
    return [a for a, size in enumerate(site.shape) if size != padded[a - len(site.shape)]]


def _argument_of(site: Site, call: Call) -> str:
    if any(isinstance(part, jax.core.Tracer) for part in (site.observed, site.mask)):
        raise ModelError(f"what the site {site.name!r} observes must depend on the data alone")
    observed = np.asarray(site.observed)
    if observed.size < np.prod(site.shape):
        raise ModelError(
            f"the site {site.name!r} broadcasts observations of shape {observed.shape} to "
            f"{site.shape}, so it counts each many times; give its distribution their shape"
        )
    seen = np.broadcast_to(True if site.mask is None else site.mask, site.shape)
    stem = site.name.rpartition("/")[2].removesuffix("_observed")
    for name, values in sorted(call.arrays.items(), key=lambda item: item[0] != stem):
        for turned in _layouts(values, site.shape):
            held = observed.reshape(site.shape)[seen]
            if np.allclose(turned[seen], held, 1e-7, 0, equal_nan=True):  # It may cast to float32.
                _check_gaps(name, turned[~seen])
                return name
    raise ModelError(
        f"the site {site.name!r} must observe one of the data's arrays just as it is passed, "
        "since tables are named by the arguments; make any transformed column beforehand"
    )


def _layouts(values: Any, shape: tuple[int, ...]) -> list[Any]:
    """With the rows along each axis that could hold them."""
    if values.size != np.prod(shape):
        return []
    return [placed(values, shape, a) for a, size in enumerate(shape) if size == len(values)]


def placed(values: Any, shape: tuple[int, ...], axis: int) -> Any:
    """Values whose first axis is the rows' or the groups', laid out as a site has them."""
    rest = shape[:axis] + shape[axis + 1 :]
    order = [*range(1, axis + 1), 0, *range(axis + 1, len(shape))]
    return values.reshape(len(values), *rest).transpose(order)


def _check_gaps(name: str, masked: Any) -> None:
    if not np.isnan(masked).all():
        raise DataError(
            f"{name!r} has numbers in its masked cells; write NaN there, and in later tables, "
            "where nothing else marks a gap"
        )


def _can_trace(call: Call, names: tuple[str, ...]) -> bool:
    try:
        outline(call, names)
    except Exception:  # It has run on these same values, so only tracing can be at fault.
        return False
    return True
