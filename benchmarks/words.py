"""`TextClassifier` beside scikit-learn's CountVectorizer and naive Bayes, from raw strings."""

import gzip
from functools import partial

import numpy as np
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import accuracy_score, f1_score, log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from benchmarks.timing import Table, median_seconds
from benchmarks.workload import DATA
from sepset.estimators import TextClassifier

_LATIN = "abcdefghijklmnopqrstuvwxyz"
_CYRILLIC = "".join(map(chr, range(0x430, 0x44A)))
_SINGLES = 200


def against_scikit_learn(_=None):
    speed()
    accuracy()


def speed():
    headings = [each for job in ("fit", "predict", "one") for each in (job, "theirs", "ratio")]
    table = Table("Raw text (ms; one document in µs)", "corpus", "MB", *headings)
    for name, texts, labels, ngrams in _corpora():
        ours, theirs = TextClassifier(ngrams=ngrams), _pipeline(ngrams)
        ours.fit(texts[:99], labels[:99]).predict(texts[:99])
        size = sum(len(text.encode()) for text in texts) / 1e6
        jobs = (
            (lambda model: model.fit(texts, labels), 1e3),  # noqa: B023
            (lambda model: model.predict_proba(texts), 1e3),  # noqa: B023
            (partial(_one_by_one, texts[:_SINGLES]), 1e6 / _SINGLES),
        )
        cells = []
        for job, unit in jobs:
            own, peer = median_seconds([partial(job, ours), partial(job, theirs)], 3)
            cells += [own * unit, peer * unit, peer / own]
        table.add(name, size, *cells)
    table.finish()


def accuracy():
    texts, labels = sms_spam()
    models = {
        "TextClassifier()": TextClassifier(),
        'TextClassifier(predictive="plug-in")': TextClassifier(predictive="plug-in"),
        "TextClassifier(ngrams=2)": TextClassifier(ngrams=2),
        'TextClassifier(family="bernoulli")': TextClassifier(family="bernoulli"),
        "CountVectorizer, MultinomialNB": _pipeline(1),
        "CountVectorizer with pairs, MultinomialNB": _pipeline(2),
        "CountVectorizer, BernoulliNB": _pipeline(1, naive_bayes.BernoulliNB),
    }
    table = Table("SMS spam, ten folds", "model", "accuracy", "F1 of spam", "log loss")
    folds, spam = StratifiedKFold(10, shuffle=True, random_state=0), np.equal(labels, "spam")
    for name, model in models.items():
        probs = cross_val_predict(model, texts, spam, cv=folds, method="predict_proba")[:, 1]
        scores = accuracy_score(spam, probs > 0.5), f1_score(spam, probs > 0.5)
        table.add(name, *(f"{score:.4f}" for score in (*scores, log_loss(spam, probs))))


def sms_spam():
    with gzip.open(DATA / "text/sms_spam/SMSSpamCollection.gz", "rt", encoding="utf-8") as file:
        labels, texts = zip(*(line.rstrip("\n").split("\t", 1) for line in file), strict=True)
    return list(texts), list(labels)


def _corpora():
    texts, labels = sms_spam()
    yield "SMS spam", texts, labels, 1
    yield "its first 200", texts[:200], labels[:200], 1
    yield "with pairs", texts, labels, 2
    cyrillic = str.maketrans(_LATIN + _LATIN.upper(), _CYRILLIC + _CYRILLIC.upper())
    yield "in Cyrillic letters", [text.translate(cyrillic) for text in texts], labels, 1
    yield "1,000 long, 20 classes", *_generated(1000), 1
    yield "10,000 long, 20 classes", *_generated(10_000), 1


def _generated(count):
    """Documents of 200 made-up words each, whose frequencies follow Zipf's law."""
    rng = np.random.default_rng(0)
    letters = "".join(rng.choice(list(_LATIN), 200_010))
    words = np.array(
        [letters[at : at + size] for at, size in enumerate(rng.integers(2, 11, 200_000))]
    )
    shares = 1 / np.arange(1, len(words) + 1)
    rows = rng.choice(words, (count, 200), p=shares / shares.sum())
    return [" ".join(row) for row in rows.tolist()], rng.integers(20, size=count)


def _pipeline(ngrams, kind=naive_bayes.MultinomialNB):
    return make_pipeline(CountVectorizer(ngram_range=(1, ngrams)), kind())


def _one_by_one(texts, model):
    for text in texts:
        model.predict_proba([text])
