import numpy as np
import pytest

from sepset.estimators.tagging.scoring.table import weight_table
from sepset.learning.chains.model import Rows
from sepset.text.features import kernels as k
from sepset.text.features.keys import Keys
from sepset.text.features.templates import FeatureSet
from sepset.text.features.traits import learn_lexicon, traits_of

SENTENCES = ["We saw McCoy , MCCOY and New York Times staff", "Times we saw 3rd New", "A newt"]
WORDS = " ".join(SENTENCES).split()
OFFSETS = np.array([0, 10, 15, 17])


def classes(values):
    """Which of the values are equal."""
    values = list(values)
    return [values.index(value) for value in values]


def near(offset):
    return [
        words[at + offset].lower() if 0 <= at + offset < len(words) else None
        for words in map(str.split, SENTENCES)
        for at in range(len(words))
    ]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([(k.WORD, 0)], near(0)),
        ([(k.WORD, -4)], near(-4)),
        ([(k.WORD, -1), (k.WORD, 0)], list(zip(near(-1), near(0), strict=True))),
        ([(k.PREFIX + 2, 0)], [word[:3] if word[2:] else 0 for word in near(0)]),
        ([(k.SUFFIX, 1)], [word and word[-1] for word in near(1)]),
        ([(k.TRIGRAM + 1, 0)], [f"{word}>"[:3] if word[1:] else 0 for word in near(0)]),
        ([(k.CASE, 0)], "XxX,AxXXXxXxxdXXx"),
        ([(k.RUN, 0)], "10101033301000110"),
        ([(k.WORD, k.RUN_LAST)], "w-m-m-ttt-t---na-"),
        ([(k.WORD, k.BEFORE_RUN)], "^-s-,-aaa-^---3^-"),
    ],
)
def test_tokens_share_a_key_when_they_share_its_traits(parts, expected):
    keys = FeatureSet([("name", parts)]).keys(traits_of(WORDS, OFFSETS), OFFSETS)
    assert classes(keys[:, 0]) == classes(expected)


def test_a_training_word_never_sees_its_own_label():
    words, offsets = [f"Word{n}" for n in range(16)], np.arange(0, 17, 2)
    traits = traits_of(words, offsets)
    lexicon = learn_lexicon(traits, offsets, np.arange(16) % 2)
    assert classes(traits[:, k.AS_ENTITY]) == [0] * 16
    lexicon.annotate(traits)
    assert classes(traits[:, k.AS_ENTITY]) == [0, 1] * 8


@pytest.mark.parametrize("bound", [50, 2**k.KEY_BITS])
def test_keys_are_found_however_crowded(bound):
    keys = np.random.default_rng(0).integers(bound, size=60)
    known = sorted(set(keys[:30].tolist()) - {0})
    expected = [known.index(key) if key in known else -1 for key in keys]
    assert Keys.among(keys[:30]).positions(keys).tolist() == expected


@pytest.mark.parametrize(("labels", "bound"), [(3, 50), (19, 2**k.KEY_BITS)])
def test_scores_are_sums_of_weights(labels, bound):
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(40, labels)) * (rng.random((40, labels)) < 1.5 / labels)
    rows, columns = np.nonzero(dense)
    states = Rows(np.searchsorted(rows, range(41)), columns.astype(np.int32), dense[rows, columns])
    keys = np.sort(rng.choice(bound - 1, 40, replace=False) + 1)
    asked = rng.choice([*keys, 0, keys[0] + 1, 2**k.KEY_BITS - 1], (25, 7))
    expected = (asked[..., None] == keys).sum(axis=1) @ dense
    assert weight_table(keys, states, labels).scores(asked) == pytest.approx(expected, abs=1e-12)
