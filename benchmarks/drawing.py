"""Time to draw a network as SVG. pyAgrum needs Graphviz's `dot` program on the path.

Run it as `python -m benchmarks.drawing [NETWORK ...]`.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pyagrum as gum
from pyagrum.lib import image

import sepset as sp
from benchmarks.timing import Table
from benchmarks.workload import DATA

NETWORKS = ("asia", "alarm", "hepar2", "pathfinder")


def processor_ms(function, *arguments):
    """The median of three runs after a first, with the time of any programs that it starts."""

    def now():
        return time.process_time() + sum(os.times()[2:4])

    times = []
    for _ in range(4):
        start = now()
        function(*arguments)
        times.append(now() - start)
    return 1e3 * statistics.median(times[1:])


def compared(name, folder):
    ours, path = sp.load(DATA / "networks" / f"{name}.bif.gz"), str(folder / "picture.svg")
    ours.save(folder / "model.bifxml")
    agrum, pgmpy = gum.loadBN(str(folder / "model.bifxml")), ours.to_pgmpy()
    return (
        processor_ms(ours.save, path),
        processor_ms(image.export, agrum, path),
        processor_ms(lambda: pgmpy.to_graphviz().draw(path, prog="dot")),
        processor_ms(lambda: sp.plots.network(ours, {}).save(path)),
        processor_ms(lambda: image.prepareShowInference(agrum).create_svg()),
    )


if __name__ == "__main__":
    headings = "graph", "pyAgrum", "pgmpy", "with beliefs", "pyAgrum"
    table = Table("Drawing as SVG, ms of processor time", "network", *headings)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or NETWORKS:
            table.add(name, *compared(name, Path(folder)))
