"""Inference through JAX, for models that hold NumPyro distributions.

Everything is written for one row and one draw of the parameters, and mapped over both later.
"""
