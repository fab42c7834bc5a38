"""Kernels for naive Bayes."""
