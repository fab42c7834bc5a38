"""Time `sepset serve` from a client on loopback."""

import http.client
import json
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from urllib.parse import urlsplit

from benchmarks.timing import Table, seconds

FINDINGS, SINGLES, CLIENTS, BATCH = (0, 5, 20), 100, 50, 1000


def latency(workloads):
    headings = ("one call", "95th percentile", f"{CLIENTS} at once", f"a batch of {BATCH:,}")
    table = Table("The page's call, ms", "network", "findings", *headings)
    for workload in workloads:
        with _served(workload.path) as address:
            for count in FINDINGS:
                cases = list(map(workload.given, workload.codes(BATCH, count, seed=3)))
                table.add(workload.name, count, *(1e3 * time for time in _times(address, cases)))


def _times(address, cases):
    ask = partial(_post, address, "diagnose")
    bodies = [{"findings": case} for case in cases]
    singles = [seconds(ask, body) for body in bodies[:SINGLES]]
    with ThreadPoolExecutor(CLIENTS) as pool:
        together = seconds(lambda: list(pool.map(ask, bodies[:CLIENTS])))
    batch = seconds(_post, address, "batch", {"cases": cases})
    return statistics.median(singles), statistics.quantiles(singles, n=20)[-1], together, batch


def _post(address, route, body):
    with closing(http.client.HTTPConnection(address)) as connection:
        headers = {"Content-Type": "application/json"}
        connection.request("POST", f"/api/{route}", json.dumps(body), headers)
        response = connection.getresponse()
        text = response.read()
    assert response.status == 200, text


@contextmanager
def _served(path):
    command = [
        sys.executable,
        "-m",
        "sepset",
        "serve",
        path,
        "--port=0",
        "--no-open",
        "--threads=1",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            words = process.stdout.readline().split()
            yield urlsplit(next(word for word in words if word.startswith("http"))).netloc
        finally:
            process.terminate()
