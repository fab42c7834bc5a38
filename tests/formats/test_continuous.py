import json
import math

import numpy as np
import pytest
from formats.samples import MIXED_NET, PGMPY_JSON, assert_refused, changed
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.models import LinearGaussianBayesianNetwork

import sepset as sp
from sepset.network import wrapped

FIRST = "normal ( 1 + 2 * Sun - 3 * Wind, 4 )"


def described(network):
    """Everything about a network of tables and lines, to the bit."""

    def numbers(node):
        if not isinstance(node, sp.LinearGaussian):
            counts = network.experience(node.name)
            return repr(node.states), network.table(node.name).tolist(), repr(counts)
        lines = network.lines(node.name)
        return *lines[:2], lines.coefficients.tolist(), lines.sd.tolist()

    return [(node.name, node.parents, node.about, numbers(node)) for node in network.nodes]


@pytest.fixture
def mixed(load):
    return wrapped(load(MIXED_NET, "a.net"))


def test_lines_are_aligned_by_name_and_the_second_number_is_a_variance(mixed):
    lines = mixed.lines("Heat")
    assert lines[:2] == (("Rain", "Hose"), ("Wind", "Sun"))
    assert lines.coefficients.tolist() == [
        [[1, -3, 2], [0, 0, 1], [-0.5, 0, 0]],
        [[0, -1, 0], [1e-3, 250, -0.02], [7, 4, -5]],
    ]
    assert lines.sd.tolist() == [[2, 1, 0.5], [3, 0.1, 4]]
    assert mixed.about("Sun") == sp.About("Sunshine", "Hours", (10, 20))


@pytest.mark.parametrize(
    "spelling",
    [
        "normal(1+2*Sun-3*Wind,4)",
        "Normal ( -3 * Wind + Sun * 2 + 1.0E0 , +4. )",
        "normal ( 1 + 2 * Sun + -3 * Wind, % a comment\n 4 )",
        "normal ( 1 + Sun + Sun + Wind * -3, 4 )",
    ],
)
def test_every_spelling_of_a_mean_gives_the_same_line(load, mixed, spelling):
    other = wrapped(load(changed(MIXED_NET, FIRST, spelling), "a.net"))
    assert described(other) == described(mixed)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("2 * Sun -", "2 * Rain -", 11, "uses 'Rain', which is none of its continuous parents"),
        ("2 * Sun -", "2 Sun -", 11, "must be a sum"),
        ("2 * Sun -", "Wind * Sun -", 11, "must be a sum"),
        ("2 * Sun -", "2 * Sun / 3 -", 11, "must be a sum"),
        ("normal ( -Wind, 9 )", "normal ( , 9 )", 12, "must be a sum"),
        ("normal ( -Wind, 9 )", "normal ( -Wind, 9,5 )", 12, r"expected normal \( MEAN, VAR"),
        ("normal ( -Wind, 9 )", "lognormal ( -Wind, 9 )", 12, r"expected normal \( MEAN, VAR"),
        ("normal ( -Wind, 9 )", "", 11, "5 normal distributions but needs 6"),
        ("-Wind, 9", "-Wind, 0", 12, "variance of 'Heat' is 0, .* a small one"),
        ("-Wind, 9", "-Wind, -9", 12, "variance of 'Heat' is -9"),
        ("-Wind, 9", "1e999, 9", 11, "must be finite"),
        ("Wind Rain Sun Hose", "Wind Hose Sun Rain", 11, "do not make 3 × 2 rows"),
        ("Wind Rain Sun", "Wind Rain Sun Sun", 11, "list 'Sun' twice"),
        ("(Rain)", "(Rain | Sun)", 6, "'Rain' is discrete, so its parent 'Sun' must be too"),
        ("(Sun)", "(Sun | Heat)", r"\d+", "cycle"),
        ("Wind", '"2"', 10, "the parent '2' of 'Heat' could be misread"),
    ],
)
def test_a_fault_in_a_continuous_node_is_named_with_its_line(load, old, new, line, cause):
    assert_refused(load, changed(MIXED_NET, old, new), "a.net", line, cause)


def test_a_mixed_network_comes_back_from_net_to_the_bit(tmp_path):
    random = np.random.default_rng(0)
    scattered = random.normal(size=(3, 3, 2)) * 10.0 ** random.integers(-30, 30, (3, 3, 2))
    network = sp.BayesianNetwork(
        sp.LinearGaussian(
            "Größe (cm)",
            scattered[0],
            {"4": scattered[1], "normal": -1.0},
            abs(scattered[2]),
            ["a-b", "4", "node"],
            about=sp.About('Say "hi"', "two\nlines", (5, 7)),
        ),
        sp.LinearGaussian("4", sd=1 / 3, about=sp.About(position=(1, 2))),
        sp.LinearGaussian("normal", 2, sd=math.sqrt(1.4)),
        sp.Table("a-b", [1, 2.5, "<5"], [0.2, 0.3, 0.5], experience=12),
        sp.Table("node", [False, True], [0.5, 0.5]),
        about=sp.About("Net", "Why"),
    )
    network.save(tmp_path / "a.net")
    loaded = sp.load(tmp_path / "a.net")
    assert (described(loaded), loaded.about()) == (described(network), network.about())
    assert "normal ( 2.0, 1.4 );" in (tmp_path / "a.net").read_text("ascii")


def test_hugins_own_file(data):
    network = sp.load(data / "formats/net/example.amidst.net")
    assert network.lines("D").coefficients.tolist() == [[2, 2], [0.5, 1.5]]
    assert network.lines("C").sd ** 2 == pytest.approx([0.75, 0.9])


@pytest.mark.parametrize("suffix", ["bif", "xml", "xdsl", "dne", "dsc", "uai"])
def test_other_formats_refuse_a_continuous_node(mixed, tmp_path, suffix):
    with pytest.raises(sp.FormatError, match=r"LinearGaussian node 'Sun'; .* \.sepset or \.net$"):
        mixed.save(tmp_path / f"a.{suffix}")
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_written_is_refused(mixed, tmp_path):
    given = sp.BayesianNetwork(sp.Input("x"), sp.LinearGaussian("y", 0, {"x": 1}, 1))
    for attempt, cause in [
        (lambda: given.save(tmp_path / "a.net"), r"NET cannot hold the Input node 'x'.* \.sepset$"),
        (given.to_pgmpy, "pgmpy cannot hold the Input node 'x'"),
        (mixed.to_pgmpy, "cannot hold the Table node 'Rain'"),
        (mixed.to_pyagrum, "pyAgrum cannot hold the LinearGaussian node 'Sun'"),
        (mixed.to_networkx, "networkx graph cannot hold the LinearGaussian node 'Sun'"),
        (lambda: mixed.save(tmp_path / "a.json"), "can only be read"),
        (lambda: sp.save_evidence({"Rain": "no"}, mixed, tmp_path / "a.evid"), "'Sun' is not"),
    ]:
        with pytest.raises(sp.FormatError, match=cause):
            attempt()


def test_a_mixed_network_is_drawn(tmp_path):
    sp.BayesianNetwork(
        sp.Input("x", per="town"),
        sp.Table("A", [0], [1]),
        sp.LinearGaussian("y", 0, {"x": 1}, 1),
    ).save(tmp_path / "a.dot")
    assert (tmp_path / "a.dot").read_text().splitlines()[1:-1] == [
        '  "x" [label="x", peripheries=2, shape=box, xlabel="per town"];',
        '  "A" [label="A"];',
        '  "y" [label="y", peripheries=2];',
        '  "x" -> "y";',
    ]


def test_pgmpy_and_its_json_agree_with_ours(load, tmp_path):
    network = wrapped(load(PGMPY_JSON, "a.json"))
    assert network.lines("c").coefficients.tolist() == [1, -3, 2]
    theirs = network.to_pgmpy()
    assert theirs.check_model()
    mean, covariance = theirs.to_joint_gaussian()
    assert (mean[-1], covariance[-1, -1]) == pytest.approx((1 + 2 * 5 + 3, 4 * 4 + 9 * 9 + 0.25))
    theirs.save(str(tmp_path / "b.json"))
    assert described(sp.load(tmp_path / "b.json")) == described(network)
    assert described(sp.from_pgmpy(theirs)) == described(network)


def test_the_public_json_files_agree_with_pgmpy(data):
    paths = sorted(data.glob("networks/gaussian/*.json"))
    assert paths
    for path in paths:
        theirs = sp.from_pgmpy(LinearGaussianBayesianNetwork.load(path))
        assert sorted(described(sp.load(path))) == sorted(described(theirs))


def test_a_half_built_gaussian_network_is_refused():
    theirs = LinearGaussianBayesianNetwork([("a", "b")])
    theirs.add_cpds(LinearGaussianCPD("a", [0], 1))
    with pytest.raises(sp.ModelError, match="'b' has no LinearGaussianCPD"):
        sp.from_pgmpy(theirs)
    theirs.add_cpds(LinearGaussianCPD("b", [0], 1, ["a"]))
    with pytest.raises(sp.ModelError, match="beta of 'b' needs"):
        sp.from_pgmpy(theirs)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (PGMPY_JSON, json.dumps({"Rain": "yes"}), "must be a linear-Gaussian network"),
        ('"arcs":', '"arcs"', "line 3: this is not JSON"),
        (', ["b", "c"]', "", "disagree on the edge from 'b' to 'c'"),
        ('"a", "b", "c"]', '"a", "b"]', "has 'c', which /nodes does not list"),
        ('["b", "a"]', '["b"]', "/cpds/c/coefficients must have"),
        ('"a": [2]', '"a": [2], "a": [3]', "member 'a' twice"),
        ('"a": [2]', '"a": [NaN]', "must be finite"),
        ("[0.25]", "[0]", "/cpds/c/variance must be above 0"),
        ("[0.25]", "[0.25, 1]", "has 2 items, but needs 1"),
    ],
    ids=range(9),
)
def test_a_fault_in_pgmpys_json_is_named(load, old, new, cause):
    with pytest.raises(sp.FormatError, match=f"a.json.*{cause}"):
        load(changed(PGMPY_JSON, old, new), "a.json")
