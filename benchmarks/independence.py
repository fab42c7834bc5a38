"""PC-stable beside pyAgrum's PC and, if `Rscript` has it, bnlearn's."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import pyagrum as gum

import sepset as sp
from benchmarks.timing import Table, median_seconds, spawned
from sepset.graph import EquivalenceClass

ROWS, ALPHA, REPEATS = 20_000, 0.01, 3
PATIENCE = 12  # Seconds, after which a peer is given up. A run of over 2 is not repeated.

_BNLEARN = """
suppressMessages(library(bnlearn))
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1], colClasses = "factor", check.names = FALSE)
for (turn in seq_len(as.integer(arguments[3]))) {
  start <- Sys.time()
  found <- suppressWarnings(pc.stable(rows, test = "mi", alpha = as.numeric(arguments[2])))
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  cat(seconds, "")
  if (seconds > 2) break
}
writeLines("")
write.table(arcs(found), quote = FALSE, row.names = FALSE, col.names = FALSE)
"""


def against_peers(workloads):
    """The peers have their rows in memory before the clock starts. Sepset reads a frame."""
    table = Table(
        f"PC-stable on {ROWS:,} rows at level {ALPHA}: seconds, and distance from the true class",
        *("network", "pyAgrum", "bnlearn", "sepset", "ratio"),
        *("pyAgrum's distance", "bnlearn's", "sepset's"),
    )
    for workload in workloads:
        rows = workload.model.sample(ROWS, seed=0)
        with tempfile.TemporaryDirectory() as folder:
            codes = rows.apply(lambda column: "s" + column.cat.codes.astype(str))
            codes.to_csv(path := Path(folder) / "rows.csv", index=False)
            runs = [_agrum(path), _bnlearn(path), _sepset(rows)]
        times = [run and run[0] for run in runs]
        distances = [run and _distance(run[1], workload.model) for run in runs]
        ratio = min(filter(None, times[:2])) / times[2] if any(times[:2]) else None
        table.add(workload.name, *times, ratio, *distances)
    table.finish()


def _sepset(rows):
    found = sp.structure.pc(rows, ALPHA)
    (seconds,) = median_seconds([lambda: sp.structure.pc(rows, ALPHA)], REPEATS)
    return seconds, [*found.directed, *found.undirected, *(e[::-1] for e in found.undirected)]


def _agrum(path):
    with spawned(_agrum_run, str(path)) as pipe:
        pipe.recv()
        return pipe.recv() if pipe.poll(PATIENCE) else None


def _agrum_run(path, pipe):
    gum.setNumberOfThreads(1)
    pipe.send("ready")
    times = []
    for _ in range(REPEATS):
        learner = gum.BNLearner(path)  # A chained call would free it.
        learner.usePC().useG2Test().setPCAlpha(ALPHA).setPCStable(True).setNumberOfThreads(1)
        start = time.perf_counter()
        found = learner.learnPDAG()
        times.append(time.perf_counter() - start)
        if times[-1] > 2:
            break
    seconds = statistics.median(times)
    arrows = [*found.arcs(), *found.edges(), *(edge[::-1] for edge in found.edges())]
    pipe.send((seconds, [tuple(map(learner.nameFromId, edge)) for edge in arrows]))


def _bnlearn(path):
    if not (rscript := shutil.which("Rscript")):
        return None
    command = [rscript, "-e", _BNLEARN, path, str(ALPHA), str(REPEATS)]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    try:
        printed = subprocess.check_output(command, text=True, env=one_thread, timeout=PATIENCE + 1)
    except subprocess.SubprocessError:
        return None
    times, *arrows = map(str.split, printed.splitlines())
    return statistics.median(map(float, times)), list(map(tuple, arrows))


def _distance(arrows, network):
    """An undirected edge is listed both ways."""
    lines = [(a, b) for a, b in arrows if a < b and (b, a) in arrows]
    directed = [(a, b) for a, b in arrows if (b, a) not in arrows]
    found = EquivalenceClass(network.variables, tuple(directed), tuple(lines))
    return sp.structure.compare(found, network).distance
