"""Naive Bayes in `.sepset` files."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from naive_samples import APPEARS, COLOURS, HEIGHTS, SHARES, each_kind, same, sample

import sepset as sp
from sepset.estimators import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

STORED = Path(__file__).parents[1] / "native" / "version-1"


def samples():
    """Each model, a row, and by hand the odds of its first class."""
    colours = pd.DataFrame({"Größe": ["groß", "klein", None], "legs": pd.Categorical([2, 4, 4])})
    prior = sp.NormalInverseGamma(0, 1, 1, 1)
    return {
        "bernoulli": (
            BernoulliNB.from_table(APPEARS, strength=10),
            [[1, None, None, None]],
            1 / 300,
        ),
        "multinomial": (
            MultinomialNB(alpha=[1, 2]).fit([[3, 0], [0, 1]], [False, True]),
            [[2, 0]],
            100 / 21,
        ),
        "categorical": (CategoricalNB().fit(colours, ["a", "b", "b"]), colours[:1], 32 / 9),
        "gaussian": (
            GaussianNB(priors={1: 0.2, 2: 0.8}, feature_prior=prior).fit([[-1], [1]], [1, 2]),
            [[0]],
            1 / 4,
        ),
    }


def again(model, folder):
    model.save(folder / "model.sepset")
    return sp.load(folder / "model.sepset")


@each_kind
@pytest.mark.parametrize("predictive", ["posterior", "plug-in"])
def test_a_loaded_model_answers_and_learns_as_the_original_does(kind, predictive, tmp_path):
    X, y = sample(kind)
    model = kind(predictive=predictive).fit(X[:50], y[:50])
    for loaded in (again(model, tmp_path), pickle.loads(pickle.dumps(model))):
        assert (type(loaded), loaded.get_params()) == (kind, model.get_params())
        assert (loaded.predict_log_proba(X) == model.predict_log_proba(X)).all()
        whole = kind(predictive=predictive).fit(X, y)
        same(loaded.partial_fit(X[50:], y[50:]).predict_proba(X), whole.predict_proba(X))


@pytest.mark.parametrize("strength", [None, 5])
@pytest.mark.parametrize(
    ("kind", "table", "row"),
    [
        (BernoulliNB, APPEARS, [1, 0, 1, 0]),
        (MultinomialNB, SHARES, [2, 0, 1, 0, 9]),
        (CategoricalNB, COLOURS, ["red", "small"]),
        (GaussianNB, HEIGHTS, [150]),
    ],
)
def test_a_written_model_is_kept(kind, table, row, strength, tmp_path):
    model = kind.from_table(table, strength=strength)
    assert again(model, tmp_path).explain([row]) == model.explain([row])


def test_the_settings_of_the_fit_are_saved_and_not_later_ones(tmp_path):
    X, y = sample(MultinomialNB)
    model = MultinomialNB(alpha=np.float32(2)).fit(X, y).set_params(alpha=9)
    same(again(model, tmp_path).predict_proba(X), model.predict_proba(X))
    with pytest.raises(sp.FormatError, match=r"only a \.sepset file"):
        model.save(tmp_path / "model.bif")


@pytest.mark.parametrize("name", ["bernoulli", "categorical", "gaussian", "multinomial"])
def test_the_files_of_version_1_still_open(name):
    """They were written once, from the samples. Never replace them."""
    model, row, odds = samples()[name]
    loaded = sp.load(STORED / f"naive-{name}.sepset")
    assert repr(loaded.classes_.tolist()) == repr(model.classes_.tolist())
    assert np.divide(*loaded.predict_proba(row)[0]) == pytest.approx(odds)


def damaged(value):
    """The document with each of its values in turn removed or replaced."""
    yield from (None, -1, "x", [], 1e308)
    if isinstance(value, dict):
        for key in value:
            yield {other: value[other] for other in value if other != key}
            yield from (value | {key: bad} for bad in damaged(value[key]))
    elif isinstance(value, list) and value:
        yield from (value[1:], value + value[:1])
        yield from ([bad, *value[1:]] for bad in damaged(value[0]))


@pytest.mark.parametrize("name", ["bernoulli", "categorical", "gaussian", "multinomial"])
def test_a_damaged_file_is_refused_or_still_a_model(name, tmp_path):
    with zipfile.ZipFile(STORED / f"naive-{name}.sepset") as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    path, refused = tmp_path / "damaged.sepset", []
    for document in damaged(json.loads(members["sepset.json"])):
        with zipfile.ZipFile(path, "w") as archive:
            for member, content in (members | {"sepset.json": json.dumps(document)}).items():
                archive.writestr(member, content)
        try:
            model = sp.load(path)
        except sp.FormatError:
            refused.append(True)
            continue
        refused.append(False)
        names = getattr(model, "feature_names_in_", None)
        row = pd.DataFrame(np.full((1, model.n_features_in_), np.nan), columns=names)
        same(model.predict_proba(row.fillna(1) if name == "multinomial" else row).sum(), 1)
    assert np.mean(refused) > 0.8
