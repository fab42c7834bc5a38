"""`sepset convert`: a model in another format."""

from pathlib import Path
from typing import Annotated

import typer

import sepset as sp
from sepset.cli import options
from sepset.cli.doubt import has_doubt, is_mixed
from sepset.cli.writing import check_output
from sepset.errors import FormatError
from sepset.formats import is_drawing, is_native
from sepset.network import wrapped

Target = Annotated[
    Path,
    typer.Argument(
        metavar="OUTPUT",
        readable=False,
        help="A .sepset file, or a .bif, .xml, .net, .xdsl, .dne, .dsc, .uai or .dot file with or "
        "without .gz, or a .svg or .png picture.",
    ),
]


def convert(
    model_name: options.ModelName,
    output: Target,
    mean: Annotated[
        bool, typer.Option("--mean", help="Save the mean numbers alone, with no uncertainty.")
    ] = False,
    soften: options.Soften = False,
    floor: options.Floor = None,
) -> None:
    """Save a model in the format that the output's suffix names."""
    check_output(output, inputs=[model_name])
    model = options.load_model(model_name)
    options.warn_unless_converged(model, model_name)
    model = options.softened_if(soften, _mean_network(model) if mean else model, floor)
    takes_posteriors = is_native(output) or is_drawing(output)
    if isinstance(model, sp.Posterior) and has_doubt(model) and not takes_posteriors:
        raise FormatError(
            f"the format of {output} would drop the posterior's uncertainty; save it as .sepset, "
            "or add --mean for its mean numbers alone"
        )
    model.save(output)


def _mean_network(model: options.Model) -> options.Model:
    if isinstance(model, sp.Posterior):
        return model.mean_network()
    if is_mixed(model) and has_doubt(model):
        from sepset.learning.mixed.answering import unfitted
        from sepset.mixed.posterior import MixedPosterior

        return _mean_network(MixedPosterior(unfitted(model._model)))
    return wrapped(model._model.without_priors()) if has_doubt(model) else model
