"""Plots of models and their answers. Each draws on `ax`, or on a new figure, and returns it."""

from sepset.plots.checks import check
from sepset.plots.diagram import model
from sepset.plots.regression import curves
from sepset.plots.reliability import calibration

__all__ = ["calibration", "check", "curves", "model"]
