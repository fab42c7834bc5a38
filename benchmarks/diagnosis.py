"""Time a differential with the ranking of every remaining test, given five findings."""

import numpy as np

import sepset as sp
from benchmarks.peers import ENGINES, Agrum
from benchmarks.timing import Table, median_seconds

TARGETS = {
    "pathfinder": "Fault",
    "child": "Disease",
    "hailfinder": "Scenario",
    "insurance": "Accident",
    "hepar2": "Cirrhosis",
    "alarm": "INTUBATION",
    "win95pts": "PrtOn",
}
CASES, FINDINGS, REPEATS = 20, 5, 3


def next_tests(workloads):
    headings = ("network", "target", "diseases", "pyAgrum", "`diagnose`", "ratio")
    table = Table("Differential and next tests, ms a case", *headings)
    for workload in workloads:
        target = TARGETS.get(workload.name, workload.model.variables[0])
        ours, *peers = _seconds(workload, target)
        times = (min(peers) * 1e3, ours * 1e3, min(peers) / ours)
        table.add(workload.name, target, len(workload.model.states(target)), *times)
    table.finish()


def _seconds(workload, target):
    """sepset's time for a case and each engine's, once they are seen to agree."""
    model, position = workload.model, workload.model.variables.index(target)
    codes = workload.codes(10 * CASES, FINDINGS, seed=3)
    codes = codes[codes[:, position] < 0][:CASES]
    cases = list(map(workload.given, codes))

    def ours():
        found = (sp.diagnose(model, target, case) for case in cases)
        return [(each.differential, each.next_tests) for each in found]

    def with_engine(engine):
        peer = Agrum(workload, engine)
        evidence = list(map(peer.evidence, codes))
        return lambda: [_by_propagation(peer, peer.ids[position], each) for each in evidence]

    runs = [ours, *map(with_engine, ENGINES)]
    for (_, tests), (_, theirs) in zip(runs[0](), runs[1](), strict=True):
        np.testing.assert_allclose([bits for _, bits in tests], theirs, atol=1e-5)
    return [time / CASES for time in median_seconds(runs, REPEATS)]


def _by_propagation(peer, target, evidence):
    """One propagation for each disease that is still possible, changing only that evidence."""
    engine, rows = peer.engine, []
    tests = [node for node in peer.ids if node != target and node not in evidence]
    engine.setEvidence(evidence)
    engine.setTargets({target})
    chances = engine.posterior(target).toarray()
    possible = np.flatnonzero(chances)
    engine.setTargets(set(tests))
    engine.addEvidence(target, int(possible[0]))
    for disease in possible.tolist():
        engine.chgEvidence(target, disease)
        engine.makeInference()
        rows.append(np.concatenate([engine.posterior(node).tolist() for node in tests]))
    table, shares = np.array(rows), chances[possible]
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = shares @ np.nan_to_num(table * np.log2(table / (shares @ table)))
    sizes = [peer.network.variable(node).domainSize() for node in tests]
    bits = np.add.reduceat(terms, np.cumsum([0, *sizes[:-1]]))
    return np.sort(chances)[::-1], np.sort(bits)[::-1]
