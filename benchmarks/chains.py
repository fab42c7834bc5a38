"""`ChainCRF` beside python-crfsuite, with the same feature dicts going into both."""

import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import pycrfsuite

import sepset as sp
from benchmarks.timing import Table, seconds
from benchmarks.workload import DATA
from sepset.estimators import ChainCRF
from sepset.text.conll import read_conll
from sepset.text.entities import entity_scores

BASELINE = {"c2": 0.1, "max_iterations": 100}
SETTINGS = {
    "to convergence": {"c2": 0.1},
    "100 iterations": BASELINE,
    "100 iterations, c1 = 0.1": {"c1": 0.1, **BASELINE},
}


class Split(NamedTuple):
    sentences: list
    tags: list

    def features(self):
        return list(map(baseline_features, self.sentences))


def baseline_features(words):
    """For each word: itself, its affixes and its case, and its neighbours with their case."""
    tokens = []
    for position, word in enumerate(words):
        features = {
            "bias": 1.0,
            "word": word.lower(),
            "prefix3": word[:3],
            "suffix3": word[-3:],
            "suffix2": word[-2:],
            "upper": word.isupper(),
            "title": word.istitle(),
            "digit": word.isdigit(),
        }
        if position:
            before = words[position - 1]
            features["-1:word"] = before.lower()
            features["-1:title"], features["-1:upper"] = before.istitle(), before.isupper()
        else:
            features["first"] = True
        if position + 1 < len(words):
            after = words[position + 1]
            features["+1:word"] = after.lower()
            features["+1:title"], features["+1:upper"] = after.istitle(), after.isupper()
        else:
            features["last"] = True
        tokens.append(features)
    return tokens


def wikigold():
    """The training split, and the test split, which is the last fifth of the sentences."""
    sentences, tags = _split("wikigold/wikigold")
    cut = len(tags) * 4 // 5
    return Split(sentences[:cut], tags[:cut]), Split(sentences[cut:], tags[cut:])


def corpora():
    return {"WikiGold": wikigold(), "WNUT-17": (_split("wnut17/train"), _split("wnut17/test"))}


def fit_crfsuite(X, y, path, settings=BASELINE):
    """Write its model to `path`, and return its final objective."""
    trainer = pycrfsuite.Trainer(params=settings, verbose=False)
    for features, tags in zip(X, y, strict=True):
        trainer.append(features, tags)
    trainer.train(str(path))
    return trainer.logparser.last_iteration["loss"]


def crfsuite_tagger(path):
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger


def against_crfsuite(_):
    with tempfile.TemporaryDirectory() as folder:
        path, splits = Path(folder) / "model.crfsuite", corpora()
        headings = "corpus", "stop", "CRFsuite", "1 thread", "ratio", "2 threads", "ratio"
        table = Table("Training, s", *headings, "objective: theirs, ours", "F1: theirs, ours")
        for name, (train, test) in splits.items():
            for stop, settings in SETTINGS.items():
                table.add(name, stop, *training(train, test, settings, path))
        table = Table("Prediction, µs a token", "corpus", "call", "CRFsuite", "sepset", "ratio")
        for name, (train, test) in splits.items():
            for row in prediction(train, test, path):
                table.add(name, *row)


def training(train, test, settings, path):
    X, crf, objectives = train.features(), ChainCRF(**settings), []

    def theirs():
        objectives.append(fit_crfsuite(X, train.tags, path, settings))

    def ours(threads):
        with sp.limits(threads=threads):
            crf.fit(X, train.tags)

    ChainCRF(**settings).fit(X[:50], train.tags[:50])  # Loads the kernels.
    peer, one, two = seconds(theirs), seconds(ours, 1), seconds(ours, 2)
    guesses = map(crfsuite_tagger(path).tag, test.features()), crf.predict(test.features())
    f1 = ", ".join(f"{entity_scores(test.tags, tags).f1:.3f}" for tags in guesses)
    return peer, one, peer / one, two, peer / two, f"{objectives[0]:.3f}, {crf.objective_:.3f}", f1


def prediction(train, test, path):
    """Each run gets new dicts, whose strings have not been hashed yet."""
    fit_crfsuite(train.features(), train.tags, path)
    tagger, crf = crfsuite_tagger(path), ChainCRF(**BASELINE).fit(train.features(), train.tags)
    labels, tokens = tagger.labels(), sum(map(len, test.tags))

    def their_marginals(sentence):
        tagger.set(sentence)
        return [{j: tagger.marginal(j, t) for j in labels} for t in range(len(sentence))]

    def each(function):
        return lambda X: list(map(function, X))

    calls = {
        "`predict`": (each(tagger.tag), crf.predict),
        "`predict_single`": (each(tagger.tag), each(crf.predict_single)),
        "`predict_marginals`": (each(their_marginals), crf.predict_marginals),
    }
    for call, pair in calls.items():
        rounds = [[seconds(function, test.features()) for function in pair] for _ in range(5)]
        theirs, ours = (1e6 * statistics.median(ts) / tokens for ts in zip(*rounds, strict=True))
        yield call, theirs, ours, theirs / ours


def _split(name):
    documents = read_conll(DATA / "text" / f"{name}.conll.gz")
    sentences = [sentence for document in documents for sentence in document.sentences]
    return Split(sentences, [tags for document in documents for tags in document.tags])
