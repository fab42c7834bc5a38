"""Naive Bayes beside scikit-learn's, on ready matrices."""

import gzip
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import datasets, naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import OrdinalEncoder
from threadpoolctl import threadpool_limits

from benchmarks.timing import Table, median_seconds, seconds
from benchmarks.workload import DATA
from sepset import estimators

VERBS = ("fit", "predict", "predict_proba", "one row")
_SECONDS = 0.15  # For each function in each cell of the table.


def against_sklearn(_workloads, only=""):
    table = Table(
        "Naive Bayes: scikit-learn's ms, and how many times faster the plug-in / the predictive is",
        "model and input",
        *(heading for verb in VERBS for heading in (f"{verb}, ms", "×")),
    )
    with threadpool_limits(1):
        for name, title, X, y in _inputs():
            if only in f"{name}, {title}":
                table.add(f"{name}, {title}", *_cells(name, X, y))


def _cells(name, X, y):
    own = getattr(estimators, name)
    makers = [getattr(naive_bayes, name), partial(own, predictive="plug-in"), own]
    models, row = [make().fit(X, y) for make in makers], X[:1]
    peer, plug_in = (model.predict_proba(X) for model in models[:2])
    np.testing.assert_allclose(plug_in, peer, rtol=0, atol=1e-9)

    def fit_and_answer(make):  # Our tables wait for the first answer, so it counts as fitting.
        return make().fit(X, y).predict(row)

    for jobs in (
        [partial(makers[0]().fit, X, y), *(partial(fit_and_answer, make) for make in makers[1:])],
        [partial(model.predict, X) for model in models],
        [partial(model.predict_proba, X) for model in models],
        [partial(model.predict_proba, row) for model in models],
    ):
        repeats = min(max(int(_SECONDS / max(map(seconds, jobs))), 3), 101)
        theirs, *ours = median_seconds(jobs, repeats)
        yield 1000 * theirs
        yield " / ".join(f"{theirs / time:.1f}" for time in ours)


def _inputs():
    texts = [("SMS spam", *_sms())] if (DATA / "text/sms_spam").exists() else []
    texts += [(f"20,000 documents, {k} classes", *_documents(20_000, k)) for k in (2, 5, 20)]
    for name in ("MultinomialNB", "BernoulliNB"):
        yield from ((name, *text) for text in texts)
    yield "MultinomialNB", "1,000-word vocabulary, 5 classes", *_documents(20_000, 5, 1000)
    title, counts, y = texts[0]
    yield "MultinomialNB", f"{title} as tf-idf", TfidfTransformer().fit_transform(counts), y
    random = np.random.default_rng(0)
    yield "GaussianNB", "breast cancer", *datasets.load_breast_cancer(return_X_y=True)
    for classes in (2, 10):
        y = random.integers(classes, size=100_000)
        X = random.normal(size=(len(y), 30)) + random.normal(size=(classes, 30))[y]
        yield "GaussianNB", f"100,000 × 30, {classes} classes", X, y
    if (path := DATA / "tables/agaricus-lepiota.data").exists():
        codes = OrdinalEncoder(dtype=int).fit_transform(pd.read_csv(path, header=None))
        yield "CategoricalNB", "mushrooms", codes[:, 1:].copy(), codes[:, 0].copy()
    yield "CategoricalNB", "100,000 × 30, 10 classes", abs(X).astype(int), y


def _sms():
    with gzip.open(DATA / "text/sms_spam/SMSSpamCollection.gz", "rt", encoding="utf-8") as lines:
        labels, texts = zip(*(line.split("\t", 1) for line in lines), strict=True)
    return CountVectorizer().fit_transform(texts), np.unique(labels, return_inverse=True)[1]


def _documents(count, classes, words=50_000):
    """About 200 words each, by Zipf's law, with a fifth of them from the class's own ranking."""
    random = np.random.default_rng(classes)
    y, lengths = random.integers(classes, size=count), random.geometric(1 / 200, count)
    rows = np.repeat(np.arange(count, dtype=np.int32), lengths)
    ranks = (words ** random.random(len(rows))).astype(int)
    ranks += (random.random(len(rows)) < 0.2) * 997 * y[rows]
    columns = random.permutation(words).astype(np.int32)[ranks % words]
    return sparse.csr_array((np.ones(len(rows), int), (rows, columns)), (count, words)), y
