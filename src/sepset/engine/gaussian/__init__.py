"""Kernels for linear-Gaussian variables, and for the discrete variables that they weigh."""
