"""Dask arrays and frames."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from naive_samples import each_kind, same, sample
from scipy import sparse

import sepset as sp
from sepset.estimators import CategoricalNB, MultinomialNB


@pytest.fixture(autouse=True)
def _in_this_process():
    with dask.config.set(scheduler="synchronous"):
        yield


@each_kind
def test_an_array_in_any_chunks(kind):
    X, y = sample(kind)
    order, weights = np.argsort(y), np.arange(60) % 3 + 0.5  # Each chunk lacks a class.
    X, y = X[order], np.array(["a", "b", "c"])[y[order]]
    expected, rows = kind().fit(X, y, weights), da.from_array(X, ((25, 0, 35), (4, 3)))
    model = kind().fit(rows, da.from_array(y, 7), weights)
    same(model.predict_proba(rows).compute(), expected.predict_proba(X))
    assert (model.predict(rows).compute() == expected.predict(X)).all()
    assert model.score(rows, y, weights) == pytest.approx(expected.score(X, y, weights))
    same(
        dask.compute(*model.credible_interval(rows, draws=20)), model.credible_interval(X, draws=20)
    )
    same(model.epistemic(rows, draws=20).compute(), model.epistemic(X, draws=20))


def test_sparse_chunks_add_to_a_fit():
    X, y = sample(MultinomialNB)
    rows = da.from_array(X[20:], (15, -1)).map_blocks(sparse.csr_array)
    model = MultinomialNB().fit(X[:20], y[:20]).partial_fit(rows, y[20:])
    same(model.predict_proba(rows).compute(), MultinomialNB().fit(X, y).predict_proba(X[20:]))


def test_a_frame_of_text_with_its_labels_in_any_form():
    X, y = sample(CategoricalNB, features=2)
    table = pd.DataFrame(np.array(["w", "x", None, "z"])[X], columns=["a", "b"]).assign(
        y=y.astype(str)
    )
    frame, expected = dd.from_pandas(table, 4), CategoricalNB().fit(table[["a", "b"]], table.y)
    for labels in (frame.y, table.y, dd.from_pandas(table.y, 3)):
        model = CategoricalNB().fit(frame[["a", "b"]], labels)
        same(
            model.predict_proba(frame[["a", "b"]]).compute(),
            expected.predict_proba(table[["a", "b"]]),
        )
    some = frame.map_partitions(lambda part: part.loc[15:])  # Its first partition is empty.
    assert CategoricalNB().fit(some[["a", "b"]], some.y).class_count_.sum() == 45


def test_faults_name_their_partition():
    X, y = sample(MultinomialNB)
    model, X[33, 2] = MultinomialNB().fit(X, y), -1
    rows = da.from_array(X, (30, -1))
    with pytest.raises(sp.DataError, match="partition 1: row 3, column 2"):
        MultinomialNB().fit(rows, y)
    with pytest.raises(sp.DataError, match="59 labels for 60 rows"):
        MultinomialNB().fit(rows, y[1:])
    with pytest.raises(sp.DataError, match="compute"):
        model.explain(rows)


@pytest.mark.parametrize("form", [np.asarray, da.from_array])
def test_labels_of_another_kind_get_no_score(form):
    X, y = sample(MultinomialNB)
    with pytest.raises(sp.DataError, match="label"):
        MultinomialNB().fit(X, y).score(form(X), y.astype(str))
