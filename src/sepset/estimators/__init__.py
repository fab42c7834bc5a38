"""Classifiers and taggers in scikit-learn's style. Each is imported when first named."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sepset.estimators.chain_crf import ChainCRF
    from sepset.estimators.entity_tagger import EntityTagger
    from sepset.estimators.naive.bernoulli import BernoulliNB
    from sepset.estimators.naive.categorical import CategoricalNB
    from sepset.estimators.naive.gaussian import GaussianNB
    from sepset.estimators.naive.multinomial import MultinomialNB
    from sepset.estimators.network_classifier import NetworkClassifier
    from sepset.estimators.words.classifier import TextClassifier

MODULES: dict[str, str] = {
    "BernoulliNB": "naive.bernoulli",
    "CategoricalNB": "naive.categorical",
    "ChainCRF": "chain_crf",
    "EntityTagger": "entity_tagger",
    "GaussianNB": "naive.gaussian",
    "MultinomialNB": "naive.multinomial",
    "NetworkClassifier": "network_classifier",
    "TextClassifier": "words.classifier",
}
"""Each estimator's module, under this package."""

__all__ = [
    "BernoulliNB",
    "CategoricalNB",
    "ChainCRF",
    "EntityTagger",
    "GaussianNB",
    "MultinomialNB",
    "NetworkClassifier",
    "TextClassifier",
]


def __getattr__(name: str) -> Any:
    if name not in MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
