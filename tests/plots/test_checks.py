import numpy as np
import pytest
from scipy.stats import betabinom, binom

import sepset as sp

NAME, STATES = r"$\coin$", [r"$\tails$", "heads"]
TOSSES = {NAME: [STATES[0]] * 10 + [STATES[1]] * 30 + [None] * 60}


@pytest.fixture(scope="module")
def coin():
    return sp.BayesianNetwork(sp.Table(NAME, STATES, sp.Dirichlet(1.0))).fit(TOSSES, seed=0)


def test_shares_of_states_follow_the_beta_binomial_for_the_rows_with_a_value(ax, coin, render):
    render(sp.plots.check(coin, TOSSES, NAME, sets=600, seed=0, ax=ax))
    assert [bar.get_height() for bar in ax.patches] == [0.25, 0.75]
    assert [tick.get_text() for tick in ax.get_xticklabels()] == STATES
    heads = ax.collections[0].get_segments()[1][:, 1]
    np.testing.assert_allclose(40 * heads, betabinom.ppf([0.05, 0.95], 40, 31, 11), atol=1.01)


def test_a_statistic_gets_states(ax, labelled, coin):
    sp.plots.check(coin, TOSSES, NAME, lambda tosses: (tosses == "heads").sum(), sets=20, ax=ax)
    assert labelled(ax, "data").get_xdata()[0] == 30
    assert sum(bar.get_height() for bar in ax.patches) == 20


def test_a_statistic_shows_a_misfit(ax, line, line_data):
    wild = line_data.assign(y=line_data.y * 3)
    assert sp.plots.check(line, wild, "y", np.std, sets=20, seed=0, ax=ax) is ax
    assert ax.get_title() == "100% of replicates lie below the data, 0% above"
    assert ax.get_xlabel() == "std of y"


def test_distributions_are_of_the_data_and_of_replicates(ax, labelled, line, line_data):
    sp.plots.check(line, line_data, "y", sets=5, seed=0, ax=ax)
    values, shares = labelled(ax, "data").get_data()
    np.testing.assert_array_equal(values[1:], np.sort(line_data.y))
    np.testing.assert_allclose(shares, np.arange(42) / 41)
    for drawn, frame in zip(ax.lines[:-1], line.replicate(line_data, 5, 0), strict=True):
        np.testing.assert_array_equal(drawn.get_xdata()[1:], np.sort(frame.y))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "yy"}, "did you mean 'y'"),
        ({"name": "x"}, "as given"),
        ({"data": {"x": [1.0]}}, "no value of 'y'"),
        ({"statistic": "mean"}, "is a function"),
        ({"statistic": np.sort}, "one finite number"),
        ({"posterior": sp.examples.asia()}, "needs a posterior"),
    ],
)
def test_bad_checks(ax, line, line_data, arguments, message):
    usual = {"posterior": line, "data": line_data, "name": "y", "sets": 2, "ax": ax}
    with pytest.raises(sp.DataError, match=message):
        sp.plots.check(**usual | arguments)


def test_calibration_of_a_state(ax, labelled, coin, render):
    render(sp.plots.calibration(coin.evaluate(TOSSES, NAME), "heads", ax=ax))
    np.testing.assert_allclose(labelled(ax, "observed").get_xydata(), [[31 / 42, 0.75]])
    (bar,) = labelled(ax, "90% range if calibrated").get_segments()
    np.testing.assert_allclose(40 * bar[:, 1], binom.ppf([0.05, 0.95], 40, 31 / 42))
    with pytest.raises(sp.DataError, match="`evaluate`"):
        sp.plots.calibration(coin, ax=ax)


def test_calibration_of_a_continuous_target_is_the_coverage_of_its_intervals(ax, labelled):
    network = sp.BayesianNetwork(sp.LinearGaussian("y", sd=1))
    sp.plots.calibration(network.evaluate({"y": [0.1, -0.5, 0.6, 3]}, "y"), bins=4, ax=ax)
    points = labelled(ax, "observed").get_xydata().tolist()
    assert points == [[0.25, 0.25], [0.5, 0.75], [0.75, 0.75]]
    assert ax.get_xlabel() == "level of the interval for y"
