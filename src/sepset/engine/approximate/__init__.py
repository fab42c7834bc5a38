"""Kernels for the models that are too dense to answer exactly."""
