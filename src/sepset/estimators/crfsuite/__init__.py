"""sklearn-crfsuite's names, for programs that were written for it."""

from sepset.estimators.chain_crf import ChainCRF as CRF
from sepset.estimators.crfsuite import metrics, scorers

__all__ = ["CRF", "metrics", "scorers"]
