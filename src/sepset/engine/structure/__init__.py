"""Kernels that score families of columns, and search among them."""
