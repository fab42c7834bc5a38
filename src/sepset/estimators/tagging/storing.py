"""A tagger's chain in a `.sepset` file."""

from typing import Any

import numpy as np

from sepset.estimators.crf_saving import read_weights, weights_document
from sepset.estimators.tagging.chain_model import ChainModel
from sepset.estimators.tagging.labels import legal
from sepset.formats.native.entries import Entry
from sepset.learning.chains.model import Weights
from sepset.text.features.kernels import KEY_BITS
from sepset.text.features.keys import Keys
from sepset.text.features.templates import FEATURE_SETS
from sepset.text.features.traits import USES, Lexicon

_HALF = KEY_BITS // 2  # The file's whole numbers have 32 bits.


def chain_document(chain: ChainModel) -> dict[str, Any]:
    transitions = np.nan_to_num(chain.weights.transitions, neginf=0.0)  # BIO says which are barred.
    return {
        "features": chain.features,
        "words": _halves(chain.lexicon.words),
        "uses": chain.lexicon.uses,
        "attributes": _halves(chain.attributes),
        **weights_document(chain.weights._replace(transitions=transitions)),
    }


def read_chain(entry: Entry, types: int) -> ChainModel:
    features = entry.chosen({name: name for name in FEATURE_SETS}, "features")
    words, attributes = _keys(entry["words"]), _keys(entry["attributes"])
    uses = entry["uses"].positions((len(words) + 1, USES), 2**_HALF, least=1).copy()
    states, transitions, starts = read_weights(entry, len(attributes), 2 * types + 1)
    allowed, opening = legal(types)
    weights = Weights(
        states, np.where(allowed, transitions, -np.inf), np.where(opening, starts, -np.inf)
    )
    return ChainModel.of(features, Lexicon(words, uses), attributes, weights)


def _halves(keys: Keys) -> Any:
    return np.column_stack(np.divmod(keys.ascending, 2**_HALF))


def _keys(entry: Entry) -> Keys:
    high, low = entry.positions((None, 2), 2**_HALF).astype(np.int64).T
    if not (np.diff(keys := high << _HALF | low, prepend=0) > 0).all():
        raise entry.fault("must hold keys in ascending order")
    return Keys(keys)
