"""Fitting and scoring continuous and mixed models."""
