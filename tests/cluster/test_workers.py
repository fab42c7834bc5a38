"""A real cluster on loopback, which the library and the commands share."""

import os
import signal
import socket
import time

import cloudpickle
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from cluster.cases import STUDENT, assert_same_fit, divided, rows_of

import sepset as sp
from sepset.cli.app import run
from sepset.cluster import fitting
from sepset.cluster.graphs import task
from sepset.limits import current_limits

PRIOR, GAPPY = STUDENT.uncertain(5), rows_of(STUDENT, 600, 0.1).assign(id=range(600))
EM = {"seed": 0, "method": "map"}


@pytest.fixture(scope="module")
def expected():
    """Made before the workers start, so that they find the kernels compiled."""
    STUDENT.predict(GAPPY, "Grade")
    return PRIOR.fit(GAPPY, **EM)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dd.from_pandas(GAPPY, npartitions=11).to_parquet("cases", compute_kwargs={"scheduler": "sync"})
    return tmp_path / "cases"


def test_errors_keep_their_class(expected, client):
    frame = divided(GAPPY.assign(SAT=np.where(GAPPY.id == 205, "god", "good")), 100, 200)
    with pytest.raises(sp.DataError, match=r"^partition 2: row 5, column 'SAT'") as caught:
        PRIOR.fit(frame)
    assert caught.value.partition == 2


def test_a_task_has_one_thread_and_its_share_of_the_memory(client):
    assert task(current_limits).compute()[:2] == (10**9, 1)
    with sp.limits(memory="10MB", threads=2):
        assert task(current_limits).compute()[:2] == (10**7, 1)


def test_the_model_is_in_the_graph_once():
    def size(partitions):
        frame = dd.from_pandas(GAPPY, npartitions=partitions)
        graph = heavy.log_prob(frame).optimize().__dask_graph__()
        return sum(len(cloudpickle.dumps(node)) for node in graph.values())

    ballast = sp.Table("Ballast", range(20_000), np.random.default_rng(0).dirichlet([1] * 20_000))
    heavy = sp.BayesianNetwork(*STUDENT.nodes, ballast)
    assert size(10) < 1.5 * size(1)


def test_commands(expected, cluster, folder, capsys):
    there = ["--scheduler", cluster.scheduler_address]
    edges = ["--edge", "Grade", "Letter", "--ignore", "id", "--seed", "0", "--draws", "40"]
    printed = []
    for name, more in (("here", []), ("there", there)):
        assert run(["fit", "cases", "-o", f"{name}.sepset", *edges, *more]) == 0
        assert run(["evaluate", "student", "cases", "-t", "Grade", *more]) == 0
        assert run(["predict", "student", "cases", "-t", "Grade", "-o", name, *more]) == 0
        printed.append(capsys.readouterr().out.replace(f"{name}.sepset", "FILE"))
    assert printed[0] == printed[1]
    assert_same_fit(sp.load("there.sepset"), sp.load("here.sepset"))
    answers = pd.read_parquet("there")
    assert (answers.id.tolist(), len(list(folder.glob("../there/part*")))) == (list(range(600)), 11)
    pd.testing.assert_frame_equal(answers, pd.read_parquet("here"), rtol=1e-12)

    GAPPY[:9].assign(SAT="god").to_parquet("cases/part.11.parquet")
    assert run(["predict", "student", "cases", "-t", "Letter", "-o", "there", *there]) == 1
    assert "(partition 11 is part.11.parquet)" in capsys.readouterr().err
    pd.testing.assert_frame_equal(pd.read_parquet("there"), answers)
    assert not list(folder.parent.glob(".*"))


def test_a_workers_warning_reaches_the_user(client, folder):
    from sepset.cluster.tables import of_folders
    from sepset.data.folder import open_folder

    GAPPY[:9].drop(columns="Letter").to_parquet("cases/part.11.parquet")
    table = of_folders(open_folder(folder).divided(100)[-1:])
    with pytest.warns(RuntimeWarning, match="have no column 'Letter'"):
        STUDENT.evaluate(table)


def test_a_worker_is_killed_during_em(expected, client, monkeypatch):
    step, steps, killed = fitting._expected, [], []

    def fatal(shards, tables):
        steps.append(tables)
        if len(steps) == 3:
            (holder,) = client.who_has()[shards[0].key]
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], signal.SIGKILL)
        return step(shards, tables)

    monkeypatch.setattr(fitting, "_expected", fatal)
    with sp.limits(memory="400kB"):
        assert_same_fit(PRIOR.fit(divided(GAPPY, 0, 200, 400), **EM), expected, 1e-12)
    assert killed[0] not in client.run(os.getpid).values()


def test_a_worker_dies_in_the_middle_of_a_partition(client, tmp_path):
    once = tmp_path / "died"

    def fatal(rows):
        if len(rows) == 150 and not once.exists():
            once.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return rows

    frame = divided(GAPPY, 100, 200, 350).map_partitions(fatal, meta=GAPPY[:0])
    found = STUDENT.predict(frame, "Grade").to_frame().compute()
    assert once.exists()
    pd.testing.assert_frame_equal(found, STUDENT.predict(GAPPY, "Grade").to_frame(), rtol=1e-12)


@pytest.mark.parametrize("listening", [False, True])
def test_a_scheduler_that_is_not_there(listening, folder, capsys, monkeypatch):
    monkeypatch.setattr("sepset.cli.scheduler._CONNECT_SECONDS", 0.1)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        address, start = f"tcp://127.0.0.1:{held.getsockname()[1]}", time.monotonic()
        assert run(["predict", "student", "cases", "-o", "out", "--scheduler", address]) == 1
    assert time.monotonic() - start < 5
    (line,) = capsys.readouterr().err.splitlines()
    assert f"no Dask scheduler answers at '{address}'" in line
    assert [path.name for path in folder.parent.iterdir()] == ["cases"]
