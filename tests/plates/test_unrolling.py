import itertools
import pickle

import plated_models as models
import pytest

import sepset as sp


@pytest.mark.parametrize("model", [models.regression, models.latent_regression, models.bottleneck])
def test_rows_are_independent_only_given_the_parameters(model):
    graph = model().unrolled()
    assert graph.inputs == ("x[1]", "x[2]", "x*[1]", "x*[2]")
    for other in ("y[1]", "y*[2]"):
        assert not graph.independent(other, "y*[1]", given=graph.inputs)
        assert graph.independent(other, "y*[1]", given=graph.inputs + graph.parameters)


def test_training_makes_parameters_independent_only_if_it_sees_what_lies_between():
    graph = models.bottleneck().unrolled(train=3, test=1)
    assert graph.training == ("c[1]", "c[2]", "c[3]", "y[1]", "y[2]", "y[3]")
    assert graph.independent("θ", "φ", given=graph.inputs + graph.training)
    assert not graph.independent("θ", "φ", given=graph.inputs + graph.copies("y"))
    assert models.factor_analysis().unrolled(1, 1).training == ("x[1]",)


def test_a_table_with_a_prior_is_a_parameter():
    student = sp.examples.student()
    assert student.unrolled().independent("SAT[1]", "SAT*[1]")
    network = student.uncertain(names="SAT")
    for model in (network, network.fit(student.sample(5, seed=0))):
        graph = model.unrolled(1, 1)
        assert graph.parameters == ("θ_SAT",)
        assert graph.parents("SAT*[1]") == ("Intelligence*[1]", "θ_SAT")
        assert graph.open_path("SAT[1]", "SAT*[1]").nodes == ("SAT[1]", "θ_SAT", "SAT*[1]")
        assert graph.independent("Letter[1]", "Letter*[1]")
    assert pickle.loads(pickle.dumps(graph)).copies("SAT") == ("SAT[1]", "SAT*[1]")


def test_rows_share_only_their_own_groups_effect():
    graph = models.radon().unrolled(2, 2, groups={"county": ["a", "b", "a", "new"]})
    assert graph.copies("level") == ("level[a]", "level[b]", "level[new]")
    assert graph.parents("level[b]") == ("mu", "uranium[b]")
    given = (*graph.inputs, "mu", "slope")
    assert not graph.independent("y[1]", "y*[1]", given)
    assert graph.independent("y[2]", "y*[1]", given)
    assert not graph.independent("y[1]", "y*[2]", (*graph.inputs, "slope"))


def test_equal_labels_are_one_group():
    graph = models.radon().unrolled(1, 1, groups={"county": [1, 1.0]})
    assert graph.copies("level") == ("level[1]",)


def test_the_default_claims_only_what_holds_for_every_grouping():
    model = models.radon()
    default = model.unrolled(1, 1)
    claims = list(default.independencies("all"))
    assert len(claims) > 100
    for labels in (["a", "a"], ["a", "b"]):
        graph = model.unrolled(1, 1, groups={"county": labels})
        stands_for = {name: graph.copies(name) for name in ("level", "uranium")}
        for claim in claims:
            sides = (
                itertools.chain(*(stands_for.get(name, [name]) for name in side))
                for side in (claim.a, claim.b, claim.given)
            )
            assert graph.independent(*sides)
    assert not default.independent("y[1]", "y*[1]", (*default.inputs, "mu", "slope"))


def test_nested_groups():
    model = sp.BayesianNetwork(
        models.parameter("district", per="d"),
        models.parameter("school", per="s", parents=["district"]),
        sp.Random("y", models.dist.Normal(), parents=["school"]),
    )
    graph = model.unrolled(2, 1, groups={"s": [1, 2, 3], "d": ["n", "n", "s"]})
    assert not graph.independent("y[1]", "y[2]")
    assert graph.independent("y[1]", "y*[1]")
    assert not model.unrolled(2, 1, groups={"s": [1, 2, 3]}).independent("y[1]", "y*[1]")


def test_a_parameter_per_a_variable_is_picked_by_that_variable():
    assert set(models.mixture().unrolled().parents("x[2]")) == {"centre", "z[2]"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"train": -1}, "training rows"),
        ({"test": 1.5}, "test rows"),
        ({"train": 0, "test": 0}, "at least one"),
        ({"groups": ["a"] * 4}, "maps a grouping column"),
        ({"groups": {"conty": "abcd"}}, "did you mean 'county'"),
        *(
            ({"groups": {"county": labels}}, "list of 4 labels")
            for labels in (["a"], "abcd", {1, 2, 3, 4}, [1, 2, 3, None], [1, 2, 3, float("nan")])
        ),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(sp.DataError, match=message):
        models.radon().unrolled(**arguments)


def test_names_that_would_collide_are_refused():
    model = sp.BayesianNetwork(sp.Table("y", [0, 1], [0.5, 0.5]), sp.Table("y*", [0], [1]))
    with pytest.raises(sp.ModelError, match=r"both unroll to 'y\*\[1\]'"):
        model.unrolled()


def test_a_markov_network_has_no_plates():
    network = sp.examples.misconception()
    with pytest.raises(sp.DataError, match="Markov network"):
        network.fit(network.sample(20, seed=0)).unrolled()
