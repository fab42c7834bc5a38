"""Diagnosis: what a case may be, what to look at next, and why."""

from sepset.diagnosis.entries import Entry
from sepset.diagnosis.explanation import Explanation, Weight
from sepset.diagnosis.hypotheses import Hypothesis
from sepset.diagnosis.outcomes import Outcome
from sepset.diagnosis.result import Diagnosis, diagnose
from sepset.diagnosis.sensitivity import Flip, Influence
from sepset.diagnosis.zeros import Exclusion, Veto

__all__ = [
    "Diagnosis",
    "Entry",
    "Exclusion",
    "Explanation",
    "Flip",
    "Hypothesis",
    "Influence",
    "Outcome",
    "Veto",
    "Weight",
    "diagnose",
]
