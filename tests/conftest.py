import pytest
from hypothesis import HealthCheck, settings
from public_data import DATA

pytest.register_assert_rewrite("formats.samples", "formats.strategies")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ON_JAX = {"adopt", "mixed", "plots", "recipes", "samplers"}
OWN_KERNELS = {"chains", "naive", "structure", "tagging", "words"}
FOR_BALANCE = {"formats", "gpu", "graph"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker for the discrete engine and one for the rest, so few kernels compile twice."""
    for item in items:
        group = "rest" if item.path.parent.name in ON_JAX | OWN_KERNELS | FOR_BALANCE else "engine"
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def data():
    """The folder of public networks and model files; tests that need it skip without it."""
    if not DATA.is_dir():
        pytest.skip(f"no public data at {DATA}; set SEPSET_DATA")
    return DATA
