import numpy as np
import numpyro.distributions as dist
import pytest
from scipy.special import expit
from scipy.stats import norm

import sepset as sp


def band(collection, x):
    """The low and high edges of a filled band."""
    corners = collection.get_paths()[0].vertices
    heights = [corners[corners[:, 0] == each, 1] for each in x]
    return np.array([(each.min(), each.max()) for each in heights]).T


def test_bands_and_curves_are_the_posteriors_at_typical_values(ax, labelled, line, line_data):
    assert sp.plots.curves(line, "x", "y", level=0.8, draws=12, seed=0, ax=ax) is ax
    x, mean = labelled(ax, "mean").get_data()
    assert (x[0], x[-1]) == (line_data.x.min(), line_data.x.max())
    w = line_data.w.median()
    answer = line.predict({"x": x, "w": [w] * len(x), "kind": ["common"] * len(x)}, "y")
    np.testing.assert_allclose(mean, answer.mean("y"))
    for kind, ends in (
        ("total", answer.prediction_interval),
        ("epistemic", answer.credible_interval),
    ):
        np.testing.assert_allclose(band(labelled(ax, f"80% {kind}"), x), ends("y", 0.8))
    ensemble = np.array([each.get_ydata() for each in ax.lines if each.get_label() != "mean"])
    assert len(np.unique(ensemble[:, 0])) == 12
    np.testing.assert_allclose(np.diff(ensemble, 2), 0, atol=1e-9)  # Each is one straight line.
    np.testing.assert_array_equal(labelled(ax, "data").get_offsets(), line_data[["x", "y"]])
    assert ax.get_title() == f"w = {w:.4g}, kind = common"


def test_given_values_and_a_span(ax, labelled, line, line_data):
    given = {"w": 2, "kind": "rare"}
    sp.plots.curves(line, "x", "y", line_data[:5], given=given, span=(-1, 9), draws=0, ax=ax)
    assert ax.get_xlim() == (-1, 9)
    (curve,) = ax.lines
    assert curve.get_ydata()[-1] == pytest.approx(line.query("y", given | {"x": 9}).mean)
    assert len(labelled(ax, "data").get_offsets()) == 5


def test_a_discrete_target_shows_its_probability(ax, labelled, render):
    x, y = r"$\x$", r"$\y$"
    network = sp.BayesianNetwork(
        sp.Table(y, ["no", "yes"], [0.5, 0.5]),
        sp.LinearGaussian(x, {"no": -1, "yes": 1}, sd=1, parents=[y]),
    )
    data = {x: [-2.0, 0.5, 3.0, None], y: ["no", None, "yes", "no"]}
    render(sp.plots.curves(network, x, y, data, ax=ax))
    grid, probability = labelled(ax, f"P({y} = yes)").get_data()
    np.testing.assert_allclose(probability, expit(2 * grid))
    assert labelled(ax, "data").get_offsets().tolist() == [[-2, 0], [3, 1]]
    ax.clear()
    sp.plots.curves(network, x, y, data, state="no", ax=ax)
    np.testing.assert_allclose(labelled(ax, f"P({y} = no)").get_ydata(), expit(-2 * grid))


def test_a_curve_keeps_one_draw_where_x_bears_on_the_parameters(ax):
    network = sp.BayesianNetwork(
        sp.Table("y", ["a", "b", "c"], sp.Dirichlet(1.0)),
        sp.LinearGaussian("x", parents=["y"], prior=sp.NormalInverseGamma()),
    )
    data = {"y": ["a", "b", "c"] * 8, "x": np.random.default_rng(0).normal(size=24)}
    sp.plots.curves(network.fit(data, 0, draws=400), "x", "y", span=(-1, 1), draws=4, ax=ax)
    by_state = np.reshape([line.get_ydata() for line in ax.lines], (3, 5, -1))
    np.testing.assert_allclose(by_state.sum(axis=0), 1)
    # Between two Gaussians, the log odds are quadratic.
    np.testing.assert_allclose(np.diff(np.log(by_state[0] / by_state[1])[:4], 3), 0, atol=1e-9)


def test_a_prior_is_held_at_the_commonest_group(ax, labelled):
    network = sp.BayesianNetwork(
        sp.Parameter("slope", dist.Normal(3, 0.1), per="site"),
        sp.Input("x"),
        sp.Random("y", lambda slope, x: dist.Normal(slope * x, 1)),
    )
    sp.plots.curves(network, "x", "y", {"site": ["s", "t", "t"], "x": [0, 1, 2]}, seed=0, ax=ax)
    assert ax.get_title() == "site = t"
    x, mean = labelled(ax, "mean").get_data()
    np.testing.assert_allclose(mean, 3 * x, rtol=0.01)
    slopes = np.array([each.get_ydata()[1:] / x[1:] for each in ax.lines[:-1]])
    np.testing.assert_allclose(np.ptp(slopes, axis=1), 0, atol=1e-9)
    assert slopes.std() > 0.05


def test_columns_of_arrays(ax, labelled):
    network = sp.BayesianNetwork(
        sp.Input("X", columns=["a", "b"]),
        sp.Random("Y", lambda X: dist.Normal(X + 10 * X[::-1], 1)),
    )
    sp.plots.curves(network, "b", "Y[1]", {"a": [1, 2, 9], "b": [0, 1, 2]}, ax=ax)
    b, mean = labelled(ax, "mean").get_data()
    np.testing.assert_allclose(mean, b + 20)
    high = band(labelled(ax, "90% total"), b)[1]
    np.testing.assert_allclose(high, mean + norm.ppf(0.95), atol=0.1)
    with pytest.raises(sp.DataError, match="such as 'a'"):
        sp.plots.curves(network, "X", "Y[1]", ax=ax)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": "xx"}, "did you mean 'x'"),
        ({"x": "kind"}, "continuous variable"),
        ({"y": "w"}, "is given"),
        ({"given": {"ww": 1}}, "did you mean 'w'"),
        ({"given": {"x": 1}}, "on the axes"),
        ({"given": {"w": [1, 2]}}, "one value"),
        ({"given": {"kind": "rar"}}, "'rar'"),
        ({"state": 1}, "no `state`"),
        ({"span": (1, 1)}, "no range"),
        ({"data": {"x": [1, 2]}}, "no value to hold 'w' at"),
        ({"level": 90}, "level"),
        ({"posterior": sp.examples.asia()}, "continuous variable"),
    ],
)
def test_bad_arguments(ax, line, arguments, message):
    with pytest.raises(sp.DataError, match=message):
        sp.plots.curves(**{"posterior": line, "x": "x", "y": "y", "ax": ax} | arguments)
