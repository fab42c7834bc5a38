"""What the commands that train and apply an estimator share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import typer

import sepset as sp
from sepset.cli.writing import check_output
from sepset.errors import FormatError
from sepset.formats import NATIVE, is_native

Estimator = TypeVar("Estimator")

Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", readable=False, help="A .sepset file.")
]


def check_model_output(output: Path, inputs: Sequence[Path]) -> None:
    if not is_native(output):
        raise typer.BadParameter(f"its name must end in {NATIVE}", param_hint="--output")
    check_output(output, inputs=inputs)


def check_json_alone(as_json: bool, output: Path | None) -> None:
    if as_json and output is not None:
        raise typer.BadParameter("it goes to standard output, so omit -o", param_hint="--json")


def loaded(path: Path, kind: type[Estimator], remedy: str) -> Estimator:
    if not isinstance(held := sp.load(path), kind):
        raise FormatError(f"{path} is of type {type(held).__name__}; {remedy}")
    return held
