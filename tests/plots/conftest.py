import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import sepset as sp


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def render():
    """Drawing is what parses mathematics, so it fails on a name that was not kept as text."""
    return lambda ax: ax.figure.savefig(io.BytesIO(), format="png", dpi=30)


@pytest.fixture
def labelled():
    def artist(ax, label):
        (found,) = (each for each in ax.get_children() if each.get_label() == label)
        return found

    return artist


@pytest.fixture(scope="session")
def line_data():
    random = np.random.default_rng(0)
    x, w = random.uniform(0, 4, 41), random.normal(size=41)
    kind = np.where(np.arange(41) % 3, "common", "rare")
    y = 1 + 2 * x - w + 5 * (kind == "rare") + random.normal(size=41)
    return pd.DataFrame({"x": x, "w": w, "kind": kind, "y": y})


@pytest.fixture(scope="session")
def line(line_data):
    return sp.BayesianNetwork(
        sp.Input("x"),
        sp.Input("w"),
        sp.Input("kind", ["rare", "common"]),
        sp.Input("unused"),
        sp.LinearGaussian("y", parents=["x", "w", "kind"], prior=sp.NormalInverseGamma()),
    ).fit(line_data, seed=0)
