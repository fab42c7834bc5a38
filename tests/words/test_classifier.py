import json
import math
import pickle
import zipfile
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import naive_bayes
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from words import oracle
from words.samples import LABELS, NEW, TEXTS, random_corpus, sms_spam

import sepset as sp
from sepset import formats
from sepset.estimators import TextClassifier
from sepset.estimators.stored import document_of

FAMILIES = pytest.mark.parametrize("family", ["multinomial", "bernoulli"])


@pytest.fixture(scope="module")
def model():
    return TextClassifier().fit(TEXTS, LABELS)


def assert_same(one, other, texts):
    assert_array_equal(one.get_feature_names_out(), other.get_feature_names_out())
    assert_array_equal(one.classes_, other.classes_)
    assert_allclose(one.predict_log_proba(texts), other.predict_log_proba(texts), atol=1e-12)


def by_urns(text):
    """Each known word is drawn from its class's urn, and put back with a copy."""
    known, joint = {word for each in TEXTS for word in oracle.terms(each)}, []
    for label in ("ham", "spam"):
        own = [each for each, its in zip(TEXTS, LABELS, strict=True) if its == label]
        urn, chance = Counter([*known, *oracle.terms(" ".join(own))]), Fraction(len(own) + 1)
        for word in filter(known.__contains__, oracle.terms(text)):
            chance *= Fraction(urn[word], urn.total())
            urn[word] += 1
        joint.append(chance)
    return [float(chance / sum(joint)) for chance in joint]


def test_the_predictive_is_that_of_urns(model):
    assert_allclose(model.predict_proba(NEW), list(map(by_urns, NEW)), rtol=1e-12)
    assert model.predict(NEW).tolist() == ["spam", "spam", "ham", "ham"]


@pytest.mark.parametrize(
    ("family", "ngrams", "peer"),
    [
        ("multinomial", 1, "Multinomial"),
        ("multinomial", 3, "Multinomial"),
        ("bernoulli", 2, "Bernoulli"),
    ],
)
def test_the_plug_in_is_scikit_learns(family, ngrams, peer):
    (texts, labels), (new, _) = random_corpus(200), random_corpus(50, seed=1)
    weights = np.linspace(0.5, 3, len(texts))
    words = CountVectorizer(ngram_range=(1, ngrams))
    theirs = make_pipeline(words, getattr(naive_bayes, f"{peer}NB")(alpha=0.5))
    theirs.fit(texts, labels, **{f"{peer.lower()}nb__sample_weight": weights})
    ours = TextClassifier(ngrams=ngrams, family=family, alpha=0.5, predictive="plug-in")
    ours.fit(texts, labels, weights)
    assert_allclose(ours.predict_log_proba(new), theirs.predict_log_proba(new), atol=1e-9)


def test_sms_spam(data):
    texts, labels = sms_spam(data)
    model = TextClassifier().fit(texts[::2], labels[::2])
    assert model.score(texts[1::2], labels[1::2]) > 0.98
    plain = [text for text in texts[::2] if text.isascii()]
    theirs = CountVectorizer(token_pattern=r"\w+|\$", vocabulary=model.get_feature_names_out())
    assert (model.word_counts(plain) != theirs.transform(plain)).nnz == 0
    assert model.word_counts(plain).sum() == sum(len(theirs.build_analyzer()(t)) for t in plain)


def test_scripts_without_spaces():
    texts = ["今天的比赛很精彩", "股票价格上涨了", "サッカーの試合", "หุ้นขึ้นราคา"]
    model = TextClassifier().fit(texts, ["sport", "money"] * 2)
    assert (
        model.predict(["明天有比赛", "买股票", "ｻｯｶｰ", "ราคาหุ้น"]).tolist() == ["sport", "money"] * 2
    )


@pytest.mark.parametrize(
    "holder",
    [
        tuple,
        iter,
        lambda texts: np.array(texts, object)[:, None],
        lambda texts: np.array([text or "" for text in texts]),
        lambda texts: [math.nan if text is None else text for text in texts],
        lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
        lambda texts: pd.Series(texts, dtype="string[python]"),
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pd.Index(texts),
        lambda texts: pd.DataFrame({"text": texts}),
        pl.Series,
        lambda texts: pl.Series(texts, dtype=pl.Categorical),
        lambda texts: pl.DataFrame({"text": texts}),
        lambda texts: pa.array(["win", *texts], pa.large_string())[1:],
        lambda texts: pa.chunked_array([texts[:2], [], texts[2:]], pa.string()),
        lambda texts: pa.table({"text": texts}),
    ],
)
def test_every_holder_of_text(model, holder):
    assert_same(TextClassifier().fit(holder(TEXTS), LABELS), model, NEW)
    expected = model.predict_proba(["", *NEW])
    assert_array_equal(model.predict_proba(holder([None, *NEW])), expected)


def test_empty_missing_and_unseen_documents_get_the_prior(model):
    texts = ["", None, "?!", "völlig unbekannt \ud800", "win unheard of"]
    assert_allclose(model.predict_proba(texts), [[4 / 7, 3 / 7]] * 4 + [by_urns("win")])
    assert_allclose(model.unseen_share(texts), [np.nan, np.nan, np.nan, 1, 2 / 3])
    assert model.predict_proba([]).shape == model.predict_proba(pa.array([], "str")).shape == (0, 2)


def test_a_single_class():
    model = TextClassifier().fit(TEXTS, ["ham"] * 5)
    assert model.predict_proba(NEW).tolist() == [[1.0]] * 4
    with pytest.raises(sp.DataError, match="only class"):
        model.explain(NEW)


@pytest.mark.parametrize(
    ("settings", "texts", "labels", "message"),
    [
        ({}, "one text", ["a"], "put a single one in a list"),
        ({}, [b"x", "y"], "ab", "document 0 is bytes.*decode"),
        ({}, ["x", 5], "ab", "document 1 is int"),
        ({}, [["x"], ["y"]], "ab", "document 0 is list"),
        ({}, pa.array([1, 2]), "ab", "document 0 is int"),
        ({}, pa.array([b"\xf0", b"x"]).view(pa.string()), "ab", "not valid text"),
        ({}, {"x", "y"}, "ab", "in order"),
        ({}, pd.DataFrame({"a": ["x"], "b": ["y"]}), "a", "one column"),
        ({}, ["x"], "ab", "2 labels for 1 rows"),
        ({}, ["x", "y"], ["a", None], "row 1 has no label"),
        ({}, ["", "!"], "ab", "nothing to learn"),
        ({}, [], [], "nothing to learn"),
        ({"family": "bernoulli"}, ["x", None], "ab", "document 1 is missing"),
        ({"family": "gauss"}, ["x"], "a", "family is"),
        ({"ngrams": (1, 2)}, ["x"], "a", "most words in a term"),
        ({"alpha": -1}, ["x"], "a", "alpha must be"),
    ],
)
def test_bad_input(settings, texts, labels, message):
    with pytest.raises(sp.SepsetError, match=message):
        TextClassifier(**settings).fit(texts, list(labels))


def test_labels_of_another_kind_are_not_scored(model):
    with pytest.raises(sp.DataError, match="string and number"):
        model.score(["win", "lunch"], [0, 1])


def test_a_model_too_large_is_refused():
    texts = [f"w{n}" for n in range(300)]
    with sp.limits(memory="1MB"), pytest.raises(sp.TooLarge, match="300 classes and 300 terms"):
        TextClassifier().fit(texts, texts)


@FAMILIES
def test_weights_are_repeats(family):
    weights = [2, 0, 1, 3, 1]
    repeated = TextClassifier(family=family).fit(
        np.repeat(TEXTS, weights), np.repeat(LABELS, weights)
    )
    assert_same(TextClassifier(family=family).fit(TEXTS, LABELS, weights), repeated, NEW)


@FAMILIES
def test_batches_give_what_one_fit_does(family):
    texts, labels = random_corpus(60)
    texts[20:22], labels[-3:] = ["", "?"], 7
    model = TextClassifier(family=family, ngrams=2)
    for batch in map(slice, (0, 20, 22, 22, 50), (20, 22, 22, 50, 60)):
        model.partial_fit(texts[batch], labels[batch])
    assert_same(model, clone(model).fit(texts, labels), texts)


def test_a_failed_batch_changes_nothing(model):
    grown = TextClassifier().partial_fit(TEXTS, LABELS, classes=["ham", "spam"])
    with pytest.raises(sp.DataError, match="no class 'eggs'"):
        grown.partial_fit(["novel words"], ["eggs"])
    with pytest.raises(sp.ModelError, match="only `fit`"):
        grown.set_params(ngrams=2).partial_fit(["novel words"], ["ham"])
    assert_same(grown, model, NEW)


def test_any_number_of_threads():
    texts, labels = random_corpus(600)
    texts, labels, answers = [text * 20 for text in texts], labels, []
    for threads in (1, 3):
        with sp.limits(threads=threads):
            model = TextClassifier(ngrams=2).fit(texts, labels)
            answers.append((pickle.dumps(model), model.predict_log_proba(texts).tobytes()))
    assert answers[0] == answers[1]


def test_dask_series_and_bags():
    import dask
    import dask.bag as db
    import dask.dataframe as dd

    texts, labels = random_corpus(40)
    whole = TextClassifier().fit(texts, labels)
    frame = dd.from_pandas(pd.DataFrame({"text": texts, "label": labels}), npartitions=3)
    bags = [db.from_sequence(each, npartitions=2) for each in (texts, labels.tolist())]
    with dask.config.set(scheduler="synchronous"):
        for X, y in ((frame["text"], frame["label"]), bags):
            assert_same(TextClassifier().fit(X, y), whole, texts)
            assert_array_equal(whole.predict_proba(X).compute(), whole.predict_proba(texts))
        assert whole.score(frame["text"], frame["label"]) == whole.score(texts, labels)
        with pytest.raises(sp.DataError, match="compute"):
            whole.explain(frame["text"])


def test_doubt_is_that_of_the_counts(model):
    rows, bayes = model.word_counts(NEW), model.classifier_
    low, high = model.credible_interval(NEW, 0.8, draws=200)
    assert_array_equal((low, high), bayes.credible_interval(rows, 0.8, draws=200))
    probs = model.predict_proba(NEW)
    assert ((low < probs) & (probs < high)).all()
    parts = model.aleatoric(NEW, draws=200), model.epistemic(NEW, draws=200)
    assert_allclose(sum(parts), -(probs * np.log(probs)).sum(axis=1))
    assert_array_equal(parts[1], bayes.epistemic(rows, draws=200))


@FAMILIES
def test_an_explanation_multiplies_out(family):
    model = TextClassifier(family=family).fit(TEXTS, LABELS)
    first, *_ = found = model.explain(NEW, "spam", "ham")
    logs = model.predict_log_proba(NEW)
    assert_allclose([each.log_odds for each in found], logs[:, 1] - logs[:, 0])
    assert set(first.ratios) - {"(absent words)"} == {"win", "free", "lunch"}
    assert first.ratios["win"] > 1 > first.ratios["lunch"]
    assert str(first).endswith("unseen: 'a'")


def test_with_scikit_learns_tools(model):
    texts, labels = random_corpus(90)
    assert cross_val_score(TextClassifier(), texts, labels, cv=3).mean() > 0.7
    search = GridSearchCV(TextClassifier(), {"alpha": [0.5, 1e6]}, cv=3, scoring="neg_log_loss")
    assert search.fit(pd.Series(texts), labels).best_params_ == {"alpha": 0.5}
    assert_same(pickle.loads(pickle.dumps(model)), model, NEW)
    with pytest.raises(NotFittedError):
        clone(model).predict(NEW)


@FAMILIES
def test_a_saved_model_answers_and_learns_alike(family, tmp_path):
    model = TextClassifier(
        family=family, ngrams=2, alpha=0.3, class_prior={"ham": 0.9, "spam": 0.1}
    )
    model.fit(TEXTS, LABELS).save(tmp_path / "m.sepset")
    loaded = sp.load(tmp_path / "m.sepset")
    assert loaded.get_params() == model.get_params()
    assert_same(*(each.partial_fit(["新しい"], ["ham"]) for each in (loaded, model)), [*NEW, "新"])
    with zipfile.ZipFile(tmp_path / "m.sepset") as archive:
        assert json.loads(archive.read("sepset.json"))["estimator"] == "TextClassifier"


@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        ("vocabulary", "letters", [97, 97]),
        ("vocabulary", "letters", [97, 0xD800]),
        ("vocabulary", "letters", [97, -1]),
        ("vocabulary", "letters", [97, 98, 99]),
        ("vocabulary", "lengths", [2]),
        ("vocabulary", "lengths", [2, 0]),
        ("vocabulary", "lengths", [2, 2]),
        ("classifier", "estimator", "TextClassifier"),
        ("classifier", "names", ("x", "y")),
        (None, "ngrams", 10**9),
    ],
)
def test_damaged_files(part, key, value, tmp_path):
    document = document_of(TextClassifier().fit(["a", "b"], [0, 1]))
    document.get(part, document)[key] = np.int32(value) if isinstance(value, list) else value
    formats.write_native(lambda: document, tmp_path / "m.sepset")
    with pytest.raises(sp.FormatError, match=r"damaged|does not know"):
        sp.load(tmp_path / "m.sepset")
