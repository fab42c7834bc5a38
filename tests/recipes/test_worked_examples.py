"""The worked examples, short of their slow fits."""

import numpy as np
import pytest

import sepset as sp
from examples import concrete, mcycle, radon


def test_mcycle(data, tmp_path):
    path = data / "tables" / "mcycle.csv"
    assert {model.variables for model in mcycle.models(path).values()} == {("times", "accel")}
    line = sp.recipes.linear_regression(path, "accel", ["times"]).fit(path)
    mcycle.draw({"one": line, "other": line}, tmp_path / "curves.png")
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_concrete(data):
    train, test = concrete.split(data / "tables" / "concrete.txt")
    assert (len(train), len(test)) == (721, 309)
    scores = sp.recipes.linear_regression(train, "strength").fit(train).evaluate(test, "strength")
    known, new = (rows.assign(strength=1.0) for rows in (train, test))
    misses = new @ np.linalg.lstsq(known, train["strength"])[0] - test["strength"]
    assert scores.rmse == pytest.approx(np.sqrt(np.mean(misses**2)), rel=1e-3)


def test_radon(data):
    rows = radon.houses(data / "posteriordb" / "radon_mn-data-only" / "data.json")
    found = radon.basements(radon.MODEL.fit(rows, seed=0, draws=1000), rows)
    assert found["houses"].tolist() == [116, 1, 0]
    largest = rows[(rows["county"] == found["county"][0]) & (rows["floor"] == 0)]["radon"]
    assert found["mean"][0] == pytest.approx(largest.mean(), abs=0.15)
    assert found["epistemic_sd"][2] > 2 * found["epistemic_sd"][0]
