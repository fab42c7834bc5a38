"""`sepset fit`: a posterior from a table of cases."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sepset as sp
from sepset.atomic import replacing
from sepset.cli import options
from sepset.cli.doubt import diagnostic_rows
from sepset.cli.options import Model
from sepset.cli.printing import aligned, show
from sepset.cli.priors import forgetful, learnable
from sepset.cli.scheduler import Scheduler, table_at
from sepset.cli.writing import check_output
from sepset.errors import NotConverged
from sepset.formats import is_native
from sepset.model.priors import Prior

_PRIORS = {"dirichlet": sp.Dirichlet, "bdeu": sp.BDeu}


def fit(
    data: Annotated[Path, typer.Argument(metavar="DATA", help=options.TABLE_FILE)],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", readable=False, help="A .sepset file."),
    ],
    model_name: Annotated[
        str | None,
        typer.Option(
            "--model", metavar="MODEL", help="A network to fit, or a posterior to update."
        ),
    ] = None,
    edge: Annotated[
        list[tuple[str, str]] | None,
        typer.Option(metavar="PARENT CHILD", help="An edge; repeat it."),
    ] = None,
    edges: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with columns parent and child.")
    ] = None,
    strength: Annotated[
        float | None,
        typer.Option(metavar="N", help="Make each row of the model a prior worth N cases."),
    ] = None,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Keep the model's graph, and forget its numbers.")
    ] = False,
    prior: Annotated[
        str | None,
        typer.Option(
            metavar="KIND=N", help="With edges or --afresh: dirichlet=1 (the default), or bdeu=N."
        ),
    ] = None,
    method: Annotated[
        Literal["bayes", "map", "maximum-likelihood", "variational"] | None,
        typer.Option(help="By default bayes; map and maximum-likelihood give a point estimate."),
    ] = None,
    penalty: Annotated[
        float | None,
        typer.Option(metavar="N", help="For a Markov network's log weights; by default 1."),
    ] = None,
    latent: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A variable with no column; with edges, NAME=STATES."),
    ] = None,
    draws: Annotated[
        int | None, typer.Option(metavar="N", help="How many draws of the unknowns to keep.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="The same seed gives the same file.")
    ] = None,
    keep_rows: Annotated[
        bool | None,
        typer.Option("--keep-rows/--no-keep-rows", help="Store the rows that an update needs."),
    ] = None,
    weights: options.Weights = None,
    columns: options.Columns = None,
    ignore: options.Ignore = None,
    unknown: options.Unknown = "error",
    scheduler: Scheduler = None,
    memory: options.Memory = None,
    threads: options.Threads = None,
) -> None:
    """Learn from a table of cases, for a model or for a list of edges."""
    _check_sources(model_name, bool(edge or edges))
    if not is_native(output):
        complaint = "it must end in .sepset; `sepset convert` makes other formats from that"
        raise typer.BadParameter(complaint, param_hint="--output")
    check_output(output, inputs=[data, model_name, edges])
    common = {"seed": seed, "weights": weights, **options.reading(ignore, unknown, columns)}
    chosen = _stated(strength=strength, prior=prior, method=method, penalty=penalty)
    chosen |= _stated(afresh=afresh or None, latent=latent, draws=draws, keep_rows=keep_rows)
    # The output is claimed first, so that a name which cannot be written wastes no fit.
    with replacing(output) as file, options.limited(memory, threads), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotConverged)  # It is said below, in plainer words.
        model = None if model_name is None else options.load_model(model_name)
        with table_at(data, scheduler) as table:
            if model is None:
                posterior = _learned(table, edge or [], edges, chosen, common)
            else:
                posterior = _fitted(model, table, chosen, common)
        posterior.save(file)
    show(aligned(diagnostic_rows(posterior.diagnostics)))
    options.warn_unless_converged(posterior, str(output))


def _check_sources(model_name: str | None, has_edges: bool) -> None:
    if model_name is not None and has_edges:
        raise typer.BadParameter("it excludes --edge and --edges", param_hint="--model")
    if model_name is None and not has_edges:
        raise typer.BadParameter(
            "sepset cannot search for a graph yet; give --model, --edge or --edges"
        )


def _stated(**chosen: Any) -> dict[str, Any]:
    return {name: value for name, value in chosen.items() if value is not None}


def _allow(chosen: dict[str, Any], allowed: set[str], work: str) -> None:
    """An option that would do nothing is an error, since the user expects it to do something."""
    if idle := [name for name in chosen if name not in allowed]:
        flag = f"--{idle[0].replace('_', '-')}"
        raise typer.BadParameter(f"it does not apply to {work}", param_hint=flag)


def _fitted(
    model: Model, data: Any, chosen: dict[str, Any], common: dict[str, Any]
) -> sp.Posterior:
    if isinstance(model, sp.Posterior):
        _allow(chosen, {"keep_rows"}, "an update, which goes on as the first fit began")
        return model.update(data, **chosen, **common)
    if isinstance(model, sp.MarkovNetwork):
        _allow(chosen, {"penalty", "latent"}, "a Markov network")
        return model.fit(data, **chosen, **common)
    assert isinstance(model, sp.BayesianNetwork)
    allowed = {"method", "latent", "draws", "keep_rows"}
    if chosen.pop("afresh", False):
        _allow(chosen, {*allowed, "prior"}, "a model whose numbers --afresh forgets")
        model = forgetful(model, _prior(chosen.pop("prior", "dirichlet")))
    _allow(chosen, {*allowed, "strength"}, "a Bayesian network that is given with --model")
    return learnable(model, chosen.pop("strength", None)).fit(data, **chosen, **common)


def _learned(
    data: Any, edges: list[Any], file: Path | None, chosen: dict[str, Any], common: dict[str, Any]
) -> sp.Posterior:
    from sepset.cli.edges import read_edges

    _allow(chosen, {"prior", "method", "latent", "draws", "keep_rows"}, "a fit from edges")
    if "prior" in chosen:
        chosen["prior"] = _prior(chosen["prior"])
    chosen["latent"] = _latent_sizes(chosen.get("latent", []))
    return sp.learn(data, [*(read_edges(file) if file else ()), *edges], **chosen, **common)


def _prior(text: str) -> Prior:
    kind, marked, number = text.lower().partition("=")
    with suppress(KeyError, ValueError):
        if 0 < (amount := float(number) if marked else 1.0) < float("inf"):
            prior: Prior = _PRIORS[kind](amount)
            return prior
    complaint = f"expected dirichlet=N or bdeu=N with N above 0, not {text!r}"
    raise typer.BadParameter(complaint, param_hint="--prior")


def _latent_sizes(texts: list[str]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for text in texts:
        name, _, count = text.rpartition("=")
        if not name or name in sizes or not count.isdecimal() or len(count) > 6:
            complaint = f"with edges, give each name once with its number of states, not {text!r}"
            raise typer.BadParameter(f"{complaint}; an example is Class=3", param_hint="--latent")
        sizes[name] = int(count)
    return sizes
