"""Predictions that each worker writes to a file of its own."""

from pathlib import Path

import dask

from sepset.cluster.answers import Request
from sepset.cluster.graphs import shared
from sepset.cluster.tables import DaskTable
from sepset.data.output import table_writer
from sepset.data.output_folder import part_name
from sepset.errors import FormatError


def write_predictions(
    cases: DaskTable, request: Request, level: float | None, folder: Path
) -> bool:
    """Into an empty folder that the workers can reach. Returns whether all are exact."""
    request.rehearsal().ask("predict", cases.header).to_arrow(level)
    exact = dask.compute(*cases.mapped(_write, shared(request), level, str(folder.absolute())))
    for number in range(len(exact)):
        if not (folder / part_name(number)).is_file():
            raise FormatError(f"the workers' files do not appear in {folder.parent} from here")
    return all(exact)


def _write(rows: object, number: int, request: Request, level: float | None, folder: str) -> bool:
    """The file appears whole or not at all, so a task that runs twice does no harm."""
    exact = True
    with table_writer(Path(folder) / part_name(number)) as write:
        for prediction in request.ask("predict_blocks", rows):
            exact &= prediction.exact
            write(prediction.to_arrow(level))
    return exact
