"""Plots of models and their answers.

`network`, `belief` and `structure` return a `Picture`. Each of the others draws on `ax`, or on a
new Matplotlib figure, and returns the axes.
"""

from sepset.plots.beliefs import belief
from sepset.plots.checks import check
from sepset.plots.classes import structure
from sepset.plots.diagram import model
from sepset.plots.networks import network
from sepset.plots.picture import Picture
from sepset.plots.regression import curves
from sepset.plots.reliability import calibration

__all__ = ["Picture", "belief", "calibration", "check", "curves", "model", "network", "structure"]
