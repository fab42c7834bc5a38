"""Other libraries, each used in the fastest way that its public interface allows."""

import sys

import numpy as np
import pyagrum as gum

from benchmarks.timing import seconds, spawned

ENGINES = (gum.LazyPropagation, gum.ShaferShenoyInference)
COMPILE_SECONDS = 60
# The first is the default. In version 4.2.7, it gives some networks a total weight of zero.
COMPILERS = ("FE_BEST_JOINTREE", "VE_MIN_FILL")


class Agrum:
    """One pyAgrum engine on one thread, reused from case to case."""

    def __init__(self, workload, engine):
        gum.setNumberOfThreads(1)
        self.network = gum.loadBN(str(workload.path))
        self.ids = [self.network.idFromName(name) for name in workload.model.variables]
        self.engine = engine(self.network)

    def evidence(self, row):
        return {self.ids[i]: int(row[i]) for i in np.flatnonzero(row >= 0)}

    def marginals(self, evidence):
        self.engine.setEvidence(evidence)
        self.engine.makeInference()
        return [self.engine.posterior(node) for node in self.ids]

    def query(self, target, evidence):
        self.engine.setEvidence(evidence)
        self.engine.eraseAllTargets()
        self.engine.addTarget(self.ids[target])
        return self.engine.posterior(self.ids[target])


def circuit_seconds(workload, codes):
    """compiled-knowledge's time a case, in full and for its circuit alone.

    None if it does not compile within the limit, or never gives the right answers.
    """
    for compiler in COMPILERS:
        if not (outcome := _in_subprocess(workload, codes, compiler)):
            return None
        *times, error = outcome
        if error < 1e-6:
            return times
        print(f"{workload.name}: {compiler} is off by {error:.2g}", file=sys.stderr)
    return None


def _in_subprocess(workload, codes, compiler):
    with spawned(_time_circuit, workload, codes, compiler) as receiver:
        try:
            receiver.recv()  # Its imports and the model's translation are not counted.
            return receiver.recv() and receiver.recv() if receiver.poll(COMPILE_SECONDS) else None
        except EOFError:  # It ran out of memory or stack.
            return None


def _time_circuit(workload, codes, compiler, sender):
    from ck.pgm import PGM
    from ck.pgm_circuit.marginals_program import MarginalsProgram
    from ck.pgm_circuit.program_with_slotmap import ProgramWithSlotmap
    from ck.pgm_compiler import NamedPGMCompiler

    model, pgm = workload.model, PGM()
    variables = {name: pgm.new_rv(name, len(model.states(name))) for name in model.variables}
    for name in model.variables:
        table = model.table(name)
        factor = pgm.new_factor(*(variables[v] for v in (*model.graph.parents(name), name)))
        (factor.set_dense() if table.all() else factor.set_sparse()).set_iter(table.flat)
    sender.send(True)
    program = MarginalsProgram(NamedPGMCompiler[compiler](pgm))
    sender.send(True)
    cases = [[pgm.rvs[i][int(row[i])] for i in np.flatnonzero(row >= 0)] for row in codes]
    usual = sum(seconds(program.compute_conditioned, *indicators) for indicators in cases)

    # The circuit alone: its inputs are made beforehand, and its outputs are not normalised.
    inputs = []
    for indicators in cases:
        program.set_condition(*indicators)
        inputs.append(program.vars.copy())

    def evaluate_all():
        slots = program.vars
        for values in inputs:
            slots[:] = values
            ProgramWithSlotmap.compute(program)

    given = workload.given(codes[-1])
    expected = np.concatenate([belief.probs for belief in model.marginals(given).values()])
    error = np.abs(np.concatenate(program.result_marginals) - expected).max()
    sender.send((usual / len(cases), seconds(evaluate_all) / len(cases), float(error)))
