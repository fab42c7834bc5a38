"""Sending a stream of tables to a file or the terminal, with a progress bar."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import Any

from sepset.atomic import expanded
from sepset.cli.printing import show
from sepset.errors import DataError

_PATIENCE_SECONDS = 0.5


def check_output(output: Path | None, inputs: Iterable[str | Path | None]) -> None:
    if output is None:
        return
    target = Path(os.path.realpath(expanded(output)))
    for source in filter(Path.exists, map(expanded, filter(None, inputs))):
        if target.exists() and (source.samefile(target) or target in source.resolve().parents):
            raise DataError(f"the output would overwrite the input {source}; choose another name")
        if source.resolve() in target.parents:
            raise DataError(f"the output would be among the cases in {source}; put it elsewhere")


def write_tables(tables: Iterable[Any], output: Path | None, rows: int | None = None) -> None:
    from sepset.data.output import csv_writer, table_writer

    if output is None and sys.stdout.isatty():
        write = csv_writer(_show_csv)
        for table in tables:
            write(table)
        return
    with table_writer(output) as write, _progress(rows) as advance:
        for table in tables:
            write(table)
            advance(len(table))


def _show_csv(lines: Any) -> None:
    show(bytes(lines).decode().split("\n")[:-1])


@contextmanager
def _progress(total: int | None) -> Iterator[Callable[[int], None]]:
    """Count rows on a terminal, once the work has turned out to be long."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    console = Console(stderr=True)
    progress = Progress(
        BarColumn(),
        "{task.completed:,.0f} rows",
        TimeRemainingColumn() if total else TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_interactive,
    )
    task = progress.add_task("", total=total)
    delay = Timer(_PATIENCE_SECONDS, progress.start)
    delay.start()
    try:
        yield lambda rows: progress.advance(task, rows)
    finally:
        delay.cancel()
        delay.join()
        progress.stop()
