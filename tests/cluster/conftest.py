import dask
import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="package")
def cluster():
    """Two worker processes on loopback. A nanny replaces any that is killed."""
    quick = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"}
    addresses = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    # Even with no dashboard, the scheduler has a port for its health checks.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(quick),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="2GB",
            scheduler_kwargs=quiet,
            **addresses,
        ) as started,
    ):
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected


@pytest.fixture
def in_turn():
    """Dask's own scheduler, which runs the same graphs more cheaply."""
    with dask.config.set(scheduler="synchronous"):
        yield
