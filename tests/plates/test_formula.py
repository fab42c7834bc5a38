from dataclasses import replace

import numpy as np
import pandas as pd
import plated_models as models
import pytest

import sepset as sp

FLAT = sp.Dirichlet(1.0)
APART = "Σ_{c*} E_{p(θ_c | D)}[p(c* | θ_c)] · E_{p(θ_y | D)}[p(y* | c*, θ_y)]"
TOGETHER = "E_{p(θ_c, θ_y | D)}[Σ_{c*} p(c* | θ_c) · p(y* | c*, θ_y)]"


def pair(first="c", second="y", **options):
    return sp.BayesianNetwork(
        sp.Table(first, [0, 1], FLAT, **options), sp.Table(second, [0, 1], FLAT, [first])
    )


@pytest.mark.parametrize(
    ("model", "text"),
    [
        (models.regression, "p(y* | x*, D) = E_{p(θ | D)}[p(y* | x*, θ)]"),
        (models.factor_analysis, "p(x* | D) = E_{p(θ | D)} E_{p(z*)}[p(x* | z*, θ)]"),
        (models.latent_regression, "p(y* | x*, D) = E_{p(θ | D)} E_{p(z*)}[p(y* | x*, z*, θ)]"),
        (
            models.bottleneck,
            "p(y* | x*, D) = Σ_{c*} E_{p(θ | D)}[p(c* | x*, θ)] · E_{p(φ | D)}[p(y* | c*, φ)]",
        ),
    ],
)
def test_the_four_models(model, text):
    formula = model().formula()
    assert formula.text == str(formula) == text


def test_a_concept_that_training_never_sees_ties_the_parameters():
    assert models.bottleneck().formula("y", trained_on="y").text == (
        "p(y* | x*, D) = E_{p(θ, φ | D)}[Σ_{c*} p(c* | x*, θ) · p(y* | c*, φ)]"
    )
    assert pair(latent=True).formula().text.endswith(TOGETHER)


def test_evidence_gives_a_ratio_only_if_it_bears_on_something_unknown():
    model = models.bottleneck()
    assert model.formula("y", "c").text == "p(y* | x*, c*, D) = E_{p(φ | D)}[p(y* | c*, φ)]"
    assert model.formula("y", "c", trained_on="y").text == (
        "p(y* | x*, c*, D) = (E_{p(θ, φ | D)}[p(c* | x*, θ) · p(y* | c*, φ)])"
        " / (E_{p(θ | D)}[p(c* | x*, θ)])"
    )


def test_barren_variables_drop_out_and_an_unlearned_parameter_keeps_its_prior():
    model = models.bottleneck()
    assert model.formula("c").text == "p(c* | x*, D) = E_{p(θ | D)}[p(c* | x*, θ)]"
    assert model.formula("y", "c", trained_on="c").text.endswith("E_{p(φ)}[p(y* | c*, φ)]")


def test_a_fixed_network_has_no_data_or_expectation():
    assert sp.examples.student().formula("SAT").text == (
        "p(SAT*) = Σ_{Intelligence*} p(Intelligence*) · p(SAT* | Intelligence*)"
    )


def test_a_new_group_gets_a_fresh_effect():
    model = models.radon()
    assert model.formula().text == (
        "p(y* | floor*, county*, D) = "
        "E_{p(slope, level[county*] | D)}[p(y* | floor*, level[county*], slope)]"
    )
    assert model.formula(new_groups="county").text == (
        "p(y* | uranium*, floor*, D) = "
        "E_{p(mu, slope | D)} E_{p(level* | uranium*, mu)}[p(y* | floor*, level*, slope)]"
    )


def test_a_mixture_sums_over_the_variable_that_picks_its_parameter():
    assert models.mixture().formula().text == (
        "p(x* | D) = E_{p(θ_z, centre | D)}[Σ_{z*} p(z* | θ_z) · p(x* | z*, centre)]"
    )


@pytest.mark.parametrize("keep_rows", [False, True])
def test_gaps_in_training_tie_a_posteriors_parameters(keep_rows):
    rows = pd.DataFrame({"c": [0, 1, 1, 0] * 5, "y": [0, 1, 0, 0] * 5})
    assert pair().fit(rows, 0, keep_rows=keep_rows).formula("y").text.endswith(APART)
    barren = rows.assign(y=rows.y.where(rows.index > 0))
    assert pair().fit(barren, 0, keep_rows=keep_rows).formula("y").text.endswith(APART)
    gappy = rows.assign(c=rows.c.where(rows.index > 0))
    assert pair().fit(gappy, 0, keep_rows=keep_rows).formula("y").text.endswith(TOGETHER)


def test_a_mixed_posterior_follows_the_columns_that_it_was_fitted_to():
    model = sp.BayesianNetwork(
        sp.Table("c", [0, 1], FLAT, latent=True),
        sp.LinearGaussian("y", parents=["c"], prior=sp.NormalInverseGamma()),
    )
    assert model.formula().text.endswith(TOGETHER)
    posterior = model.fit({"c": [0, 1, 1, 0, 1], "y": [0.1, 2.0, 3.1, 0.4, None]})
    assert posterior.formula().text.endswith(APART)
    rows = posterior._fit.rows
    gappy = replace(posterior._fit, rows=rows.with_values({"c": np.array([-1, 1, 1, 0, 1])}))
    assert type(posterior)(gappy).formula().text.endswith(TOGETHER)


def test_latex_keeps_names_as_text():
    formula = pair("a_$", "50%").formula()
    assert formula.latex() == (
        r"p({\text{50}\%}^{*} \mid \mathcal{D}) = \sum_{{\text{a}\_\$}^{*}} "
        r"\mathbb{E}_{p(\theta_{\text{a}\_\$} \mid \mathcal{D})}"
        r"\bigl[p({\text{a}\_\$}^{*} \mid \theta_{\text{a}\_\$})\bigr] \cdot "
        r"\mathbb{E}_{p(\theta_{\text{50}\%} \mid \mathcal{D})}"
        r"\bigl[p({\text{50}\%}^{*} \mid {\text{a}\_\$}^{*}, \theta_{\text{50}\%})\bigr]"
    )
    assert formula._repr_latex_() == rf"$\displaystyle {formula.latex()}$"


def test_a_name_is_never_taken_for_the_data_or_for_an_implicit_parameter():
    model = sp.BayesianNetwork(
        models.parameter("D"), sp.Random("y", models.dist.Normal(), parents=["D"])
    )
    assert model.formula().text == "p(y* | D) = E_{p('D' | D)}[p(y* | 'D')]"
    assert pair("y", "θ_y").formula("y").text == "p(y* | D) = E_{p(θ_y' | D)}[p(y* | θ_y')]"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "yy"}, "did you mean 'y'"),
        ({"given": "flor"}, "did you mean 'floor'"),
        ({"trained_on": ["yy"]}, "did you mean 'y'"),
        ({"new_groups": "conty"}, "did you mean 'county'"),
        ({"target": "floor"}, "is given"),
        ({"target": "y", "given": "y"}, "is given"),
        ({"given": "y"}, "at least one target"),
    ],
)
def test_bad_questions(arguments, message):
    with pytest.raises(sp.DataError, match=message):
        models.radon().formula(**arguments)


def test_what_has_no_formula():
    with pytest.raises(sp.DataError, match="point estimate"):
        pair().fit({"c": [0, 1], "y": [0, 1]}, method="map").formula()
    chain = [sp.Table(f"v{i}", [0, 1], FLAT, [f"v{i - 1}"][:i]) for i in range(200)]
    with pytest.raises(sp.TooLarge, match="200 terms"):
        sp.BayesianNetwork(*chain).formula()
