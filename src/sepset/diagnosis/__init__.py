"""Diagnosis: what a case may be, what to look at next, and why."""

from sepset.diagnosis.result import Diagnosis, diagnose

__all__ = ["Diagnosis", "diagnose"]
