"""`sepset predict`: answers for a table of cases."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sepset as sp
from sepset.cli import options
from sepset.cli.doubt import chosen_level, inexact_note
from sepset.cli.findings import read_interventions
from sepset.cli.printing import notify
from sepset.cli.writing import check_output, write_tables


def predict(
    model_name: options.ModelName,
    cases: Annotated[Path, typer.Argument(metavar="CASES", help=options.TABLE_FILE)],
    targets: options.Targets = None,
    output: options.Output = None,
    level: options.Level = None,
    no_intervals: options.NoIntervals = False,
    columns: options.Columns = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(
            "--keep", metavar="COLUMN", help="A column to copy to the output, as extra columns are."
        ),
    ] = None,
    ignore: options.Ignore = None,
    do: options.Do = None,
    unknown: options.Unknown = "error",
    impossible: Annotated[
        Literal["error", "null"], typer.Option(help="What a case of probability zero gives.")
    ] = "error",
    device: Annotated[
        Literal["cpu", "cuda"], typer.Option(help="Where the rows are answered; cuda is a GPU.")
    ] = "cpu",
    new_groups: options.NewGroups = False,
    memory: options.Memory = None,
    threads: options.Threads = None,
) -> None:
    """Answer every row of a table of cases. An empty cell or ? is unobserved."""
    from sepset.data.files import expected_rows

    check_output(output, inputs=[model_name, cases])
    with options.opened_model(model_name, memory, threads, new_groups) as model:
        level = chosen_level(model, level, not no_intervals)
        predictions = model.predict_blocks(
            cases,
            list(dict.fromkeys(targets)) if targets else None,
            keep=keep or (),
            impossible=impossible,
            device=device,
            do=read_interventions(model, do),
            **options.reading(ignore, unknown, columns),
        )
        exact: set[bool] = set()
        write_tables(_tables(predictions, level, exact), output, expected_rows(cases))
    if False in exact:
        notify(f"these {inexact_note(model)}")


def _tables(
    predictions: Iterable[sp.Prediction], level: float | None, exact: set[bool]
) -> Iterator[Any]:
    """Whether each one is exact is added to `exact`."""
    for prediction in predictions:
        exact.add(prediction.exact)
        yield prediction.to_arrow(level)
