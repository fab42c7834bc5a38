"""Small seeded data sets for each family of naive Bayes."""

import numpy as np
import pytest

from sepset.estimators import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

KINDS = [BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB]
each_kind = pytest.mark.parametrize("kind", KINDS)
WORDS = ["cats", "dogs", "buy", "sell"]


def sample(kind, rows=60, features=7, classes=3, seed=0):
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % classes)
    if kind is GaussianNB:
        return random.normal(random.normal(size=(classes, features))[y], 1 + y[:, None] % 3), y
    counts = random.poisson(random.gamma(0.7, 2, (classes, features))[y])
    return (counts.clip(0, 3) if kind is CategoricalNB else counts), y


def by_word(financial, pets):
    rows = {"Financial": financial, "Pets": pets}
    return {label: dict(zip(WORDS, row, strict=True)) for label, row in rows.items()}


APPEARS = by_word([0.001, 0.001, 0.2, 0.3], [0.3, 0.4, 0.02, 0.0001])
SHARES = by_word([0.001, 0.001, 0.02, 0.02], [0.02, 0.03, 0.003, 0.001])
COLOURS = {
    "plum": {"colour": {"red": 0.3, "blue": 0.7}, "size": {"small": 0.9, "large": 0.1}},
    "apple": {"size": {"large": 0.8, "small": 0.2}, "colour": {"red": 0.6, "green": 0.4}},
}
HEIGHTS = {"child": {"height": (120, 15)}, "adult": {"height": (170, 10)}}


def same(first, second, tolerance=1e-10):
    np.testing.assert_allclose(first, second, rtol=0, atol=tolerance)
