"""Sending a stream of tables to a file or the terminal, with a line of progress."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sepset.atomic import expanded
from sepset.cli.printing import show
from sepset.errors import DataError
from sepset.progress import reported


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
    done = 0
    with table_writer(output) as write, reported(lambda: f"{done:,} rows", None) as report:
        for table in tables:
            write(table)
            done += len(table)
            report(min(done / rows, 1) if rows else None)


def _show_csv(lines: Any) -> None:
    show(bytes(lines).decode().split("\n")[:-1])
