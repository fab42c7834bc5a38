"""`sepset sample`: cases drawn from a model."""

from typing import Annotated

import typer

from sepset.cli import options
from sepset.cli.findings import read_findings, read_interventions
from sepset.cli.writing import check_output, write_tables


def sample(
    model_name: options.ModelName,
    rows: Annotated[
        int, typer.Option("--rows", "-n", metavar="N", min=0, help="How many cases.")
    ] = 10,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="The same seed gives the same cases.")
    ] = None,
    blank: Annotated[
        float, typer.Option(metavar="FRACTION", help="The chance that each cell is left empty.")
    ] = 0.0,
    output: options.Output = None,
    given: options.Given = None,
    any_of: options.AnyOf = None,
    likelihoods: options.Likelihoods = None,
    evidence: options.EvidenceFile = None,
    do: options.Do = None,
    new_groups: options.NewGroups = False,
    memory: options.Memory = None,
    threads: options.Threads = None,
    seconds: options.Seconds = None,
) -> None:
    """Draw independent cases from a model."""
    from sepset.data.blanking import blanked

    if not 0 <= blank <= 1:
        raise typer.BadParameter(f"{blank} is not between 0 and 1", param_hint="--blank")
    check_output(output, inputs=[model_name, evidence])
    with options.opened_model(model_name, memory, threads, new_groups, seconds) as model:
        findings = read_findings(model, given, any_of, likelihoods, evidence)
        frames = model.sample_blocks(rows, findings, seed, read_interventions(model, do))
        write_tables(blanked(frames, blank, seed), output, rows)
